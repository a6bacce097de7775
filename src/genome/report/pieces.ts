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
import { task } from '../../runtime/task.js'
import { Extents } from '../packed/extents.js'
import { boundOfHead, divideHeads, headOfBound, HEADS, type Slab, type SlabPlan, SortedKmers } from '../packed/slabs.js'

/** A range of k-mers for one task. In the sequence layout it comes with the slab that holds it. */
export interface KeyPiece {
  range: KeyRange
  slab?: Slab
}

/** So few k-mers are counted before a worker could start. */
const SMALL_REPORT_KMERS = 1 << 18

/** Whether a report on all the k-mers is better made on the calling thread. */
export function isSmallReport(snapshot: Snapshot, rowsEach: number): boolean {
  const packed = Extents.of(snapshot).indexed.reduce((sum, { kmers }) => sum + kmers, 0)
  return packed < SMALL_REPORT_KMERS && snapshot.divide(rowsEach).length <= 1
}

/** Consecutive ranges that cover all k-mers, each with about `rowsEach` at most. */
export async function* piecesOf(
  store: Store,
  snapshot: Snapshot,
  rowsEach: number,
  job: Job,
): AsyncGenerator<KeyPiece> {
  const rowRanges = snapshot.divide(rowsEach)
  if (snapshot.reader === snapshot) return yield* rowRanges.map((range) => ({ range }))
  const fill = store.pool.bind(fillingTask, snapshot.handle, job)
  const small = isSmallReport(snapshot, rowsEach)
  const plans = SortedKmers.of(snapshot).planSlabs(store.memory.total)
  const rowCuts = rowRanges.flatMap(({ from }) => (from ? [from] : []))
  // One slab is filled while the one before it is in use.
  for await (const [plan, slab] of inOrder(plans, 2, async (plan) => [plan, await fill(plan, small)] as const)) {
    const bounds = divideHeads(plan.counts, rowsEach).map((head) => boundOfHead(plan.firstHead + head))
    const whole = { from: bounds[0], to: bounds.at(-1) }
    const cuts = [...(bounds.slice(1, -1) as Uint8Array[]), ...rowCuts.filter((key) => contains(whole, key))]
    for (const range of cut(
      whole,
      cuts.sort((a, b) => Buffer.compare(a, b)),
    ))
      yield { range, slab }
  }
}

async function startFilling(handle: SnapshotHandle): Promise<(plan: SlabPlan) => Slab> {
  const kmers = SortedKmers.of(await borrowSnapshot(handle))
  return (plan) => kmers.fill(plan)
}

const fillingTask = task(import.meta.url, startFilling)

/** How far through all keys a piece ends, in the units of `HEADS`. */
export function progressAfter(stage: string, { range: { to } }: KeyPiece): Progress {
  return { stage, done: to ? headOfBound(to) : HEADS, total: HEADS }
}
