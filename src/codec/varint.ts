import { type ByteBuffer, wordAt } from './bytes.js'

/** The most bytes that a safe integer takes. */
export const MAX_VARINT = 8

/** Writes a non-negative safe integer, seven bits a byte, lowest first. Returns the offset after it. */
export function writeVarint(bytes: Uint8Array, at: number, value: number): number {
  while (value > 0x7fffffff) {
    bytes[at++] = (value % 0x80) | 0x80
    value = Math.floor(value / 0x80)
  }
  let rest = value | 0
  while (rest > 0x7f) {
    bytes[at++] = rest | 0x80
    rest >>= 7
  }
  bytes[at] = rest
  return at + 1
}

export function appendVarint(out: ByteBuffer, value: number): void {
  out.reserve(MAX_VARINT)
  out.length = writeVarint(out.bytes, out.length, value)
}

/** The total of the varints that fill the range. */
export function sumVarints(bytes: Uint8Array, start: number, end: number): number {
  let sum = 0
  let scale = 1
  for (let at = start; at < end; at++) {
    const byte = bytes[at]
    sum += (byte & 0x7f) * scale
    scale = byte < 0x80 ? 1 : scale * 0x80
  }
  return sum
}

/** How many varints fill the range. */
export function countVarints(view: DataView, start: number, end: number): number {
  let count = end - start
  for (let at = start; at < end; at += 4) {
    // One multiplication adds up the four bits that say "more follows".
    count -= Math.imul((wordAt(view, at, end) >>> 7) & 0x01010101, 0x01010101) >>> 24
  }
  return count
}
