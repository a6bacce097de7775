// The two kinds of line that reports are made of.
import type { ByteBuffer } from '../../codec/bytes.js'
import type { Catalog } from '../index/catalog.js'
import { spellKey } from '../sequence/strands.js'

export const TAB = 9
export const NEWLINE = 10
export const SPACE = 32
const ZERO = 48

/** Text is handed on in chunks of about this size. */
export const CHUNK_BYTES = 1 << 19

export interface TextOptions {
  /** BED6+1 lines for each occurrence, instead of `KMER COUNT`. */
  positions?: boolean
  /** Fill the same few buffers again, so that a chunk is valid only until the next is asked for. */
  reuseChunks?: boolean
}

/** `KMER COUNT`, without the line's end. */
export function writeCount(key: Uint8Array, start: number, k: number, count: number, out: ByteBuffer): void {
  spellKey(key, start, k, out)
  out.appendByte(SPACE)
  writeNumber(count, out)
}

/** Sequence, start, end, k-mer, 0, strand and class, without the line's end. `kmer` holds the letters. */
export function writeBed(
  catalog: Catalog,
  position: number,
  forward: boolean,
  kmer: ByteBuffer,
  out: ByteBuffer,
): void {
  const { page, sequence, owner } = catalog.findIndexed(position)
  const offset = position - page.starts[sequence]
  out.append(page.names.data, page.names.starts[sequence], page.names.starts[sequence + 1])
  out.appendByte(TAB)
  writeNumber(offset, out)
  out.appendByte(TAB)
  writeNumber(offset + kmer.length, out)
  out.appendByte(TAB)
  out.append(kmer, 0, kmer.length)
  out.appendText(forward ? '\t0\t+\t' : '\t0\t-\t')
  out.appendText(owner.name)
}

export function writeNumber(value: number, out: ByteBuffer): void {
  if (value < 10) return out.appendByte(ZERO + value)
  if (value > 0x7fffffff) return out.appendText(String(value))
  let digits = 2
  for (let limit = 100; limit <= value; limit *= 10) digits++
  out.reserve(digits)
  out.length += digits
  for (let at = out.length - 1, rest = value | 0; rest > 0; at--, rest = (rest / 10) | 0)
    out.bytes[at] = ZERO + (rest % 10)
}

/** Takes what has been written to `out`, and leaves it empty. */
export function takeChunk(out: ByteBuffer, { reuseChunks }: TextOptions): Uint8Array {
  const chunk = reuseChunks ? out.contents() : out.copy()
  out.length = 0
  return chunk
}
