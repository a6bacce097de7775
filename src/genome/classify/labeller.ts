import { setImmediate } from 'node:timers/promises'
import type { Pool } from '../../engine/pool.js'
import type { Store } from '../../engine/store.js'
import { Cache } from '../../engine/table/cache.js'
import { LATEST, type View } from '../../engine/view.js'
import { StoreError } from '../../errors.js'
import { settingsOf } from '../settings.js'
import type { Batch, Reads } from './batches.js'
import { Classifier, type ReadClassOptions } from './classifier.js'
import { type Labelled, LineWriter, type MateColumns } from './lines.js'
import { labelBatchTask, type Setup } from './worker-task.js'

const MIB = 1 << 20
/** What a thread takes besides indexes and leaves: its heap, and the blocks on their way to it. */
const THREAD_BYTES = 32 * MIB
/** Besides the leaf's first key. Each thread loads its own indexes. */
const INDEX_BYTES_PER_LEAF = 40
/** Rows are wanted from all over a store, so a cache pays for its filling only if it can hold all the leaves. */
const MAX_LEAF_BYTES = 64 * MIB
/** The first bases are classified on the calling thread, in less time than it takes to start a worker. */
const BASES_WITHOUT_WORKERS = 1 << 19

let jobs = 0

/** Shares batches among as many threads as the store's memory allows, or keeps them on this one. */
export class Labeller {
  /** How many batches to have in hand: one more than there are threads, so that none waits for its next. */
  readonly width: number
  private readonly usesWorkers: boolean
  private readonly job = ++jobs
  private readonly pool: Pool
  private readonly view: View
  private readonly here: LineWriter
  private readonly partialSetup: Omit<Setup, 'view'>
  private setup: Promise<Setup> | undefined
  private bases = 0

  constructor({ pool, memory }: Store, view: View, options: ReadClassOptions) {
    this.here = new LineWriter(new Classifier({ view, horizon: LATEST }, options))
    const filterBytes = view.tables.reduce((sum, table) => sum + table.filterBytes, 0)
    const leaves = view.tables.reduce((sum, table) => sum + table.footer.leaves, 0)
    const bytesPerLeaf = INDEX_BYTES_PER_LEAF + settingsOf(view.schema).k / 4
    const indexBytes = Math.max(leaves * bytesPerLeaf, Cache.budgetToIndex(view.tables))
    const needed = filterBytes + indexBytes
    if (needed > memory) {
      const problem = `classifying keeps the store's filters in memory, which takes ${Math.ceil(needed / MIB)}M`
      throw new StoreError('LEARNED_BAD_OPTION', `${problem}; memory is limited to ${Math.floor(memory / MIB)}M`)
    }
    const allLeaves = view.tables.reduce((sum, table) => sum + table.footer.leafBytes, 0)
    const leafBytes = allLeaves <= MAX_LEAF_BYTES ? allLeaves + MIB : 0
    const fitting = Math.floor((memory - needed) / (indexBytes + THREAD_BYTES + leafBytes))
    this.usesWorkers = fitting > 0 && pool.threads > 0
    this.width = fitting < pool.threads ? Math.max(1, fitting) : pool.threads + 1
    this.pool = pool
    this.view = view
    this.partialSetup = { memory: Math.min(indexBytes + leafBytes, memory - filterBytes), options }
  }

  async label({ count, mates }: Batch): Promise<Labelled> {
    const { pool, job } = this
    const input = { job, count, mates: mates.map(columnsOf) }
    for (const { block } of mates) this.bases += block.codes.length
    if (!this.usesWorkers || this.bases < BASES_WITHOUT_WORKERS) return this.here.label(count, input.mates)
    // Both are awaited to their end even if one fails, because both read the view's files.
    const setup = (this.setup ??= this.share())
    const attempt = pool.run(labelBatchTask, input)
    await Promise.allSettled([attempt, setup])
    return (await attempt) ?? (await pool.run(labelBatchTask, { ...input, setup: await setup }))!
  }

  /** Loads the filters while the workers start. */
  private async share(): Promise<Setup> {
    for (const table of this.view.tables) {
      await setImmediate()
      table.shareFilter()
    }
    return { ...this.partialSetup, view: this.view.handle() }
  }
}

function columnsOf({ file, block, first, step }: Reads): MateColumns {
  const { codes, starts, names, firstRecord } = block
  return { file, codes, starts, names: names.data.bytes.buffer, nameStarts: names.starts, firstRecord, first, step }
}
