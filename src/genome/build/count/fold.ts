// The second pass of counting: from a bucket of stretches to counted k-mers, grouped by bin, in the spill files.
import type { FileSpace } from '../../../engine/index.js'
import { type StopFlag, throwIfStopped } from '../../../runtime/job.js'
import { task } from '../../../runtime/task.js'
import { keptStrands } from '../../sequence/chunks.js'
import { BASES_PER_WORD } from '../../sequence/strands.js'
import { distribute, MAX_DIGIT_BITS } from '../sort/distribute.js'
import { workspace } from '../sort/workspace.js'
import { type Bucket, BucketFiles, fillBuckets, readBucket } from './buckets.js'
import { type Counted, CountedKmers, type KmerOutput } from './counted-kmers.js'
import { type StretchFormat, WINDOW_BITS, WINDOW_MASK } from './stretches.js'
import { fold } from './tally.js'

const HASH_BITS = 32 - WINDOW_BITS
/** A bucket too large for memory is divided among files by this many more bits. */
const SPLIT_BITS = 4
/** A group of about this many stretches, with its k-mers and their table, fits the L2 cache. */
const GROUP_STRETCHES = 1 << 10
/** Where more of a group's stretches than this are distinct, too few of its k-mers repeat to be worth folding. */
const MOSTLY_DISTINCT = 0.85

export interface FoldInput extends KmerOutput {
  space: FileSpace
  stretches: StretchFormat
  bucket: Bucket
  /** The most words of stretches, and the most counted k-mers, that may be in memory at once. */
  maxWords: number
  maxKmers: number
  stop: StopFlag
}

function foldBucket(input: FoldInput): Counted {
  const folder = new Folder(input)
  folder.foldBucket(input.bucket)
  folder.kmers.flush()
  return folder.kmers.result
}

export const foldTask = task(import.meta.url, foldBucket)

/**
 * Folding only saves work: the sort adds up whatever records a k-mer still has. But a rare k-mer can be dropped here
 * only if the stretches in hand are *whole*, having all of its occurrences.
 */
class Folder {
  readonly kmers: CountedKmers
  private readonly loaded: Int32Array
  private readonly grouped: Int32Array
  private readonly groupedView: DataView
  /** Where a stretch's count begins in its last word. It must also fit above a k-mer's class. */
  private readonly countShift: number

  constructor(private readonly input: FoldInput) {
    const { stretches, spill, maxWords, maxKmers } = input
    const { k, canonical, stride, maxWindows } = stretches
    const words = maxWords - (maxWords % stride)
    const kmerWords = spill.stride * Math.min(maxKmers, (words / stride) * maxWindows)
    const memory = workspace(2 * (words + kmerWords))
    this.grouped = memory.subarray(0, words)
    this.groupedView = new DataView(memory.buffer)
    this.loaded = memory.subarray(words, 2 * words)
    this.kmers = new CountedKmers(keptStrands(k, canonical), input, memory.subarray(2 * words, 2 * (words + kmerWords)))
    this.countShift = Math.max(WINDOW_BITS, input.format.classBits)
  }

  /** `parentWords` is the size of the bucket that this one was split from. */
  foldBucket(bucket: Bucket, parentWords = Infinity): void {
    const fits = bucket.words <= this.loaded.length
    // No split divides the stretches of one minimizer.
    if (!fits && bucket.words < parentWords / 2 && bucket.depth + SPLIT_BITS <= HASH_BITS) return this.split(bucket)
    for (const piece of readBucket(bucket, this.loaded)) this.foldPiece(piece, bucket.depth, fits)
  }

  private split(bucket: Bucket): void {
    const { space, stretches, stop } = this.input
    const parts = new BucketFiles(stretches.stride, bucket.depth, SPLIT_BITS)
    try {
      parts.create(space)
      for (const piece of readBucket(bucket, this.loaded)) {
        throwIfStopped(stop)
        fillBuckets(parts.buckets, piece, this.grouped)
      }
      for (const part of parts.filled()) {
        this.foldBucket(part, bucket.words)
        parts.free(part.file)
      }
    } finally {
      parts.freeAll()
    }
  }

  private foldPiece(piece: Int32Array, depth: number, isWhole: boolean): void {
    const { stride } = this.input.stretches
    throwIfStopped(this.input.stop)
    const bits = Math.min(MAX_DIGIT_BITS, HASH_BITS - depth, 32 - Math.clz32(piece.length / stride / GROUP_STRETCHES))
    const starts = distribute(piece, stride, { word: stride - 1, depth, bits }, this.grouped)
    for (let group = 0; group < 1 << bits; group++) {
      if (starts[group] < starts[group + 1]) this.foldGroup(stride * starts[group], stride * starts[group + 1], isWhole)
    }
  }

  private foldGroup(from: number, to: number, isWhole: boolean): void {
    const { grouped, kmers, countShift } = this
    const { stride, maxWindows } = this.input.stretches
    const { minCount, classBits } = this.input.format
    countEachOnce(grouped, from, to, stride, countShift)
    const end = fold(grouped, from, to, stride, countShift)
    const step = stride * Math.floor(kmers.capacity / maxWindows)
    const dropsRare = minCount > 1 && classBits === 0 && isWhole && end - from <= step
    for (let at = from; at < end; at += step) {
      const next = Math.min(end, at + step)
      kmers.start(((next - at) / stride) * maxWindows)
      this.expand(at, next)
      if (dropsRare || end - from < MOSTLY_DISTINCT * (to - from)) kmers.fold()
      if (dropsRare) kmers.dropRare()
    }
  }

  /** Adds the k-mers of some counted stretches, whose records are all loaded as if they were bases. */
  private expand(from: number, to: number): void {
    const { grouped, kmers, countShift } = this
    const { stride, baseWords, hasTags } = this.input.stretches
    const { firstTag } = this.input.format
    kmers.strands.loadPacked(this.groupedView, 4 * from, BASES_PER_WORD * (to - from))
    for (let at = from; at < to; at += stride) {
      const last = grouped[at + stride - 1]
      const window = BASES_PER_WORD * (at - from)
      kmers.addRun(
        window,
        window + (last & WINDOW_MASK),
        hasTags ? grouped[at + baseWords] : firstTag,
        last >> countShift,
      )
    }
  }
}

/** Puts a count of 1 in place of each stretch's hash. */
function countEachOnce(words: Int32Array, from: number, to: number, stride: number, countShift: number): void {
  for (let at = from + stride - 1; at < to; at += stride) words[at] = (1 << countShift) | (words[at] & WINDOW_MASK)
}
