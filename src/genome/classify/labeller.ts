import { borrowSnapshot, type Snapshot, type SnapshotHandle, type Store } from '../../engine/index.js'
import { badOption } from '../../errors.js'
import type { Job } from '../../runtime/job.js'
import type { BoundTask } from '../../runtime/pool.js'
import { task } from '../../runtime/task.js'
import type { Batch, Reads } from './batches.js'
import { ReadClassifier, type ReadClassOptions } from './classifier.js'
import { type Labelled, LineWriter, type MateColumns } from './lines.js'

const MIB = 1 << 20
/** What a thread takes besides indexes and leaves: its heap, and the blocks on their way to it. */
const THREAD_BYTES = 32 * MIB
/** Rows are wanted from all over a store, so a cache pays for its filling only if it can hold all the leaves. */
const MAX_LEAF_BYTES = 64 * MIB
/** The first bases are classified on the calling thread, in less time than it takes to start a worker. */
const BASES_WITHOUT_WORKERS = 1 << 19

interface LabellingSetup {
  handle: SnapshotHandle
  /** Bytes for a thread's indexes and leaves. */
  memory: number
  options: ReadClassOptions
}

interface BatchInput {
  count: number
  mates: MateColumns[]
}

/** Shares batches among as many threads as the store's memory allows, or keeps them on this one. */
export class Labeller {
  /** How many batches to have in hand: one more than there are threads, so that none waits for its next. */
  readonly width: number
  private readonly here: LineWriter
  private readonly startWorkers: (() => Promise<BoundTask<BatchInput, Labelled>>) | undefined
  private workers: Promise<BoundTask<BatchInput, Labelled>> | undefined
  private bases = 0

  constructor({ pool, memory }: Store, snapshot: Snapshot, options: ReadClassOptions, job: Job) {
    this.here = new LineWriter(new ReadClassifier(snapshot, options))
    const { filters, indexes, leaves } = snapshot.footprint
    const needed = filters + indexes
    if (needed > memory.total) {
      const problem = `classifying keeps the store's filters in memory, which takes ${Math.ceil(needed / MIB)}M`
      throw badOption(`${problem}; memory is limited to ${Math.floor(memory.total / MIB)}M`)
    }
    const cacheBytes = indexes + (leaves <= MAX_LEAF_BYTES ? leaves + MIB : 0)
    const leastEach = cacheBytes + THREAD_BYTES
    const fitting = Math.min(pool.threads, Math.floor((memory.total - needed) / leastEach))
    const { threads } = memory.lease(job, { threads: fitting, leastEach })
    this.width = threads < pool.threads ? threads : threads + 1
    if (fitting === 0) return
    this.startWorkers = async () => {
      pool.prepare(labellingTask, threads)
      await snapshot.shareFilters()
      return pool.bind(labellingTask, { handle: snapshot.handle, memory: cacheBytes, options }, job)
    }
  }

  async label(batch: Batch): Promise<Labelled> {
    const { count } = batch
    const mates = batch.mates.map(columnsOf)
    for (const { block } of batch.mates) this.bases += block.codes.length
    if (!this.startWorkers || this.bases < BASES_WITHOUT_WORKERS) return this.here.label(count, mates)
    return (await (this.workers ??= this.startWorkers()))({ count, mates })
  }
}

async function startLabelling({ handle, memory, options }: LabellingSetup): Promise<(batch: BatchInput) => Labelled> {
  const writer = new LineWriter(new ReadClassifier(await borrowSnapshot(handle, memory), options))
  return ({ count, mates }) => writer.label(count, mates)
}

const labellingTask = task(import.meta.url, startLabelling)

function columnsOf({ file, block, first, step }: Reads): MateColumns {
  const { codes, starts, names, firstRecord } = block
  return { file, codes, starts, names: names.data.bytes.buffer, nameStarts: names.starts, firstRecord, first, step }
}
