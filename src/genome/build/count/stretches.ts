// The first pass of counting: from a block of sequence to its stretches, in their buckets.
//
// A stretch is a run of windows that share a minimizer. Its record has its bases, packed as in a key; its class's tag,
// in a load that may have several; and last a word with a hash of the minimizer above the number of windows. So all the
// occurrences of a k-mer, on either strand, have one hash.
import { task } from '../../../runtime/task.js'
import { keptStrands } from '../../sequence/chunks.js'
import { Minimizers } from '../../sequence/minimizers.js'
import { BASES_PER_WORD, Strands } from '../../sequence/strands.js'
import { appendWords } from '../sort/spill.js'
import { workspace } from '../sort/workspace.js'
import { visitRuns } from '../window-runs.js'
import type { Buckets } from './buckets.js'
import { type ClassedChunk, tagAt } from './classed-chunk.js'

export const WINDOW_BITS = 5
export const WINDOW_MASK = (1 << WINDOW_BITS) - 1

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

export interface CutInput extends ClassedChunk {
  format: StretchFormat
  buckets: Buckets
}

let kept: Minimizers | undefined

function cutStretches(input: CutInput): void {
  const { format, buckets } = input
  const strands = keptStrands(format.k, format.canonical)
  const seeds = (kept = kept?.strands === strands ? kept : new Minimizers(strands, format.seedBases))
  const cutter = new Cutter(format, seeds, buckets)
  visitRuns(input.chunk, strands, (from, to, offset) => cutter.addRun(from, to, tagAt(input, offset)))
  for (const bucket of buckets.files.keys()) cutter.flush(bucket)
}

export const cutTask = task(import.meta.url, cutStretches)

/** The words that wait to be written, for all buckets together. */
const WAITING_WORDS = 1 << 19
const CACHE_LINE_WORDS = 16

class Cutter {
  /** Each bucket has a part of this, which is filled up to its place in `ends`. */
  private readonly words: Int32Array
  private readonly view: DataView
  private readonly ends: Int32Array
  private readonly partWords: number

  constructor(
    private readonly format: StretchFormat,
    private readonly seeds: Minimizers,
    private readonly buckets: Buckets,
  ) {
    this.words = workspace(WAITING_WORDS)
    this.view = new DataView(this.words.buffer)
    // Parts that lay a power of two apart would share their places in the cache.
    this.partWords = (WAITING_WORDS >> buckets.bits) - CACHE_LINE_WORDS
    this.ends = Int32Array.from(buckets.files, (_, bucket) => bucket * this.partWords)
  }

  addRun(from: number, to: number, tag: number): void {
    this.seeds.clear()
    this.seeds.scan(from, to)
    this.addStretches(tag)
  }

  /** Returns where the bucket's part begins. */
  flush(bucket: number): number {
    const start = bucket * this.partWords
    appendWords(this.buckets, bucket, this.words.subarray(start, this.ends[bucket]))
    return (this.ends[bucket] = start)
  }

  private addStretches(tag: number): void {
    const { words, view, seeds, ends, partWords } = this
    const bucketShift = 32 - this.buckets.bits
    const { k, canonical, seedBases, maxWindows, baseWords, stride } = this.format
    const { strands, mers, offsets, firstWindows, endWindows, count } = seeds
    const unused = 2 * (BASES_PER_WORD - seedBases)
    const mayFlip = canonical ? -1 : 0
    for (let seed = 0, first = 0, lastMer = -1; seed < count; seed++) {
      const forward = mers.wordAt(offsets[seed]) >>> unused
      const reverse = mers.wordAt(mers.opposite(offsets[seed])) >>> unused
      const isReversed = (reverse - forward) >> 31
      const mer = forward + ((reverse - forward) & isReversed)
      const end = endWindows[seed]
      const hash = Math.imul(mer ^ (mer >>> 15), 0x85ebca6b)
      const bucket = hash >>> bucketShift
      let at = ends[bucket]
      // In a tandem repeat each copy is a seed. Their stretches are joined, as are those that serve no window.
      if (mer === lastMer && end - first <= maxWindows) at -= stride
      else first = firstWindows[seed]
      lastMer = mer
      if (at + stride >= (bucket + 1) * partWords) at = this.flush(bucket)
      ends[bucket] = at + stride
      // It is taken from the strand on which its minimizer is the lesser, so that reads of both strands agree.
      const origin = first + ((strands.opposite(end - 1) - first) & isReversed & mayFlip)
      const bases = end - first + k - 1
      // Most records have three words of bases, and what goes beyond a shorter one is overwritten.
      view.setInt32(4 * at, wordOf(strands, origin, bases, 0))
      view.setInt32(4 * at + 4, wordOf(strands, origin, bases, 1))
      view.setInt32(4 * at + 8, wordOf(strands, origin, bases, 2))
      for (let word = 3; word < baseWords; word++) view.setInt32(4 * (at + word), wordOf(strands, origin, bases, word))
      words[at + baseWords] = tag
      words[at + stride - 1] = (hash & ~WINDOW_MASK) | (end - first)
    }
  }
}

/** One word of the bases from an origin, with zeros after their end. */
const wordOf = (strands: Strands, origin: number, bases: number, word: number): number => {
  const left = (bases - BASES_PER_WORD * word) | 0
  const hasAny = -left >> 31
  const mask = ~(-1 >>> (left << 1)) | ((BASES_PER_WORD - 1 - left) >> 31)
  return strands.wordAt((origin + BASES_PER_WORD * word) & hasAny) & mask & hasAny
}
