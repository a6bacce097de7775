import { isUint8Array } from 'node:util/types'
import { badInput } from '../../errors.js'
import { bitsOfSixteen } from './strands.js'

/** The code of whatever breaks a window: N and the other IUPAC codes, gaps, masked bases, the end of a record. */
export const BREAK = 4

/** The letter of each base's code. */
export const LETTERS = Buffer.from('ACGT')

/** What `CODES` gives for bytes that are no part of a sequence. Each has a bit above those of the codes. */
export const BLANK = 8
export const LINE_END = 16
export const FOREIGN = 32

/** The code of each byte: A=0, C=1, G=2, T and U=3, in either case. */
export const CODES = new Uint8Array(256).fill(FOREIGN)
const MEANINGS = {
  Aa: 0,
  Cc: 1,
  Gg: 2,
  TtUu: 3,
  'NRYSWKMBDHVXnryswkmbdhvx-.~?*': BREAK,
  ' \t': BLANK,
  '\r\n': LINE_END,
}
for (const [characters, code] of Object.entries(MEANINGS)) {
  for (const byte of Buffer.from(characters)) CODES[byte] = code
}

/** `CODES` for two bytes at once. Real sequences touch only a few of its cache lines. */
const PAIR_CODES = new Uint16Array(1 << 16).fill(FOREIGN)
const BASE_BYTES = [...CODES.keys()].filter((byte) => CODES[byte] <= BREAK)
for (const first of BASE_BYTES) {
  for (const second of BASE_BYTES) PAIR_CODES[first | (second << 8)] = CODES[first] | (CODES[second] << 8)
}

const TWO_FOREIGN = FOREIGN | (FOREIGN << 16)

/** Writes the codes of `text` from `start` to `codes` from `to`, until `end` or a byte that is no base. Returns where. */
export function encodeRun(text: DataView, start: number, end: number, codes: DataView, to: number): number {
  const pairs = PAIR_CODES
  let at = start
  // Eight at a time, since V8 checks each array afresh on each turn of a loop.
  for (const last = end - 8; at <= last; at = (at + 8) | 0, to = (to + 8) | 0) {
    const first = text.getInt32(at, true)
    const second = text.getInt32((at + 4) | 0, true)
    const low = pairs[first & 0xffff] | (pairs[first >>> 16] << 16)
    const high = pairs[second & 0xffff] | (pairs[second >>> 16] << 16)
    codes.setInt32(to, low, true)
    codes.setInt32((to + 4) | 0, high, true)
    if (((low | high) & TWO_FOREIGN) === 0) continue
    // The pairs before the first foreign one are written.
    const isLow = (low & TWO_FOREIGN) !== 0
    const whole = (isLow ? 0 : 4) + (((isLow ? low : high) & FOREIGN) === 0 ? 2 : 0)
    at += whole
    to += whole
    break
  }
  for (; at < end; at++, to++) {
    const code = CODES[text.getUint8(at)]
    if (code > BREAK) break
    codes.setUint8(to, code)
  }
  return at
}

/** The codes of a sequence, one for each character, written to the start of `codes`. Throws at what is no base. */
export function encodeBases(
  sequence: string | Uint8Array,
  codes: Uint8Array = new Uint8Array(checkedSequence(sequence).length),
): Uint8Array {
  const { length } = checkedSequence(sequence)
  const isText = typeof sequence === 'string'
  for (let i = 0; i < length; i++) {
    const character = isText ? sequence.charCodeAt(i) : sequence[i]
    const code = character > 0xff ? FOREIGN : CODES[character]
    if (code > BREAK) throw badInput(`At offset ${i}, ${notABase(character)}`)
    codes[i] = code
  }
  return codes
}

/** Writes the codes of a k-mer from `at`. Returns false if it is not a string of k bases. */
export function encodeKmer(kmer: unknown, k: number, codes: Uint8Array, at: number): boolean {
  if (typeof kmer !== 'string' || kmer.length !== k) return false
  let seen = 0
  for (let i = 0; i < k; i++) {
    const character = kmer.charCodeAt(i)
    seen |= codes[at + i] = character > 0xff ? FOREIGN : CODES[character]
  }
  return seen < BREAK
}

export function checkedSequence(sequence: unknown): string | Uint8Array {
  if (typeof sequence === 'string' || isUint8Array(sequence)) return sequence
  throw badInput(`A sequence must be a string or bytes, not ${typeof sequence}`)
}

export function notABase(character: number): string {
  const isLetter = /[a-z]/i.test(String.fromCharCode(character))
  return `${describeByte(character)} is not a nucleotide${isLetter ? ': this looks like protein, not DNA or RNA' : ''}`
}

export function describeByte(character: number): string {
  if (character >= 0x20 && character < 0x7f) return `'${String.fromCharCode(character)}'`
  return `character 0x${character.toString(16).padStart(2, '0')}`
}

const FOUR_BREAKS = BREAK * 0x01010101

/** The first `BREAK` in a range of codes, or its end. */
export function nextBreak(codes: DataView, at: number, end: number): number {
  while (at + 16 <= end && (bitsOfSixteen(codes, at) & FOUR_BREAKS) === 0) at += 16
  while (at + 4 <= end && (codes.getInt32(at, true) & FOUR_BREAKS) === 0) at += 4
  while (at < end && codes.getUint8(at) !== BREAK) at++
  return at
}
