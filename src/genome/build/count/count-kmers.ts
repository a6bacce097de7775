// A read set has each stretch of its genome many times over. So counting cuts the reads into stretches, brings equal
// ones together and folds them, and sorts only the distinct k-mers that are left.
import type { Ingest, KeyRange } from '../../../engine/index.js'
import { inOrder, mapConcurrently } from '../../../runtime/concurrency.js'
import { type Job, throwIfStopped } from '../../../runtime/job.js'
import type { Pool } from '../../../runtime/pool.js'
import { settingsOf } from '../../index/settings.js'
import { Strands } from '../../sequence/strands.js'
import type { Ledger } from '../ledger.js'
import type { Passes } from '../sort/passes.js'
import { SMALL_LOAD_RECORDS } from '../sort/plan.js'
import type { Piece, SpilledBlock } from '../sort/spill.js'
import { wordRangeOf } from '../sort/word-range.js'
import { type Bucket, BucketFiles } from './buckets.js'
import { countFormat } from './count-rows.js'
import { foldTask } from './fold.js'
import { cutTask, type StretchFormat, stretchFormat } from './stretches.js'

/** There are at least 2 to the power of this many buckets, and about four for each thread. */
const MIN_BUCKET_BITS = 5
const MAX_BUCKET_BITS = 8
/** Beyond this many words, it is quicker to split a bucket on disk than to miss the cache. */
const MAX_BUCKET_WORDS = 1 << 23

export interface CountOptions extends Job {
  minCount: number
  /** Whether the load may have more than one class. */
  hasClasses: boolean
}

export class KmerCounter {
  /** The occurrences counted, with those of k-mers too rare to keep. */
  kmers = 0
  private readonly stretches: StretchFormat

  constructor(
    private readonly pool: Pool,
    private readonly ingest: Ingest,
    private readonly passes: Passes,
    private readonly ledger: Ledger,
    private readonly options: CountOptions,
  ) {
    const { k, canonical } = settingsOf(ingest.schema)
    this.stretches = stretchFormat(k, canonical, options.hasClasses)
  }

  /** Counts the k-mers that lie in `range`. */
  async count(pieces: AsyncIterable<Piece> | Iterable<Piece>, range: KeyRange | undefined): Promise<void> {
    const bits = Math.ceil(Math.log2(4 * this.passes.plan.width))
    const files = new BucketFiles(this.stretches.stride, 0, Math.min(MAX_BUCKET_BITS, Math.max(MIN_BUCKET_BITS, bits)))
    try {
      files.create(this.ingest.space)
      await this.cut(pieces, files)
      await this.fold(files, range)
    } finally {
      files.freeAll()
    }
  }

  private async cut(pieces: AsyncIterable<Piece> | Iterable<Piece>, { buckets }: BucketFiles): Promise<void> {
    const { ledger } = this
    // Each thread has its next block waiting, since this one is busy reading.
    const cuts = inOrder(
      pieces,
      2 * this.passes.plan.width,
      async ({ chunk, position, release }) => {
        const classes = ledger.classRangesWithin(position, position + chunk.codes.length)
        const input = { format: this.stretches, buckets, chunk, position, classes }
        await this.pool.run(cutTask, input, ledger.bases < SMALL_LOAD_RECORDS)
        release()
      },
      this.passes.plan.maxBlocks,
    )
    for await (const _ of cuts);
  }

  /** Writes one run or, so that memory stays bounded, one for about every `maxBlocks`. Each has all of its k-mers' counts. */
  private async fold(files: BucketFiles, range: KeyRange | undefined): Promise<void> {
    const { stretches, passes, ledger, options } = this
    const { width, maxBlocks, maxRecords, blockBases } = passes.plan
    const { keyWords, keyBytes } = new Strands(stretches.k, stretches.canonical)
    const format = countFormat(keyBytes, ledger.classRanges.classTags, options.minCount)
    const waiting = files.filled()
    const largest = Math.max(...waiting.map(({ words }) => words))
    const common = {
      space: this.ingest.space,
      stretches,
      format,
      maxWords: Math.min(largest, MAX_BUCKET_WORDS, (maxRecords >> 1) * (keyWords + 1)),
      maxKmers: blockBases,
      range: range && wordRangeOf(range),
      stop: options.stop,
    }
    const total = waiting.length
    while (waiting.length > 0) {
      await passes.sort(keyWords, async (spill) => {
        const blocks: SpilledBlock[] = []
        function* untilFull(): Generator<Bucket> {
          while (waiting.length > 0 && blocks.length < maxBlocks) yield waiting.shift()!
        }
        await mapConcurrently(untilFull(), width, async (bucket) => {
          throwIfStopped(options.stop)
          options.onProgress?.({ stage: 'counting', done: total - waiting.length - 1, total })
          const folded = await this.pool.run(foldTask, { ...common, spill, bucket }, ledger.bases < SMALL_LOAD_RECORDS)
          files.free(bucket.file)
          for (const block of folded.blocks) blocks.push(block)
          this.kmers += folded.kmers
        })
        return { blocks, format, keyspace: 0 }
      })
    }
  }
}
