// A read set has each stretch of its genome many times over. So counting cuts the reads into stretches, brings equal
// ones together and folds them, and sorts only the distinct k-mers that are left.
import { APPEND, type Ingest, type KeyRange } from '../../../engine/index.js'
import { inOrder, mapConcurrently } from '../../../runtime/concurrency.js'
import { type Job, throwIfStopped } from '../../../runtime/job.js'
import type { Pool } from '../../../runtime/pool.js'
import { settingsOf } from '../../index/settings.js'
import type { SequenceBlock } from '../../sequence/block.js'
import { Strands } from '../../sequence/strands.js'
import type { Ledger } from '../ledger.js'
import type { Piece, Pieces } from '../pieces.js'
import type { Passes } from '../sort/passes.js'
import { SMALL_LOAD_RECORDS } from '../sort/plan.js'
import type { Spill, SpilledBlock } from '../sort/spill.js'
import { type WordRange, wordRangeOf } from '../sort/word-range.js'
import { type Bucket, BucketFiles } from './buckets.js'
import type { ClassedChunk } from './classed-chunk.js'
import { type CountFormat, countFormat } from './count-rows.js'
import { denseBytes, denseTask, drainTask, MAX_DENSE_BASES, MAX_DENSE_K } from './dense.js'
import { foldTask } from './fold.js'
import { listTask, MAX_FEW_K } from './list.js'
import { cutTask, type StretchFormat, stretchFormat } from './stretches.js'

/** There are at least 2 to the power of this many buckets, and about four for each thread. */
const MIN_BUCKET_BITS = 5
const MAX_BUCKET_BITS = 8
/** Beyond this many words, it is quicker to split a bucket on disk than to miss the cache. */
const MAX_BUCKET_WORDS = 1 << 23

/** Records this long on average are of a genome, and no read set. */
const GENOME_RECORD_BASES = 1 << 15
/** Fewer k-mers are sorted before the code that folds them has been compiled. */
const MIN_FOLDED_KMERS = 1 << 23
/** Enough for any tag, with a count of 1 above it. */
const MAX_CLASS_BITS = 30

export interface CountOptions extends Job {
  minCount: number
  classPerSequence?: boolean
  first: SequenceBlock
  /** The size of the whole input, if it is known. */
  bytes: number | undefined
}

/** Counts the k-mers of one load. Its classes have been claimed, unless each sequence is one. */
export class KmerCounter {
  /** The occurrences counted, with those of k-mers too rare to keep. */
  kmers = 0
  private readonly strands: Strands
  private readonly stretches: StretchFormat

  constructor(
    private readonly pool: Pool,
    private readonly ingest: Ingest,
    private readonly passes: Passes,
    private readonly ledger: Ledger,
    private readonly options: CountOptions,
  ) {
    const { k, canonical } = settingsOf(ingest.schema)
    this.strands = new Strands(k, canonical)
    this.stretches = stretchFormat(k, canonical, options.classPerSequence === true || ledger.classes.size > 1)
  }

  /** Counts the k-mers that lie in `range`. */
  count(pieces: Pieces, range: KeyRange | undefined): Promise<void> {
    const words = range && wordRangeOf(range)
    if (this.suitsCounters) return this.countDensely(pieces, words)
    // Only folding brings all the occurrences of a k-mer into one run, as dropping the rare ones needs.
    const folds = this.repaysFolding || this.options.minCount > 1
    return folds ? this.cutAndFold(pieces, words) : this.list(pieces, words)
  }

  /** Judged by the first block. */
  private get expectedKmers(): number {
    const { first, bytes = Infinity } = this.options
    return Math.max(first.count, first.codes.length - first.count * this.strands.k) * (bytes / first.consumed)
  }

  private get repaysFolding(): boolean {
    const { codes, count, isFastq } = this.options.first
    const isGenome = !isFastq && codes.length >= count * GENOME_RECORD_BASES
    return this.strands.k > MAX_FEW_K && !isGenome && this.expectedKmers >= MIN_FOLDED_KMERS
  }

  /** Going through the counters must not take longer than filling them. */
  private get suitsCounters(): boolean {
    const { k } = this.strands
    const { passes, options, ledger } = this
    if (k > MAX_DENSE_K || options.classPerSequence || ledger.classes.size > 1) return false
    const { threads, bytesEach } = passes.lease
    const { length } = options.first.codes
    const kmers = length < passes.plan.blockBases ? length : this.expectedKmers
    return 4 ** k <= kmers && denseBytes(k, threads) <= (threads * bytesEach) / 2
  }

  /** All the records go in one run, so that the rare k-mers can be dropped. */
  private async countDensely(pieces: Pieces, range: WordRange | undefined): Promise<void> {
    const { k, canonical, keyWords } = this.strands
    const { width, blockBases } = this.passes.plan
    const format = this.format()
    await this.passes.sort(keyWords, async (spill) => {
      const blocks: SpilledBlock[] = []
      for (;;) {
        const totals = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT * 4 ** k))
        const tables = await this.fillCounters(pieces, totals)
        if (tables.length === 0) break
        const firstKmers = Array.from({ length: Math.ceil(4 ** k / blockBases) }, (_, n) => n * blockBases)
        await mapConcurrently(firstKmers, width, async (firstKmer) => {
          const end = firstKmer + blockBases
          const part = {
            firstKmer,
            totals: totals.subarray(firstKmer, end),
            tables: tables.map((counts) => counts.subarray(firstKmer, end)),
          }
          const drained = await this.pool.run(drainTask, { ...part, k, canonical, spill, format, range }, this.isSmall)
          blocks.push(...drained.blocks)
          this.kmers += drained.kmers
        })
      }
      return { blocks, format, keyspace: 0 }
    })
  }

  /** Counts as many pieces as no counter can overflow with. Returns a table of counters for each task that ran at once. */
  private async fillCounters(pieces: Pieces, totals: Int32Array): Promise<Uint8Array[]> {
    const { k, canonical } = this.strands
    const free: Uint8Array[] = []
    await mapConcurrently(upToBases(pieces, MAX_DENSE_BASES), this.passes.plan.width, async (piece) => {
      const counts = free.pop() ?? new Uint8Array(new SharedArrayBuffer(4 ** k))
      await this.pool.run(denseTask, { chunk: piece.chunk, k, canonical, counts, totals }, this.isSmall)
      piece.release()
      free.push(counts)
    })
    return free
  }

  private list(pieces: Pieces, range: WordRange | undefined): Promise<void> {
    const { k, canonical, keyWords } = this.strands
    const known = this.format()
    const format = this.options.classPerSequence ? { ...known, firstTag: 0, classBits: MAX_CLASS_BITS } : known
    const listOne = async (piece: Piece, spill: Spill): Promise<SpilledBlock> => {
      const input = { ...this.classed(piece), k, canonical, spill, format, range }
      const { blocks, kmers } = await this.pool.run(listTask, input, this.isSmall)
      this.kmers += kmers
      return blocks[0]
    }
    const { passes, ledger } = this
    return passes.sortPieces(keyWords, pieces, listOne, () => ({ ...format, classTags: ledger.classRanges.classTags }))
  }

  private async cutAndFold(pieces: Pieces, range: WordRange | undefined): Promise<void> {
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

  private async cut(pieces: Pieces, { buckets }: BucketFiles): Promise<void> {
    const { width, maxBlocks } = this.passes.plan
    const cutOne = async (piece: Piece): Promise<void> => {
      await this.pool.run(cutTask, { ...this.classed(piece), format: this.stretches, buckets }, this.isSmall)
      piece.release()
    }
    // Each thread has its next block waiting, since this one is busy reading.
    for await (const _ of inOrder(pieces, 2 * width, cutOne, maxBlocks));
  }

  /** Writes one run or, so that memory stays bounded, one for about every `maxBlocks`. Each has all of its k-mers' counts. */
  private async fold(files: BucketFiles, range: WordRange | undefined): Promise<void> {
    const { stretches, passes, options } = this
    const { width, maxBlocks, maxRecords, blockBases } = passes.plan
    const { keyWords } = this.strands
    const format = this.format()
    const waiting = files.filled()
    const largest = Math.max(...waiting.map(({ words }) => words))
    const common = {
      space: this.ingest.space,
      stretches,
      format,
      maxWords: Math.min(largest, MAX_BUCKET_WORDS, (maxRecords >> 1) * (keyWords + 1)),
      maxKmers: blockBases,
      range,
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
          const folded = await this.pool.run(foldTask, { ...common, spill, bucket }, this.isSmall)
          files.free(bucket.file)
          for (const block of folded.blocks) blocks.push(block)
          this.kmers += folded.kmers
        })
        return { blocks, format, keyspace: 0 }
      })
    }
  }

  private get isSmall(): boolean {
    return this.ledger.bases < SMALL_LOAD_RECORDS
  }

  private classed({ chunk, position }: Piece): ClassedChunk {
    return { chunk, position, classes: this.ledger.classRangesWithin(position, position + chunk.codes.length) }
  }

  /** For the classes so far. */
  private format(): CountFormat {
    const { classes, classRanges } = this.ledger
    const claimed = Array.from(classes.values(), ({ id }) => APPEND + id)
    const tags = Int32Array.from(new Set([...claimed, ...classRanges.classTags]))
    return countFormat(this.strands.keyBytes, tags, this.options.minCount)
  }
}

/** The next pieces, until they have over half of `most` bases. The rest can still be taken afterwards. */
async function* upToBases(pieces: Pieces, most: number): AsyncGenerator<Piece> {
  for (let bases = 0, next; bases <= most / 2 && !(next = await pieces.next()).done;) {
    bases += next.value.chunk.codes.length
    yield next.value
  }
}
