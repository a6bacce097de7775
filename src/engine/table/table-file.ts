import { performance } from 'node:perf_hooks'
import { crc32 } from 'node:zlib'
import { TableFooter } from '#proto/manifest'
import { FilterBank } from '../../bloom/filter-bank.js'
import { ByteBuffer } from '../../codec/bytes.js'
import { expand } from '../../codec/snappy.js'
import { SpareBuffer } from '../../codec/spares.js'
import { corruption } from '../../errors.js'
import { type ImmutableFile, readFrom } from '../fs/immutable-file.js'
import { CHECKSUM_BYTES, checksumOf, PACK_HEADER } from './leaf-format.js'
import { LeafIndex } from './leaf-index.js'
import { TableFilter } from './table-filter.js'

/** What the manifest records of a table. */
export interface TableEntry {
  file: number
  bytes: number
  savedBytes: number
  rows: number
  firstKey: Uint8Array
  lastKey: Uint8Array
  footerBytes: number
  checksum: number
  id: number
  keyspace: number
}

/** What a table would take without compression. The work of reading or merging it goes by this. */
export function expandedBytes({ bytes, savedBytes }: TableEntry): number {
  return bytes + savedBytes
}

/** A read from the system's cache takes a few microseconds, and one from the fastest disk ten times that. */
const DISK_MILLISECONDS = 0.02
/** Copying more than this can take as long. */
const MAX_TIMED_BYTES = 1 << 15
/** A disk reads this much in a few times what it takes for one leaf. */
const READ_AROUND_BYTES = 1 << 19

/** Packs pass through here on their way to being expanded. */
const packed = new SpareBuffer()

/** Reads the parts of a table's file, and checks each. It keeps nothing but the footer. */
export class TableFile {
  /** Whether the last leaves were too slow to have come from the system's cache. */
  waitedForDisk = false
  private loadedFooter: TableFooter | undefined = undefined

  constructor(
    readonly entry: TableEntry,
    readonly source: ImmutableFile,
  ) {}

  get footer(): TableFooter {
    return (this.loadedFooter ??= this.readFooter())
  }

  get filterBytes(): number {
    return FilterBank.byteLength({ blocks: this.footer.filterBlocks })
  }

  readIndex(): LeafIndex {
    const { entry, footer } = this
    const position = footer.leafBytes + this.filterBytes
    const length = entry.bytes - entry.footerBytes - position
    const stored = new ByteBuffer(length)
    // One double in this field would slow every buffer of the thread.
    stored.length = length | 0
    this.readSection('index', stored.contents(), position, footer.indexChecksum)
    return new LeafIndex(stored, footer)
  }

  readFilter(Memory: new (bytes: number) => ArrayBufferLike = ArrayBuffer): TableFilter {
    const { footer } = this
    const filter = new TableFilter(footer, FilterBank.allocate({ blocks: footer.filterBlocks }, Memory))
    this.readSection('filter', filter.bits, footer.leafBytes, footer.filterChecksum)
    return filter
  }

  /** Reads the leaves and packs that fill these bytes of the file into `buffer` at `at`. Returns whether all are sound. */
  readStored(position: number, length: number, buffer: ByteBuffer, at: number): boolean {
    const end = at + length
    const started = performance.now()
    readFrom(this.source, buffer.bytes, at, length, position)
    this.waitedForDisk = length <= MAX_TIMED_BYTES && performance.now() - started > DISK_MILLISECONDS
    return buffer.view.getInt32(end - CHECKSUM_BYTES, true) === checksumOf(buffer, at, end, this.entry.id, position)
  }

  /** The same for leaves `from` up to `to`, with packs expanded. The range must not cut a pack. */
  readLeaves(index: LeafIndex, from: number, to: number, buffer: ByteBuffer, at: number): boolean {
    const { offsets, positions } = index
    const position = positions[from]
    const length = positions[to] - position
    if (length === offsets[to] - offsets[from]) return this.readStored(position, length, buffer, at)
    const stored = packed.withRoom(length)
    if (!this.readStored(position, length, stored, 0)) return false
    for (let first = from, end = 0; first < to; first = end) {
      end = index.packEnd(first)
      const piece = stored.bytes.subarray(positions[first] - position, positions[end] - position)
      const isPack = piece.length < offsets[end] - offsets[first]
      buffer.bytes.set(isPack ? leavesOfPack(piece) : piece, at + offsets[first] - offsets[from])
    }
    return true
  }

  /** As `readLeaves`, for one pack, or one leaf that is in none. Damage throws. */
  readPack(index: LeafIndex, first: number, buffer: ByteBuffer, at: number): void {
    if (this.readLeaves(index, first, index.packEnd(first), buffer, at)) return
    throw corruption(this.source.path, `the checksum of leaf ${first} does not match`)
  }

  /** Brings the bytes around a position into the system's cache, as it would by itself for a mapped file. */
  readAround(position: number): void {
    const start = position - (position % READ_AROUND_BYTES)
    const length = Math.min(READ_AROUND_BYTES, this.entry.bytes - start)
    try {
      readFrom(this.source, packed.withRoom(length).bytes, 0, length, start)
    } catch {
      // A bad sector must fail only those who ask for its leaves.
    }
  }

  private readFooter(): TableFooter {
    const { bytes, footerBytes, checksum } = this.entry
    const stored = Buffer.allocUnsafe(footerBytes)
    this.readSection('footer', stored, bytes - footerBytes, checksum)
    return TableFooter.decode(stored)
  }

  private readSection(name: string, into: Uint8Array, position: number, checksum: number): void {
    readFrom(this.source, into, 0, into.length, position)
    if (crc32(into) !== checksum) throw corruption(this.source.path, `the checksum of its ${name} does not match`)
  }
}

export function leavesOfPack(pack: Uint8Array): Buffer {
  return expand(pack.subarray(PACK_HEADER, -CHECKSUM_BYTES))
}
