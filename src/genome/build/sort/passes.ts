import type { Ingest, KeyRange, Store } from '../../../engine/index.js'
import { inOrder, mapConcurrently } from '../../../runtime/concurrency.js'
import type { Job } from '../../../runtime/job.js'
import { paddedWidth } from '../../index/positions.js'
import { type Settings, settingsOf } from '../../index/settings.js'
import { Strands } from '../../sequence/strands.js'
import { gatherTask } from './gather.js'
import { divideBins, MOST_SORTING_BYTES, planSort, SMALL_LOAD_RECORDS, type SortPlan } from './plan.js'
import { BINS } from './records.js'
import type { ClassRanges } from './row-builder.js'
import { scatterTask } from './scatter.js'
import { type Piece, type SpilledBlock, SpillFiles } from './spill.js'
import { type WordRange, wordRangeOf } from './word-range.js'

/** What is known of a load's input, up to the last piece that has been read. */
export interface InputSoFar {
  readonly bases: number
  readonly classRanges: ClassRanges
}

/** Drives the two passes of a load on the store's threads. */
export class Passes {
  readonly plan: SortPlan
  /** How many k-mers have been sorted. */
  records = 0
  private readonly settings: Settings
  private readonly keyBytes: number
  private readonly stride: number

  constructor(
    private readonly store: Store,
    private readonly ingest: Ingest,
    private readonly input: InputSoFar,
    private readonly job: Job,
  ) {
    this.settings = settingsOf(ingest.schema)
    const { keyWords, keyBytes } = new Strands(this.settings.k, false)
    this.keyBytes = keyBytes
    this.stride = keyWords + 1
    this.plan = planSort(
      store.memory.lease(job, { threads: store.pool.width, mostEach: MOST_SORTING_BYTES }),
      this.stride,
    )
  }

  /** Sorts the k-mers that lie in `range`: into one run or, so that memory stays bounded, one for every `maxBlocks`. */
  async sort(pieces: AsyncGenerator<Piece> | Generator<Piece>, range: KeyRange | undefined): Promise<void> {
    const { maxBlocks } = this.plan
    try {
      for (let more = true; more;) {
        const files = new SpillFiles(this.stride)
        try {
          files.create(this.ingest.space)
          const blocks = await this.scatter(files, take(pieces, maxBlocks), range && wordRangeOf(range))
          await this.gather(files, blocks)
          more = blocks.length === maxBlocks
        } finally {
          files.freeBelow(BINS)
        }
      }
    } finally {
      await pieces.return(undefined)
    }
  }

  private scatter({ spill }: SpillFiles, pieces: AsyncIterable<Piece>, range?: WordRange): Promise<SpilledBlock[]> {
    const { k, canonical } = this.settings
    return mapConcurrently(pieces, this.plan.width + 1, async ({ chunk, position, release }) => {
      const input = { k, canonical, spill, chunk, position, range }
      const spilled = await this.store.pool.run(scatterTask, input, this.input.bases < SMALL_LOAD_RECORDS)
      release()
      return spilled
    })
  }

  private async gather(files: SpillFiles, blocks: SpilledBlock[]): Promise<void> {
    const { ingest, input, job, plan } = this
    const { width, maxRecords, maxTableRows } = plan
    const { counts, nextPosition } = this.settings
    const positionBytes = counts ? 0 : paddedWidth(nextPosition + input.bases)
    const format = { keyBytes: this.keyBytes, positionBytes, firstPosition: nextPosition, ...input.classRanges }
    const common = {
      space: ingest.space,
      spill: files.spill,
      schema: ingest.schema,
      format,
      maxRecords,
      maxTableRows,
      stop: job.stop,
    }
    const sizes = binSizesOf(blocks)
    this.records += sizes.reduce((sum, size) => sum + size, 0)
    const bounds = divideBins(sizes, plan)
    const run = ingest.newRun()

    const gatherShare = async (share: number): Promise<void> => {
      const [firstBin, endBin] = bounds.slice(share)
      const within = blocks.map(({ binStarts, bases }) => ({ binStarts: binStarts.slice(firstBin, endBin + 1), bases }))
      const bins = { firstBin, binSizes: sizes.slice(firstBin, endBin), blocks: within }
      run.add(await this.store.pool.run(gatherTask, { ...common, ...bins }, input.bases < SMALL_LOAD_RECORDS))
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

function binSizesOf(blocks: SpilledBlock[]): Float64Array {
  const sizes = new Float64Array(BINS)
  for (const { binStarts } of blocks)
    for (let bin = 0; bin < BINS; bin++) sizes[bin] += binStarts[bin + 1] - binStarts[bin]
  return sizes
}

/** The next `count` items. The rest can still be taken afterwards. */
async function* take<T>(items: AsyncIterator<T> | Iterator<T>, count: number): AsyncGenerator<T> {
  for (let next; count-- > 0 && !(next = await items.next()).done;) yield next.value
}
