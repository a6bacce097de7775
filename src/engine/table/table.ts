import { isSharedArrayBuffer } from 'node:util/types'
import { crc32 } from 'node:zlib'
import { TableFooter } from '#proto/manifest'
import { type BankShape, FilterBank } from '../../bloom/filter-bank.js'
import { ByteBuffer } from '../../codec/bytes.js'
import { Column } from '../../codec/column.js'
import { corruption, hasCode } from '../../errors.js'
import { fitCounted } from '../../models/counted.js'
import type { Directory } from '../../models/directory.js'
import { decodeModel, type Model } from '../../models/snapshot.js'
import { disk, removeGarbage } from '../disk.js'
import { pathOf } from '../layout.js'
import { closeFile, Counted, type ImmutableFile, openListed, readFrom } from '../shared-file.js'
import type { Cache } from './cache.js'
import { UNION_LANE } from './filter-builder.js'
import { CHECKSUM_BYTES, checksumOf } from './leaf-format.js'
import { LeafIndex } from './leaf-index.js'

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
}

/** An open table as it is sent to a worker. The sender keeps it open. */
export interface TableHandle {
  folder: string
  entry: TableEntry
  file: ImmutableFile
  /** The filter's bits, if they are in shared memory. */
  filter?: ArrayBufferLike
}

/** A loaded index takes about a fortieth of a table of short rows, and less of one with long rows. */
const INDEX_BYTES_PER_ROW = 0.35
const INDEX_SHARE = 1 / 100

/** An immutable file of sorted rows. Each part is read, and checked, when it is first needed. */
export class Table extends Counted {
  readonly file: ImmutableFile
  /** Set once no manifest names the file, so that the last holder removes it. */
  obsolete = false
  readonly entry: TableEntry
  readonly folder: string
  /** About what the index takes when it is loaded. */
  readonly indexBytes: number
  /** How many lookups in a row have found their key here. */
  hitStreak = 0
  loadedFilter: FilterBank | undefined = undefined
  private readonly cache: Cache
  private reserved: number
  private loadedFooter: TableFooter | undefined = undefined
  private loadedIndex: LeafIndex | undefined = undefined
  private loadedModel: Model | undefined = undefined
  private directory: Directory | undefined = undefined
  private lanes: Map<number, number> | undefined = undefined

  constructor({ folder, entry, file, filter }: TableHandle, cache: Cache) {
    super()
    this.file = file
    this.folder = folder
    this.entry = entry
    this.cache = cache
    this.reserved = this.indexBytes = Math.ceil(Math.max(entry.rows * INDEX_BYTES_PER_ROW, entry.bytes * INDEX_SHARE))
    cache.reserve(this.reserved)
    if (filter) this.loadedFilter = new FilterBank(this.filterShape, filter)
  }

  static open(folder: string, entry: TableEntry, cache: Cache): Table {
    return new Table({ folder, entry, file: openListed(pathOf(folder, entry.file, 'table')) }, cache)
  }

  get handle(): TableHandle {
    const bits = this.loadedFilter?.bits.buffer
    const filter = isSharedArrayBuffer(bits) ? bits : undefined
    return { folder: this.folder, entry: this.entry, file: this.file, filter }
  }

  get modelPath(): string {
    return pathOf(this.folder, this.entry.file, 'model')
  }

  get footer(): TableFooter {
    return (this.loadedFooter ??= this.readFooter())
  }

  get index(): LeafIndex {
    return (this.loadedIndex ??= this.readIndex())
  }

  /** The model in use. Its cost is NaN if its snapshot was lost, and it had to be fitted again. */
  get model(): Model {
    return (this.loadedModel ??= this.readModel() ?? this.refitModel())
  }

  /** Any monotone root gives the same answers, so it can be changed between two lookups. */
  set model(model: Model) {
    this.loadedModel = model
    this.directory = undefined
  }

  get filterBytes(): number {
    return FilterBank.byteLength({ blocks: this.footer.filterBlocks })
  }

  /** Undefined if the filter does not fit in memory: lookups then go straight to the rows. */
  get filter(): FilterBank | undefined {
    return this.loadedFilter ?? (this.cache.hasRoomFor(this.filterBytes) ? this.loadFilter(ArrayBuffer) : undefined)
  }

  /** Loads the filter where the workers that are sent this table's `handle` can use it too. */
  shareFilter(): void {
    if (!this.handle.filter) this.loadFilter(SharedArrayBuffer)
  }

  /** For the cache. Whoever has the index in hand may go on using it. */
  unloadIndex(): void {
    this.loadedIndex = this.directory = this.loadedModel = undefined
  }

  /** The filter lane of a class, or -1 if the table has no row of it. */
  laneOf(classId: number): number {
    const { classIds } = this.footer
    if (classIds.length === 1) return classIds[0] === classId ? UNION_LANE : -1
    this.lanes ??= new Map(classIds.map((id, place) => [id, place + 1]))
    return this.lanes.get(classId) ?? -1
  }

  /** The leaf in which the key's rows begin if it has any, or -1 if it is below the table. */
  leafOf(key: DataView, start: number, end: number): number {
    const { fences } = this.index
    return fences.find((this.directory ??= fences.directory(this.model.root)), key, start, end)
  }

  /** Reads leaves `from` to `to` into `buffer` at `at`. Returns whether all are sound. */
  readLeaves(from: number, to: number, buffer: ByteBuffer, at: number): boolean {
    const { offsets } = this.index
    return this.readChecked(offsets[from], offsets[to] - offsets[from], buffer, at)
  }

  /** The same for whichever leaves fill these bytes of the file. */
  readChecked(position: number, length: number, buffer: ByteBuffer, at: number): boolean {
    const end = at + length
    readFrom(this.file, buffer.bytes, at, length, position)
    return buffer.view.getInt32(end - CHECKSUM_BYTES, true) === checksumOf(buffer, at, end, this.entry.id, position)
  }

  readLeaf(leaf: number, buffer: ByteBuffer, at: number): void {
    if (this.readLeaves(leaf, leaf + 1, buffer, at)) return
    throw corruption(this.file.path, `the checksum of leaf ${leaf} does not match`)
  }

  /** The stored snapshot, or undefined if it is lost or damaged. */
  readModel(): Model | undefined {
    const bytes = 'fd' in this.file ? disk.readFile(this.modelPath) : undefined
    try {
      return bytes && decodeModel(bytes, this.entry.checksum, this.modelPath)
    } catch (error) {
      if (hasCode(error, 'LEVEL_CORRUPTION')) return undefined
      throw error
    }
  }

  readFilter(Memory: new (bytes: number) => ArrayBufferLike = ArrayBuffer): FilterBank {
    const { filterShape, footer } = this
    const filter = new FilterBank(filterShape, FilterBank.allocate(filterShape, Memory))
    this.readSection('filter', filter.bits, footer.leafBytes, footer.filterChecksum)
    return filter
  }

  protected dispose(): void {
    closeFile(this.file)
    this.cache.reserve(-this.reserved)
    this.cache.dropIndex(this)
    if (this.obsolete) [this.file.path, this.modelPath].forEach(removeGarbage)
  }

  private get filterShape(): BankShape {
    const { filterBlocks, filterProbes, filterGroupWidth } = this.footer
    return { blocks: filterBlocks, probes: filterProbes, groupWidth: filterGroupWidth }
  }

  private loadFilter(Memory: new (bytes: number) => ArrayBufferLike): FilterBank {
    const filter = this.readFilter(Memory)
    if (!this.loadedFilter) {
      this.reserved += this.filterBytes
      this.cache.reserve(this.filterBytes)
    }
    return (this.loadedFilter = filter)
  }

  private refitModel(): Model {
    const root = fitCounted(this.index.fences.features)
    return { root, provenance: { kind: 'counted', seed: 0, device: '', cost: NaN } }
  }

  private readFooter(): TableFooter {
    const { bytes, footerBytes, checksum } = this.entry
    const stored = Buffer.allocUnsafe(footerBytes)
    this.readSection('footer', stored, bytes - footerBytes, checksum)
    return TableFooter.decode(stored)
  }

  private readIndex(): LeafIndex {
    const { entry, footer } = this
    const position = footer.leafBytes + this.filterBytes
    const length = entry.bytes - entry.footerBytes - position
    const stored = new ByteBuffer(length)
    // One double in this field would slow every buffer of the thread.
    stored.length = length | 0
    this.readSection('index', stored.contents(), position, footer.indexChecksum)
    const ends = Column.of([entry.firstKey, entry.lastKey])
    this.cache.admitIndex(this)
    return new LeafIndex(stored, footer.leaves, ends.shared(0, ends, 1))
  }

  private readSection(name: string, into: Uint8Array, position: number, checksum: number): void {
    readFrom(this.file, into, 0, into.length, position)
    if (crc32(into) !== checksum) throw corruption(this.file.path, `the checksum of its ${name} does not match`)
  }
}
