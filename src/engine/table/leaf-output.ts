import type { ByteBuffer } from '../../codec/bytes.js'
import { compress } from '../../codec/snappy.js'
import type { Rows } from '../rows/rows.js'
import { CHECKSUM_BYTES, checksumOf, LEAF_BYTES, PACK_HEADER, PACK_LENGTH, ROWS } from './leaf-format.js'
import { writeLeaf } from './leaf-writer.js'

const WRITE_BYTES = 1 << 19
/** Lone leaves compress a fifth worse, at half the speed. Longer packs gain 5%, and slow each read that misses the cache. */
const PACK_BYTES = 3.5 * LEAF_BYTES
/** Leaves that would keep more than this share of their size stay as they are. */
const WORTH_PACKING = 7 / 8

/** Takes a table's bytes, piece after piece. They are valid only during the call. */
export type TableSink = (bytes: Uint8Array, position: number) => void

/** Takes a table's leaves to its file: compressed in packs where that gains, and with their checksums. */
export class LeafOutput {
  readonly lengths: number[] = []
  /** What each leaf takes in the file. The first of a pack counts the whole pack, and the others nothing. */
  readonly storedLengths: number[] = []
  savedBytes = 0
  written = 0
  /** Where the leaves that are not sealed yet begin in the buffer. */
  private unsealed = 0

  constructor(
    private readonly sink: TableSink,
    private readonly tableId: number,
    private readonly buffer: ByteBuffer,
    private readonly compresses: boolean,
  ) {
    buffer.length = 0
  }

  /** As they would be without compression. */
  get bytes(): number {
    return this.written + this.savedBytes + this.buffer.length
  }

  add(rows: Rows, from: number, to: number): void {
    const { buffer } = this
    // Reading a short row must not cost the expanding of a long neighbour.
    if (rows.values.width(from) >= PACK_BYTES) this.seal()
    const start = buffer.length
    writeLeaf(rows, from, to, buffer)
    this.lengths.push(buffer.length - start)
    if (this.compresses && buffer.length - this.unsealed < PACK_BYTES) return
    this.seal()
    if (buffer.length >= WRITE_BYTES) this.drain()
  }

  /** Writes out all the leaves so far. */
  drain(): void {
    this.seal()
    this.write(this.buffer.contents())
    this.buffer.length = this.unsealed = 0
  }

  write(bytes: Uint8Array): void {
    this.sink(bytes, this.written)
    this.written += bytes.length
  }

  private seal(): void {
    const { buffer, lengths, storedLengths } = this
    if (this.compresses && this.pack()) {
      this.sealNext(buffer.length - this.unsealed)
      while (storedLengths.length < lengths.length) storedLengths.push(0)
    }
    while (storedLengths.length < lengths.length) this.sealNext(lengths[storedLengths.length])
  }

  /** Puts a pack in place of the unsealed leaves, or returns false. */
  private pack(): boolean {
    const { buffer, unsealed } = this
    const length = buffer.length - unsealed
    if (length < LEAF_BYTES) return false
    const compressed = compress(buffer.bytes.subarray(unsealed, buffer.length))
    const packLength = PACK_HEADER + compressed.length + CHECKSUM_BYTES
    if (packLength > WORTH_PACKING * length) return false
    buffer.bytes[unsealed + ROWS] = 0
    buffer.view.setInt32(unsealed + PACK_LENGTH, packLength, true)
    buffer.bytes.set(compressed, unsealed + PACK_HEADER)
    buffer.length = unsealed + packLength
    this.savedBytes += length - packLength
    return true
  }

  private sealNext(length: number): void {
    const { buffer, unsealed: start } = this
    const end = (this.unsealed += length)
    buffer.view.setInt32(end - CHECKSUM_BYTES, checksumOf(buffer, start, end, this.tableId, this.written + start), true)
    this.storedLengths.push(length)
  }
}
