// A list of positions is a run of varints, each of `2 * position + reversed`, so lists join by concatenation.
// `reversed` says that the stored k-mer is the reverse complement of what the sequence reads there.
import type { ByteBuffer } from '../../codec/bytes.js'
import { MAX_VARINT, writeVarint } from '../../codec/varint.js'

/** The first byte has room for six bits of the position. */
const FIRST_BYTE_SPAN = 64
export const MAX_POSITION_BYTES = MAX_VARINT + 1

export function appendPosition(out: ByteBuffer, position: number, reversed = false): void {
  out.reserve(MAX_POSITION_BYTES)
  const { bytes, length } = out
  // Twice a safe integer need not be safe, so the first byte is split off before doubling.
  const rest = Math.floor(position / FIRST_BYTE_SPAN)
  bytes[length] = ((position - rest * FIRST_BYTE_SPAN) << 1) | +reversed | (rest > 0 ? 0x80 : 0)
  out.length = rest > 0 ? writeVarint(bytes, length + 1, rest) : length + 1
}

/** The bytes that `writePadded` needs for all positions below `limit`. */
export function paddedWidth(limit: number): number {
  let width = 1
  while (FIRST_BYTE_SPAN * 128 ** (width - 1) < limit) width++
  return width
}

/** `writePadded` takes an entry in two parts, of which the low one has this many bits. */
export const LOW_ENTRY_BITS = 28
export const LOW_ENTRY_SPAN = 1 << LOW_ENTRY_BITS

/**
 * Writes an entry, `2 * position + reversed`, in exactly `width` bytes, and may overshoot by three. Rows of one width
 * need no offsets in their leaf.
 */
export function writePadded(view: DataView, at: number, high: number, low: number, width: number): void {
  view.setInt32(at, spread(low, width), true)
  if (width > 4) view.setInt32(at + 4, spread(high, width - 4), true)
}

/** Four varint bytes for 28 bits, of which the first `bytesLeft - 1` say that more follow. */
function spread(bits: number, bytesLeft: number): number {
  const more = bytesLeft > 4 ? 0x80808080 : 0x808080 >> (8 * (4 - bytesLeft))
  return (bits & 0x7f) | ((bits << 1) & 0x7f00) | ((bits << 2) & 0x7f0000) | ((bits << 3) & 0x7f000000) | more
}

/** Steps through a list. */
export class PositionReader {
  at = 0
  reversed = false

  /** Reads the position at `at`, and moves past it. */
  next(bytes: Uint8Array): number {
    let { at } = this
    let byte = bytes[at++]
    let position = (byte & 0x7f) >> 1
    this.reversed = (byte & 1) === 1
    // Whole-number arithmetic for as long as it fits keeps small positions small integers.
    for (let shift = 6; byte > 0x7f && shift < 27; shift += 7) position |= ((byte = bytes[at++]) & 0x7f) << shift
    for (let scale = 2 ** 27; byte > 0x7f; scale *= 128) position += ((byte = bytes[at++]) & 0x7f) * scale
    this.at = at
    return position
  }
}
