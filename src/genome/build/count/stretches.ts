// The first pass of counting: from a block of sequence to its stretches, in their buckets.
//
// A stretch is a run of windows that share a minimizer. Its record has its bases, packed as in a key; its class's tag,
// in a load that may have several; and last a word with a hash of the minimizer above the number of windows. So all the
// occurrences of a k-mer, on either strand, have one hash.
import { task } from '../../../runtime/task.js'
import { lastAtMost } from '../../index/catalog.js'
import type { ClassRanges } from '../../index/row-builder.js'
import { BREAK, nextBreak } from '../../sequence/bases.js'
import { type Chunk, joinedCodes, keptStrands } from '../../sequence/chunks.js'
import { Minimizers } from '../../sequence/minimizers.js'
import { Strands } from '../../sequence/strands.js'
import { workspace } from '../sort/workspace.js'
import { type Buckets, fillBuckets } from './buckets.js'

export const WINDOW_BITS = 5
export const WINDOW_MASK = (1 << WINDOW_BITS) - 1
export const BASES_PER_WORD = 16

/** Shorter minimizers make longer stretches, but crowd a large genome's k-mers under too few hashes. */
const BEST_SEED_BASES = 12
const MIN_SEED_BASES = 9
/** What the minimizer of a short k-mer leaves over, if it can. */
const SPARE_BASES = 10
/** A minimizer is made this much longer where that saves a word in each record. */
const MAX_EXTRA_BASES = 2

export interface StretchFormat {
  k: number
  canonical: boolean
  seedBases: number
  maxWindows: number
  baseWords: number
  /** The words in a record. */
  stride: number
  hasTags: boolean
}

export function stretchFormat(k: number, canonical: boolean, hasTags: boolean): StretchFormat {
  const shortest = Math.min(k, BEST_SEED_BASES, Math.max(MIN_SEED_BASES, k - SPARE_BASES))
  const { nearest, farthest } = new Minimizers(new Strands(k, canonical), shortest)
  const overhang = (k + farthest - nearest) % BASES_PER_WORD
  const extra = overhang <= MAX_EXTRA_BASES && k > shortest ? overhang : 0
  const maxWindows = farthest - nearest + 1 - extra
  const baseWords = Math.ceil((k + maxWindows - 1) / BASES_PER_WORD)
  return { k, canonical, seedBases: shortest + extra, maxWindows, baseWords, stride: baseWords + +hasTags + 1, hasTags }
}

export interface CutInput {
  format: StretchFormat
  buckets: Buckets
  chunk: Chunk
  /** The position, counted from the start of the load, of the block's first base. */
  position: number
  /** Those that the block meets. */
  classes: ClassRanges
}

let kept: Minimizers | undefined

function cutStretches({ format, buckets, chunk, position, classes }: CutInput): void {
  const strands = keptStrands(format.k, format.canonical)
  const seeds = (kept = kept?.strands === strands ? kept : new Minimizers(strands, format.seedBases))
  const cutter = new Cutter(format, seeds, buckets)
  const { codes, starts } = chunk
  const view = new DataView(codes.buffer, codes.byteOffset)
  const head = joinedCodes({ ...chunk, codes: codes.subarray(0, starts[1]) })
  // The break that closes each sequence is a code, but has no position.
  const tagOf = (sequence: number): number =>
    classes.classTags[lastAtMost(classes.classStarts, 2 * (position + starts[sequence] - sequence))]
  cutter.cut(new DataView(head.buffer, head.byteOffset), 0, head.length, tagOf(0))
  for (let sequence = 1; sequence + 1 < starts.length; sequence++)
    cutter.cut(view, starts[sequence], starts[sequence + 1], tagOf(sequence))
  cutter.flush()
}

export const cutTask = task(import.meta.url, cutStretches)

/** The seeds of so many windows stay in the cache until they are cut. */
const SCAN_WINDOWS = 1 << 13
/** Stretches go to their buckets once they have this many words. */
const BATCH_WORDS = 1 << 19

class Cutter {
  private readonly words: Int32Array
  private readonly view: DataView
  private readonly spare: Int32Array
  private length = 0

  constructor(
    private readonly format: StretchFormat,
    private readonly seeds: Minimizers,
    private readonly buckets: Buckets,
  ) {
    const room = BATCH_WORDS + (SCAN_WINDOWS + 1) * format.stride
    this.words = workspace().recordBuffer(2 * room)
    this.view = new DataView(this.words.buffer)
    this.spare = this.words.subarray(room)
  }

  /** Cuts the sequence that has a range of the codes. */
  cut(codes: DataView, from: number, to: number, tag: number): void {
    const { seeds } = this
    const { k } = this.format
    if (codes.getUint8(to - 1) === BREAK) to--
    for (let start = from; start + k <= to; start += SCAN_WINDOWS) {
      const end = Math.min(to, start + SCAN_WINDOWS + k - 1)
      const isWhole = seeds.strands.pack(codes, start, end)
      seeds.clear()
      for (let first = start, last = 0; first < end; first = last + 1) {
        last = isWhole ? end : nextBreak(codes, first, end)
        seeds.scan(first - start, last - start - k + 1)
      }
      this.addStretches(tag)
      if (this.length >= BATCH_WORDS) this.flush()
    }
  }

  flush(): void {
    fillBuckets(this.buckets, this.words.subarray(0, this.length), this.spare)
    this.length = 0
  }

  private addStretches(tag: number): void {
    const { words, view, seeds } = this
    const { k, canonical, seedBases, maxWindows, baseWords, stride } = this.format
    const { strands, mers, offsets, firstWindows, endWindows, count } = seeds
    const unused = 2 * (BASES_PER_WORD - seedBases)
    const mayFlip = canonical ? -1 : 0
    let at = this.length
    for (let seed = 0, first = 0, lastMer = -1; seed < count; seed++, at += stride) {
      const forward = mers.wordAt(offsets[seed]) >>> unused
      const reverse = mers.wordAt(mers.opposite(offsets[seed])) >>> unused
      const isReversed = (reverse - forward) >> 31
      const mer = forward + ((reverse - forward) & isReversed)
      const end = endWindows[seed]
      // In a tandem repeat each copy is a seed. Their stretches are joined, as are those that serve no window.
      if (mer === lastMer && firstWindows[seed] === endWindows[seed - 1] && end - first <= maxWindows) at -= stride
      else first = firstWindows[seed]
      lastMer = mer
      // It is taken from the strand on which its minimizer is the lesser, so that reads of both strands agree.
      const origin = first + ((strands.opposite(end - 1) - first) & isReversed & mayFlip)
      const bases = end - first + k - 1
      // Most records have three words of bases, and what goes beyond a shorter one is overwritten.
      view.setInt32(4 * at, wordOf(strands, origin, bases, 0))
      view.setInt32(4 * at + 4, wordOf(strands, origin, bases, 1))
      view.setInt32(4 * at + 8, wordOf(strands, origin, bases, 2))
      for (let word = 3; word < baseWords; word++) view.setInt32(4 * (at + word), wordOf(strands, origin, bases, word))
      words[at + baseWords] = tag
      words[at + stride - 1] = (Math.imul(mer ^ (mer >>> 15), 0x85ebca6b) & ~WINDOW_MASK) | (end - first)
    }
    this.length = at
  }
}

/** One word of the bases from an origin, with zeros after their end. */
const wordOf = (strands: Strands, origin: number, bases: number, word: number): number => {
  const left = (bases - BASES_PER_WORD * word) | 0
  const hasAny = -left >> 31
  const mask = ~(-1 >>> (left << 1)) | ((BASES_PER_WORD - 1 - left) >> 31)
  return strands.wordAt((origin + BASES_PER_WORD * word) & hasAny) & mask & hasAny
}
