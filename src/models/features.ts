// A feature is a number that stands for the bytes of a key after some prefix. Features never decrease as keys increase.
import { wordAt } from '../codec/bytes.js'
import type { Column } from '../codec/column.js'

/** Few enough to stay a small integer in V8, and a whole number of bases. */
export const FEATURE_BITS = 30

const BYTE_VALUES = 256
const MAX_ALPHABETS = 256
/** Letters are numbered in seven bits. A position with more would save less than one bit in eight. */
const MAX_LETTERS = 127
/** What a letter is worth must fit beside its alphabet's number. */
const MAX_SPELLINGS = 2 ** 22
const MAX_POSITIONS = 32
/** An alphabet with up to this many times the letters that are needed will do, so that a table has few. */
const TOLERATED_WASTE = 1.3

/** The plain feature: the next 30 bits. */
export function featureAt(key: DataView, start: number, end: number): number {
  return wordAt(key, start, end) >>> (32 - FEATURE_BITS)
}

/**
 * The learned feature: a number with a digit for each of `positions[from..to)`, and then `plainBits` bits as they are.
 * A byte that is no letter, or the key's end, stops it just below all keys that have a greater letter there.
 */
export function spell(
  positions: Int32Array,
  from: number,
  to: number,
  alphabets: Uint8Array,
  plainBits: number,
  key: DataView,
  at: number,
  end: number,
): number {
  let digits = 0
  for (let i = from; i < to; i++, at++) {
    const position = positions[i]
    const code = at < end ? alphabets[((position & 0xff) << 8) | key.getUint8(at)] : 0
    digits = (digits + Math.imul(code >> 1, position >> 8)) | 0
    if ((code & 1) === 0) return (digits << plainBits) - 1
  }
  return (digits << plainBits) | (wordAt(key, at, end) >>> (32 - plainBits))
}

/** A spine is at most this long, so that twice its length fits in a feature above `BRANCH_BITS` plain bits. */
export const MAX_SPINE = 127
export const BRANCH_BITS = 22

/**
 * The feature of a key that follows a *spine*, which is one typical key, for `along` bytes and leaves it at `at`. Keys
 * such as paths part a few at a time over a long stretch, and this takes all those partings in one step.
 */
export function branchOff(
  spine: number,
  along: number,
  isBelow: boolean,
  key: DataView,
  at: number,
  end: number,
): number {
  return ((isBelow ? along : 2 * spine - along) << BRANCH_BITS) | (wordAt(key, at, end) >>> (32 - BRANCH_BITS))
}

/** The arguments of `spell` for one node. */
export interface Spelling {
  positions: Int32Array
  plainBits: number
}

export const PLAIN: Spelling = { positions: new Int32Array(0), plainBits: FEATURE_BITS }

/** Learns which bytes occur at each position of some keys. The nodes of a root share their alphabets. */
export class Alphabets {
  /** As `alphabets` in `proto/model.proto`. */
  readonly codes: Uint8Array
  /** The number of letters in each. Shorten it to forget the latest. */
  readonly sizes: number[] = []
  private readonly seen = new Uint8Array(BYTE_VALUES)

  constructor(limit: number) {
    this.codes = new Uint8Array(Math.min(MAX_ALPHABETS, limit) * BYTE_VALUES)
  }

  get used(): Uint8Array {
    return this.codes.slice(0, this.sizes.length * BYTE_VALUES)
  }

  /** Spells `keys[from..to)` from `depth` on, until there are `enough` spellings. Bits that are left stay plain. */
  learn(keys: Column, from: number, to: number, depth: number, enough: number): Spelling {
    const chosen: number[] = []
    let spellings = 1
    while (spellings < enough && chosen.length < MAX_POSITIONS) {
      const alphabet = this.alphabetFor(this.lettersAt(keys, from, to, depth + chosen.length))
      if (alphabet < 0 || spellings * this.sizes[alphabet] > MAX_SPELLINGS) break
      spellings *= this.sizes[alphabet]
      chosen.push(alphabet)
    }
    const plainBits = FEATURE_BITS - (32 - Math.clz32(spellings - 1))
    const positions = Int32Array.from(chosen, (alphabet) => ((spellings /= this.sizes[alphabet]) << 8) | alphabet)
    return { positions, plainBits }
  }

  private lettersAt({ starts, data: { bytes } }: Column, from: number, to: number, depth: number): number[] {
    const { seen } = this
    const letters: number[] = []
    for (let key = from; key < to && letters.length <= MAX_LETTERS; key++) {
      const at = starts[key] + depth
      if (at >= starts[key + 1] || seen[bytes[at]] === 1) continue
      seen[bytes[at]] = 1
      letters.push(bytes[at])
    }
    for (const letter of letters) seen[letter] = 0
    return letters
  }

  /** A small alphabet that has these letters, or -1. */
  private alphabetFor(letters: number[]): number {
    if (letters.length === 0 || letters.length > MAX_LETTERS) return -1
    const { codes, sizes } = this
    let best = -1
    for (let alphabet = 0; alphabet < sizes.length; alphabet++) {
      if (sizes[alphabet] < letters.length || (best >= 0 && sizes[alphabet] >= sizes[best])) continue
      if (letters.every((letter) => (codes[alphabet * BYTE_VALUES + letter] & 1) === 1)) best = alphabet
    }
    const isFull = sizes.length * BYTE_VALUES === codes.length
    if (isFull || (best >= 0 && sizes[best] <= TOLERATED_WASTE * letters.length)) return best
    const added = codes.subarray(sizes.length * BYTE_VALUES).fill(0, 0, BYTE_VALUES)
    for (const letter of letters) added[letter] = 1
    for (let byte = 0, below = 0; byte < BYTE_VALUES; below += added[byte++] & 1) added[byte] += 2 * below
    return sizes.push(letters.length) - 1
  }
}
