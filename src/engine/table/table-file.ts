import { crc32 } from 'node:zlib'
import { TableFooter } from '#proto/manifest'
import { FilterBank } from '../../bloom/filter-bank.js'
import { ByteBuffer } from '../../codec/bytes.js'
import { corruption } from '../../errors.js'
import { type ImmutableFile, readFrom } from '../fs/immutable-file.js'
import { CHECKSUM_BYTES, checksumOf } from './leaf-format.js'
import { LeafIndex } from './leaf-index.js'
import { TableFilter } from './table-filter.js'

/** What the manifest records of a table. */
export interface TableEntry {
  file: number
  bytes: number
  rows: number
  firstKey: Uint8Array
  lastKey: Uint8Array
  footerBytes: number
  checksum: number
  id: number
  keyspace: number
}

/** Reads the parts of a table's file, and checks each. It keeps nothing but the footer. */
export class TableFile {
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
    return new LeafIndex(stored, footer.leaves)
  }

  readFilter(Memory: new (bytes: number) => ArrayBufferLike = ArrayBuffer): TableFilter {
    const { footer } = this
    const filter = new TableFilter(footer, FilterBank.allocate({ blocks: footer.filterBlocks }, Memory))
    this.readSection('filter', filter.bits, footer.leafBytes, footer.filterChecksum)
    return filter
  }

  /** Reads the leaves that fill these bytes of the file into `buffer` at `at`. Returns whether all are sound. */
  readLeaves(position: number, length: number, buffer: ByteBuffer, at: number): boolean {
    const end = at + length
    readFrom(this.source, buffer.bytes, at, length, position)
    return buffer.view.getInt32(end - CHECKSUM_BYTES, true) === checksumOf(buffer, at, end, this.entry.id, position)
  }

  readLeaf(index: LeafIndex, leaf: number, buffer: ByteBuffer, at: number): void {
    if (this.readLeaves(index.offsets[leaf], index.lengthOf(leaf), buffer, at)) return
    throw corruption(this.source.path, `the checksum of leaf ${leaf} does not match`)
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
