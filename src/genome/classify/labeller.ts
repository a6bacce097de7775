import { borrowSnapshot, type Snapshot, type SnapshotHandle, type Store } from '../../engine/index.js'
import { badOption } from '../../errors.js'
import type { Job } from '../../runtime/job.js'
import type { BoundTask } from '../../runtime/pool.js'
import { Serial } from '../../runtime/serial.js'
import { task } from '../../runtime/task.js'
import { Extents, totalOf } from '../packed/extents.js'
import { SEED_KEYSPACE } from '../packed/seed-rows.js'
import { finishInTurns } from '../steps.js'
import { type BatchInput, BatchLabeller, type Labelled } from './batch-labeller.js'
import type { Batch, Reads } from './batches.js'
import { CROWD_SHARE, ReadClassifier, type ReadClassOptions } from './classifier.js'
import { CENSUS_SHARE, takeCensus } from './crowd-census.js'
import type { CrowdTable } from './evidence/crowds.js'
import type { MateColumns } from './mate.js'
import type { LabelOptions } from './output/labels.js'
import { sum } from './output/tally.js'
import type { Tree } from './taxonomy/tree.js'

const MIB = 1 << 20
/** What a thread takes besides its cache: its heap, and the blocks on their way to it. */
const THREAD_BYTES = 32 * MIB
/** A thread keeps decoded sequence in at most half of its cache, at four bases a byte. */
const CACHE_BYTES_PER_BASE = 0.55
/** So many bases are classified in the time that workers take to start and warm up: by their seeds, or by k-mers. */
const WARM_UP_BASES = { sequence: 10 << 20, rows: 4 << 20 }
/** Input of unknown size is taken to be small for only this long. */
const SMALL_PIPE_BASES = 1 << 19

interface LabellingSetup {
  handle: SnapshotHandle
  /** Bytes for a thread's indexes, pages and leaves. */
  memory: number
  options: ReadClassOptions & LabelOptions
}

interface Order {
  batch: BatchInput
  censusAfter: number
  crowds?: CrowdTable
}

/** Shares batches among as many threads as the store's memory allows, or keeps them on this one. */
export class Labeller {
  /** How many batches to have in hand: one more than there are threads, so that none waits for its next. */
  readonly width: number
  readonly tree: Tree
  private readonly here: BatchLabeller
  private readonly startWorkers: (() => Promise<BoundTask<BatchInput, Labelled>>) | undefined
  private workers: Promise<BoundTask<BatchInput, Labelled>> | undefined
  private readonly oneAtATime = new Serial()
  private bases = 0
  /** With fewer, the workers would not make up for their start. */
  private readonly smallBases: number
  private isSmall: boolean | undefined

  /** `inputBytes` is infinite if it is not known. */
  constructor(
    { pool, memory }: Store,
    snapshot: Snapshot,
    options: LabellingSetup['options'],
    private readonly inputBytes: number,
    private readonly job: Job,
  ) {
    const classifier = new ReadClassifier(snapshot, options)
    this.here = new BatchLabeller(classifier, options)
    this.tree = classifier.tree
    const keyspaces = [snapshot, snapshot.keyspace(SEED_KEYSPACE)]
    const [filters, indexes, leaves] = (['filters', 'indexes', 'leaves'] as const).map((part) =>
      sum(keyspaces.map(({ footprint }) => footprint[part])),
    )
    const needed = filters + indexes
    if (needed > memory.total) {
      const problem = `classifying keeps the store's filters in memory, which takes ${Math.ceil(needed / MIB)}M`
      throw badOption(`${problem}; memory is limited to ${Math.floor(memory.total / MIB)}M`)
    }
    const pages = CACHE_BYTES_PER_BASE * totalOf(Extents.of(snapshot).indexed, 'length')
    const leastEach = indexes + THREAD_BYTES
    const fitting = Math.min(pool.threads, Math.floor((memory.total - needed) / leastEach))
    const affordable = (memory.total - needed) / Math.max(1, fitting)
    const mostEach = Math.min(affordable, leastEach + (pages + leaves + THREAD_BYTES) * (1 + CROWD_SHARE))
    const { threads, bytesEach } = memory.lease(job, { threads: fitting, leastEach, mostEach })
    this.width = threads < pool.threads ? threads : threads + 1
    this.smallBases = WARM_UP_BASES[snapshot.isEmpty ? 'sequence' : 'rows'] / (1 - 1 / Math.max(2, threads))
    if (fitting === 0) return
    const cacheBytes = Math.ceil(indexes + Math.max(0, bytesEach - leastEach) / (1 + CROWD_SHARE))
    this.startWorkers = async () => {
      pool.prepare(labellingTask, threads)
      for (const rows of keyspaces) await rows.shareFilters()
      const label = pool.bind(labellingTask, { handle: snapshot.handle, memory: cacheBytes, options }, job)
      const budget = { class: options.class, threads, maxBytes: CROWD_SHARE * cacheBytes }
      const censusAfter = CENSUS_SHARE * snapshot.keyspace(SEED_KEYSPACE).footprint.leaves
      let census: Promise<CrowdTable | undefined> | undefined
      return async (batch) => {
        const labelled = census ? undefined : await label({ batch, censusAfter })
        if (labelled) return labelled
        const crowds = await (census ??= takeCensus(pool, snapshot, budget, job))
        return (await label({ batch, censusAfter: Infinity, crowds }))!
      }
    }
  }

  async label(batch: Batch): Promise<Labelled> {
    const { count } = batch
    const mates = batch.mates.map(columnsOf)
    for (const mate of batch.mates) this.bases += mate.block.codes.length
    const [{ block }] = batch.mates
    this.isSmall ??= (this.inputBytes * block.codes.length) / block.consumed < this.smallBases
    if (!this.startWorkers || this.isSmall || (this.inputBytes === Infinity && this.bases < SMALL_PIPE_BASES))
      return this.oneAtATime.run(() => finishInTurns(this.here.label({ count, mates }), this.job))
    return (await (this.workers ??= this.startWorkers()))({ count, mates })
  }
}

/** A batch is given up, for undefined, once the thread has looked up `censusAfter` bytes of crowded rows. */
async function startLabelling({
  handle,
  memory,
  options,
}: LabellingSetup): Promise<(order: Order) => Labelled | undefined> {
  const classifier = new ReadClassifier(await borrowSnapshot(handle, memory), options)
  const labeller = new BatchLabeller(classifier, options)
  return ({ batch, censusAfter, crowds }) => {
    if (crowds) classifier.crowds.adopt(crowds)
    for (const steps = labeller.label(batch); classifier.crowds.lookedUpBytes <= censusAfter;) {
      const { done, value } = steps.next()
      if (done) return value
    }
    labeller.abandon()
    return undefined
  }
}

const labellingTask = task(import.meta.url, startLabelling)

function columnsOf({ block: { codes, starts, names }, first, step }: Reads): MateColumns {
  return { codes: codes.buffer, starts, names: names.data.bytes.buffer, nameStarts: names.starts, first, step }
}
