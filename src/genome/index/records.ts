// A bulk load sorts records: the words of a key, then the low word of an entry (see positions.ts). Records are
// kept by bin, the first bits of the key, so in the first word the entry's high bits take the bin's place.
import { DIGIT_BITS, type SortableKeys } from '../../codec/sort.js'
import type { Strands } from '../sequence/strands.js'
import { LOW_ENTRY_BITS, LOW_ENTRY_SPAN } from './positions.js'

export const BIN_BITS = 12
export const BINS = 1 << BIN_BITS
const BIN_SHIFT = 32 - BIN_BITS
const AFTER_BIN = (1 << BIN_SHIFT) - 1

/** An entry has 44 bits, of which one is the strand. */
export const MAX_LOAD_BASES = 2 ** (31 + BIN_BITS)

export function binOf(firstWord: number): number {
  return firstWord >>> BIN_SHIFT
}

/** Puts a bin, or an entry's high bits, at the top of a first word. */
export function withTop(firstWord: number, top: number): number {
  return (top << BIN_SHIFT) | (firstWord & AFTER_BIN)
}

/** The records of one or more bins. An item is the offset of a record in `words`, and depth counts bits. */
export class Records implements SortableKeys {
  constructor(
    readonly words: Int32Array,
    readonly keyWords: number,
  ) {}

  entry(record: number): number {
    return binOf(this.words[record]) * 2 ** 32 + (this.words[record + this.keyWords] >>> 0)
  }

  /** Only for records of one bin, as is `loadDigits`. */
  compare(a: number, b: number): number {
    const { words, keyWords } = this
    const difference = (words[a] & AFTER_BIN) - (words[b] & AFTER_BIN)
    if (difference !== 0) return difference
    for (let i = 1; i < keyWords; i++) {
      if (words[a + i] !== words[b + i]) return words[a + i] >>> 0 < words[b + i] >>> 0 ? -1 : 1
    }
    return 0
  }

  loadDigits(items: Int32Array, from: number, to: number, depth: number, digits: Int32Array): number {
    const { words } = this
    const word = depth >> 5
    const shift = depth & 31
    const nextMask = word + 1 < this.keyWords ? -1 : 0
    for (let i = from; i < to; i++) {
      const at = items[i] + word
      digits[i] = ((words[at] << shift) | (((words[at + 1] & nextMask) >>> 1) >>> (31 - shift))) >>> (32 - DIGIT_BITS)
    }
    return depth + DIGIT_BITS
  }
}

/** Writes the records of the windows that some strands hold. */
export class RecordWriter {
  /** The entry of window 0, in two parts that are each a small integer. */
  private readonly firstHigh: number
  private readonly firstLow: number

  /** `start` is the position of window 0, counted from the start of whatever is being sorted. */
  constructor(
    private readonly strands: Strands,
    start: number,
  ) {
    this.firstHigh = Math.floor((2 * start) / LOW_ENTRY_SPAN) | 0
    this.firstLow = ((2 * start) % LOW_ENTRY_SPAN) | 0
  }

  /** Returns the first word of the key. */
  write(window: number, words: Int32Array, at: number): number {
    const { strands } = this
    const { keyWords } = strands
    const origin = strands.originOf(window)
    const low = this.firstLow + 2 * window + strands.strandOf(origin)
    const high = this.firstHigh + (low >> LOW_ENTRY_BITS)
    const firstWord = strands.keyWord(origin, 0)
    words[at] = withTop(firstWord, high >> (32 - LOW_ENTRY_BITS))
    for (let word = 1; word < keyWords; word++) words[at + word] = strands.keyWord(origin, word)
    words[at + keyWords] = (high << LOW_ENTRY_BITS) | (low & (LOW_ENTRY_SPAN - 1))
    return firstWord
  }
}
