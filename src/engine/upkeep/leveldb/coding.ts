// The encodings that LevelDB's logs and tables share.
import crc32c from 'crc-32/crc32c.js'
import { sumVarints } from '../../../codec/varint.js'

const MASK_DELTA = 0xa282ead8

/** `before` is the result for the bytes that precede these. */
export function crcOf(bytes: Uint8Array, before = 0): number {
  return crc32c.buf(bytes, before)
}

/** The CRC-32C that is stored at `at`, where it is rotated and offset. */
export function storedCrc(bytes: Buffer, at: number): number {
  const rotated = bytes.readInt32LE(at) - MASK_DELTA
  return (rotated << 15) | (rotated >>> 17)
}

/** Reads varints and strings in turn. Past the end, it gives zeros and empty strings. */
export class Fields {
  private at = 0

  constructor(private readonly bytes: Buffer) {}

  get ended(): boolean {
    return this.at >= this.bytes.length
  }

  number(): number {
    const start = this.at
    while (this.bytes[this.at] >= 0x80) this.at++
    return sumVarints(this.bytes, start, Math.min(++this.at, this.bytes.length))
  }

  /** Without a `length`, the string begins with its own. */
  string(length = this.number()): Buffer {
    return this.bytes.subarray(this.at, (this.at += length))
  }
}
