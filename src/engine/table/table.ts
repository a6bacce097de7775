import { isSharedArrayBuffer } from 'node:util/types'
import type { TableFooter } from '#proto/manifest'
import { hasCode } from '../../errors.js'
import { countFences } from '../../models/counted.js'
import { COUNTED } from '../../models/fit.js'
import { decodeModel, type Model } from '../../models/snapshot.js'
import { RefCounted } from '../../runtime/ref-counted.js'
import { disk, removeGarbage } from '../fs/disk.js'
import { pathOf } from '../fs/file-names.js'
import { closeFile, type ImmutableFile, openListed } from '../fs/immutable-file.js'
import { type KeyRange, spanning } from '../rows/key-range.js'
import { Cache } from './cache.js'
import { Fences } from './fences.js'
import type { LeafIndex } from './leaf-index.js'
import { expandedBytes, type TableEntry, TableFile } from './table-file.js'
import { TableFilter } from './table-filter.js'

/** An open table as it is sent to a worker. The sender keeps it open. */
export interface TableHandle {
  folder: string
  entry: TableEntry
  source: ImmutableFile
  /** The filter's bits, if they are in shared memory. */
  filter?: ArrayBufferLike
}

/** A loaded index takes about a fortieth of a table of short rows, and less of one with long rows. */
const INDEX_BYTES_PER_ROW = 0.35
const INDEX_SHARE = 1 / 100
const SLOW_TO_FREE_BYTES = 4 << 20

/** An open table, with whichever of its index, model and filter have been needed and the cache allows. */
export class Table extends RefCounted {
  readonly entry: TableEntry
  readonly file: TableFile
  readonly indexBytes: number
  /** Set once no manifest names the file, so that the last holder removes it. */
  obsolete = false
  loadedFilter: TableFilter | undefined = undefined
  private readonly folder: string
  private readonly cache: Cache
  private loadedIndex: LeafIndex | undefined = undefined
  private loadedModel: Model | undefined = undefined
  private placedFences: Fences | undefined = undefined

  constructor({ folder, entry, source, filter }: TableHandle, cache = new Cache()) {
    super()
    this.entry = entry
    this.file = new TableFile(entry, source)
    this.indexBytes = Math.ceil(Math.max(entry.rows * INDEX_BYTES_PER_ROW, expandedBytes(entry) * INDEX_SHARE))
    this.folder = folder
    this.cache = cache
    cache.add(this)
    if (filter) this.loadedFilter = new TableFilter(this.footer, filter)
  }

  static open(folder: string, entry: TableEntry, cache?: Cache): Table {
    return new Table({ folder, entry, source: openListed(pathOf(folder, entry.file, 'table')) }, cache)
  }

  get handle(): TableHandle {
    const bits = this.loadedFilter?.bits.buffer
    const filter = isSharedArrayBuffer(bits) ? bits : undefined
    return { folder: this.folder, entry: this.entry, source: this.file.source, filter }
  }

  /** From its first key to its last. */
  get span(): KeyRange {
    return spanning(this.entry.firstKey, this.entry.lastKey)
  }

  get path(): string {
    return this.file.source.path
  }

  get modelPath(): string {
    return pathOf(this.folder, this.entry.file, 'model')
  }

  get footer(): TableFooter {
    return this.file.footer
  }

  get index(): LeafIndex {
    return this.loadedIndex ?? this.loadIndex()
  }

  /** The model in use. Its cost is NaN if its file was lost or is of format 1, and it had to be fitted again. */
  get model(): Model {
    return (this.loadedModel ??= this.readModel() ?? this.refitModel())
  }

  /** Any monotone root gives the same answers, so it can be changed between two lookups. */
  set model(model: Model) {
    this.loadedModel = model
    this.placedFences = undefined
  }

  /** Undefined if the filter does not fit in memory: lookups then go straight to the rows. */
  get filter(): TableFilter | undefined {
    return this.loadedFilter ?? (this.cache.hasRoomForFilter(this.file.filterBytes) ? this.loadFilter() : undefined)
  }

  /** Loads the filter where the workers that are sent this table's `handle` can use it too. */
  shareFilter(): void {
    if (!this.handle.filter) this.loadFilter(SharedArrayBuffer)
  }

  /** For the cache. Whoever has the index in hand may go on using it. */
  unloadIndex(): void {
    this.loadedIndex = this.placedFences = this.loadedModel = undefined
  }

  get fences(): Fences {
    return this.placedFences ?? this.placeFences()
  }

  /** The leaf in which the key's rows begin if it has any, or -1 if it is below the table. */
  leafOf(key: DataView, start: number, end: number): number {
    const { fences } = this
    return fences.find(fences.root.placeOf(key, start, end), key, start, end)
  }

  /** The stored model, or undefined if it is lost, damaged or of format 1. */
  readModel(): Model | undefined {
    const bytes = 'fd' in this.file.source ? disk.readFile(this.modelPath) : undefined
    try {
      return bytes && decodeModel(bytes, this.entry.checksum, this.modelPath)
    } catch (error) {
      if (hasCode(error, 'LEVEL_CORRUPTION')) return undefined
      throw error
    }
  }

  protected dispose(): void {
    const { source } = this.file
    const isSlowToFree = this.obsolete && this.entry.bytes >= SLOW_TO_FREE_BYTES && 'fd' in source
    this.cache.remove(this)
    if (!isSlowToFree) closeFile(source)
    if (this.obsolete) removeTableFiles(this.folder, this.entry.file)
    if (isSlowToFree) disk.closeInBackground(source)
  }

  private loadIndex(): LeafIndex {
    const index = (this.loadedIndex = this.file.readIndex())
    this.cache.admitIndex(this)
    return index
  }

  private loadFilter(Memory?: SharedArrayBufferConstructor): TableFilter {
    const filter = (this.loadedFilter = this.file.readFilter(Memory))
    this.cache.admitFilter(this, this.file.filterBytes)
    return filter
  }

  private placeFences(): Fences {
    return (this.placedFences = new Fences(this.index, this.model.root))
  }

  private refitModel(): Model {
    return { root: countFences(this.index.fences).root, provenance: { ...COUNTED, cost: NaN } }
  }
}

export function removeTableFiles(folder: string, number: number): void {
  removeGarbage(pathOf(folder, number, 'table'))
  removeGarbage(pathOf(folder, number, 'model'))
}
