import type { Ingest, Store } from '../../../engine/index.js'
import { inOrder, mapConcurrently } from '../../../runtime/concurrency.js'
import type { Job } from '../../../runtime/job.js'
import type { MemoryLease } from '../../../runtime/memory-budget.js'
import { BINS } from '../../index/records.js'
import type { RowFormat } from '../../index/row-builder.js'
import { settingsOf } from '../../index/settings.js'
import { Strands } from '../../sequence/strands.js'
import type { CountFormat } from '../count/count-rows.js'
import type { Piece, Pieces } from '../pieces.js'
import { gatherTask } from './gather.js'
import { divideBins, MOST_SORTING_BYTES, planSort, SMALL_LOAD_RECORDS, type SortPlan } from './plan.js'
import { type Spill, type SpilledBlock, SpillFiles } from './spill.js'

/** What one run is made of, once its records have been scattered. */
export interface Scattered {
  blocks: SpilledBlock[]
  format: RowFormat | CountFormat
  keyspace: number
  heavyBits?: Int32Array
}

/** Drives the two passes of a distribution sort on the store's threads. */
export class Passes {
  readonly plan: SortPlan
  /** How many records have been sorted. */
  records = 0
  readonly lease: MemoryLease

  constructor(
    private readonly store: Pick<Store, 'memory' | 'pool'>,
    private readonly ingest: Ingest,
    private readonly job: Job,
  ) {
    this.lease = store.memory.lease(job, { threads: store.pool.width, mostEach: MOST_SORTING_BYTES })
    this.plan = planSort(this.lease, new Strands(settingsOf(ingest.schema).k, false).keyWords + 1)
  }

  /** Adds a run of the records that `scatter` spills, whose keys have this many words. */
  async sort<Result extends Scattered>(keyWords: number, scatter: (spill: Spill) => Promise<Result>): Promise<Result> {
    const files = new SpillFiles(keyWords + 1)
    try {
      files.create(this.ingest.space)
      const scattered = await scatter(files.spill)
      await this.gather(files, scattered)
      return scattered
    } finally {
      files.freeBelow(BINS)
    }
  }

  /** Sorts a block for each piece: into one run or, so that memory stays bounded, one for every `maxBlocks`. */
  async sortPieces(
    keyWords: number,
    pieces: Pieces,
    scatter: (piece: Piece, spill: Spill) => Promise<SpilledBlock>,
    formatOf: () => Scattered['format'],
  ): Promise<void> {
    const { maxBlocks, width } = this.plan
    const scatterRun = async (spill: Spill): Promise<Scattered> => {
      const blocks = await mapConcurrently(take(pieces, maxBlocks), width + 1, async (piece) => {
        const block = await scatter(piece, spill)
        piece.release()
        return block
      })
      return { blocks, format: formatOf(), keyspace: 0 }
    }
    while ((await this.sort(keyWords, scatterRun)).blocks.length === maxBlocks);
  }

  private async gather(files: SpillFiles, { blocks, format, keyspace, heavyBits }: Scattered): Promise<void> {
    const { ingest, job, plan } = this
    const { width, maxRecords, maxTableRows } = plan
    const { space, schema } = ingest
    const common = {
      space,
      spill: files.spill,
      schema,
      format,
      keyspace,
      heavyBits,
      maxRecords,
      maxTableRows,
      stop: job.stop,
    }
    const sizes = binSizesOf(blocks)
    const records = sizes.reduce((sum, size) => sum + size, 0)
    const bounds = divideBins(sizes, plan)
    const run = ingest.newRun()
    this.records += records

    const gatherShare = async (share: number): Promise<void> => {
      const [firstBin, endBin] = bounds.slice(share)
      const within = blocks.map(({ binStarts, bases }) => ({ binStarts: binStarts.slice(firstBin, endBin + 1), bases }))
      const bins = { firstBin, binSizes: sizes.slice(firstBin, endBin), blocks: within }
      run.add(await this.store.pool.run(gatherTask, { ...common, ...bins }, records < SMALL_LOAD_RECORDS))
    }
    const total = bounds.length - 1
    let done = 0
    job.onProgress?.({ stage: 'sorting', done, total })
    for await (const _ of inOrder(bounds.slice(1).keys(), width, gatherShare, 2 * width)) {
      files.freeBelow(bounds[++done])
      job.onProgress?.({ stage: 'sorting', done, total })
    }
  }
}

/** The next `count` items. The rest can still be taken afterwards. */
async function* take<T>(items: AsyncIterator<T> | Iterator<T>, count: number): AsyncGenerator<T> {
  for (let next; count-- > 0 && !(next = await items.next()).done;) yield next.value
}

function binSizesOf(blocks: SpilledBlock[]): Float64Array {
  const sizes = new Float64Array(BINS)
  for (const { binStarts } of blocks)
    for (let bin = 0; bin < BINS; bin++) sizes[bin] += binStarts[bin + 1] - binStarts[bin]
  return sizes
}
