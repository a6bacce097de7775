// Lists of counted k-mers: see `CountFormat`. A function that changes a range of one returns where it then ends.
import type { Strands } from '../../sequence/strands.js'
import { copyRecord } from '../sort/distribute.js'
import type { WordRange } from '../sort/word-range.js'
import { BASES_PER_WORD } from './stretches.js'

/** Writes, from `at`, the key of each window from `from` up to `to`, and after each the word `tail`. */
export function writeKmers(
  strands: Strands,
  from: number,
  to: number,
  tail: number,
  kmers: Int32Array,
  at: number,
): number {
  const { k, keyWords } = strands
  const firstMask = k < BASES_PER_WORD ? ~(-1 >>> (k << 1)) : -1
  const secondMask = k < 2 * BASES_PER_WORD ? ~(-1 >>> (k << 1)) : -1
  const second = keyWords > 1 ? BASES_PER_WORD : 0
  const mayFlip = strands.canonical ? -1 : 0
  for (let start = from; start < to; start += BASES_PER_WORD) {
    // The first two words of both strands roll along, each fed by the word that comes next on it.
    const opposite = strands.opposite(start)
    let forward = strands.wordAt(start)
    let forwardNext = strands.wordAt(start + BASES_PER_WORD)
    let ahead = strands.wordAt(start + 2 * BASES_PER_WORD)
    let reverse = strands.wordAt(opposite)
    let reverseNext = strands.wordAt(opposite + second)
    let behind = strands.wordAt(opposite - BASES_PER_WORD)
    const end = to < start + BASES_PER_WORD ? to : start + BASES_PER_WORD
    for (let window = start; window < end; window++, at = (at + keyWords + 1) | 0) {
      const own = forward & firstMask
      const other = reverse & firstMask
      const flip =
        own === other ? 0 - strands.strandOf(strands.originOf(window)) : (0 - +(other >>> 0 < own >>> 0)) & mayFlip
      kmers[at] = own ^ ((own ^ other) & flip)
      kmers[(at + 1) | 0] = (forwardNext ^ ((forwardNext ^ reverseNext) & flip)) & secondMask
      for (let word = 2; word < keyWords; word++)
        kmers[at + word] = strands.keyWord(window + ((strands.opposite(window) - window) & flip), word)
      kmers[(at + keyWords) | 0] = tail
      forward = (forward << 2) | (forwardNext >>> 30)
      forwardNext = (forwardNext << 2) | (ahead >>> 30)
      ahead <<= 2
      reverseNext = (reverseNext >>> 2) | (reverse << 30)
      reverse = (reverse >>> 2) | (behind << 30)
      behind >>= 2
    }
  }
  return at
}

export function keepInRange(kmers: Int32Array, from: number, to: number, stride: number, range: WordRange): number {
  let end = from
  for (let at = from; at < to; at += stride) {
    const word = kmers[at] >>> 0
    copyRecord(kmers, at, kmers, end, stride)
    end += stride * (+(word >= range.from) & +(word < range.to))
  }
  return end
}

/** For a list of one class. */
export function dropRare(kmers: Int32Array, from: number, to: number, stride: number, minCount: number): number {
  let end = from
  for (let at = from; at < to; at += stride) {
    if (kmers[at + stride - 1] < minCount) continue
    copyRecord(kmers, at, kmers, end, stride)
    end += stride
  }
  return end
}

export function sumCounts(kmers: Int32Array, from: number, to: number, stride: number, classBits: number): number {
  let sum = 0
  for (let at = from + stride - 1; at < to; at += stride) sum += kmers[at] >> classBits
  return sum
}
