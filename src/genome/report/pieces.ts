import {
  borrowSnapshot,
  contains,
  cut,
  type KeyRange,
  type Snapshot,
  type SnapshotHandle,
  type Store,
} from '../../engine/index.js'
import { inOrder } from '../../runtime/concurrency.js'
import type { Job, Progress } from '../../runtime/job.js'
import { ignore } from '../../runtime/serial.js'
import { task } from '../../runtime/task.js'
import { boundOfHead, divideHeads, headOfBound, HEADS, type Slab, type SlabPlan } from '../packed/slabs.js'
import { finish, finishInTurns } from '../steps.js'
import { kmersIn, type Scope } from './scope.js'

/** A range of k-mers for one task. In the sequence layout it comes with the slab that holds it. */
export interface KeyPiece {
  range: KeyRange
  slab?: Slab
}

/** So few k-mers are counted before a worker could start. */
const SMALL_REPORT_KMERS = 1 << 18

/** Whether a report on all the rows, and on so many k-mers of packed sequence, is better made on the calling thread. */
export function isSmallReport(snapshot: Snapshot, rowsEach: number, packedKmers: number): boolean {
  return packedKmers < SMALL_REPORT_KMERS && snapshot.divide(rowsEach).length <= 1
}

/** Call `release` when the piece's task has ended. */
export interface HeldPiece {
  piece: KeyPiece
  release: () => void
}

/** Consecutive ranges that cover all k-mers, each with about `rowsEach` at most. Slabs have those in the scope. */
export async function* piecesOf(
  store: Store,
  snapshot: Snapshot,
  scope: Scope,
  rowsEach: number,
  job: Job,
): AsyncGenerator<HeldPiece> {
  const rowRanges = snapshot.divide(rowsEach)
  if (!snapshot.derivesRows) return yield* rowRanges.map((range) => ({ piece: { range }, release: ignore }))
  const fill = store.pool.bind(fillingTask, { handle: snapshot.handle, scope }, job)
  const kmers = kmersIn(snapshot, scope)
  const small = isSmallReport(snapshot, rowsEach, kmers.total)
  const plans = await finishInTurns(kmers.planSlabs(store.memory.total), job)
  const rowCuts = rowRanges.flatMap(({ from }) => (from ? [from] : []))
  // Shared memory is freed only once every thread has collected it, which may be never, so it is used again.
  const spare: SharedArrayBuffer[] = []
  const bytes = plans.reduce((most, plan) => Math.max(most, kmers.bytesFor(plan)), 0)
  const fillOne = async (plan: SlabPlan): Promise<Filling & { slab: Slab }> => {
    const filling = { plan, memory: spare.pop() ?? new SharedArrayBuffer(bytes) }
    return { ...filling, slab: await fill(filling, small) }
  }
  // One slab is filled while the one before it is in use.
  for await (const { plan, memory, slab } of inOrder(plans, 2, fillOne)) {
    const ranges = rangesOf(plan, rowsEach, rowCuts)
    let held = ranges.length
    const release = (): void => {
      if (--held === 0) spare.push(memory)
    }
    for (const range of ranges) yield { piece: { range, slab }, release }
  }
}

function rangesOf({ firstHead, counts }: SlabPlan, rowsEach: number, rowCuts: Uint8Array[]): KeyRange[] {
  const bounds = divideHeads(counts, rowsEach).map((head) => boundOfHead(firstHead + head))
  const whole = { from: bounds[0], to: bounds.at(-1) }
  const cuts = [...(bounds.slice(1, -1) as Uint8Array[]), ...rowCuts.filter((key) => contains(whole, key))]
  cuts.sort((a, b) => Buffer.compare(a, b))
  return cut(whole, cuts)
}

interface Filling {
  plan: SlabPlan
  memory: SharedArrayBuffer
}

async function startFilling(setup: { handle: SnapshotHandle; scope: Scope }): Promise<(filling: Filling) => Slab> {
  const kmers = kmersIn(await borrowSnapshot(setup.handle), setup.scope)
  return ({ plan, memory }) => finish(kmers.startFilling(plan, memory).steps())
}

const fillingTask = task(import.meta.url, startFilling)

/** How far through all keys a piece ends, in the units of `HEADS`. */
export function progressAfter(stage: string, { range: { to } }: KeyPiece): Progress {
  return { stage, done: to ? headOfBound(to) : HEADS, total: HEADS }
}
