import { setImmediate } from 'node:timers/promises'
import type { ByteBuffer } from '../../codec/bytes.js'
import type { Column } from '../../codec/column.js'
import type { ClassList, Selection } from '../rows/classes.js'
import { cut, type KeyRange } from '../rows/key-range.js'
import { Cache } from '../table/cache.js'
import { extentOf, splitKeys } from '../table/run.js'
import type { Attachment } from '../version/attachment.js'
import { type Layer, layerOf, registerLayer, type Schema } from '../version/layer.js'
import { LATEST, Version, type VersionHandle } from '../version/version.js'
import { Lookup, type LookupScope, WHOLE } from './lookup.js'
import { lookupMany, type Visitor } from './lookup-many.js'
import type { Parts } from './parts.js'
import type { Reader } from './reader.js'
import { Scan, type ScanOptions } from './scan.js'

/** What is known of a table without reading its rows. */
export interface TableSummary {
  /** The place of its run, from 0 for the oldest. */
  run: number
  /** `classIds[i]` has `classRows[i]` rows. */
  classIds: number[]
  classRows: number[]
  /** What its `Annotator` made, if it had one. */
  note: Uint8Array
}

/** The bytes that a thread needs to keep each part of a keyspace's tables in memory. */
export interface Footprint {
  filters: number
  indexes: number
  leaves: number
}

export interface ReadingLayer extends Layer {
  /** Undefined if users see the snapshot's own rows. */
  readerOf(snapshot: Snapshot): Reader | undefined
}

/** Returns `name`, which a schema gives as its `layer`. */
export function defineLayer(name: string, layer: ReadingLayer): string {
  registerLayer(name, layer)
  return name
}

/** The store as of one moment, and every way to read it. Whoever keeps one across an `await` holds it. */
export class Snapshot implements Reader {
  readonly schema: Schema
  readonly classes: ClassList
  readonly attachments: readonly Attachment[]
  private readonly rows: Version
  private readonly scope: LookupScope
  private ownReader: Reader | undefined = undefined

  constructor(
    private readonly version: Version,
    private readonly horizon: number,
    private readonly lookup = new Lookup(),
    keyspace = 0,
  ) {
    this.schema = version.schema
    this.classes = version.classes
    this.attachments = version.attachments
    this.rows = version.keyspace(keyspace)
    this.scope = { version: this.rows, horizon, selection: version.classes.all, keepBytes: WHOLE }
  }

  /** What users see: the layer's reader, if it derives rows, and otherwise these rows as they are. */
  get reader(): Reader {
    return (this.ownReader ??= (layerOf(this.schema) as ReadingLayer | undefined)?.readerOf(this) ?? this)
  }

  /** Whether users see other rows than these. */
  get derivesRows(): boolean {
    return this.reader !== this
  }

  /** The same moment in another keyspace. This one is of keyspace 0 unless it came from here. */
  keyspace(number: number): Snapshot {
    return new Snapshot(this.version, this.horizon, this.lookup, number)
  }

  get isEmpty(): boolean {
    return this.rows.runs.length === 0 && this.rows.memtables.length === 0
  }

  /** The bytes that the store may use, or that this thread was given. */
  get memory(): number {
    return this.version.cache.memory.total
  }

  get holdsAllIndexes(): boolean {
    return this.version.cache.holdsAllIndexes
  }

  hold(): this {
    this.version.hold()
    return this
  }

  release(): void {
    this.version.release()
  }

  /**
   * A key's parts, which are valid until the next lookup in this snapshot, or in any from `Store.latest` or `now`.
   * With `keepBytes`, a huge value is abridged, and only its first so many bytes are sure to be there.
   */
  find(key: ByteBuffer, selection = this.classes.all, keepBytes = WHOLE): Parts | undefined {
    return this.lookup.find(this.scopeOf(selection, keepBytes), key.view, 0, key.length)
  }

  /** The same for every key of a column, in no promised order. `visit` must not look anything up. */
  findMany(keys: Column, selection: Selection, keepBytes: number, visit: Visitor): void {
    lookupMany(this.lookup, this.scopeOf(selection, keepBytes), keys, visit)
  }

  /** Does a step of the indexing that the next lookup would do all at once. Returns whether none is left. */
  prepareLookups(): boolean {
    for (const memtable of this.rows.memtables) if (!memtable.hashSome()) return false
    return true
  }

  scan(options?: ScanOptions): Scan {
    return new Scan(this.rows, this.horizon, options)
  }

  /** A page of an attachment, decoded once for as long as the cache keeps it. */
  page<Page extends { bytes: number }>(attachment: Attachment, number: number, decode: (page: Buffer) => Page): Page {
    return this.version.cache.page(attachment, number, decode)
  }

  /** Consecutive ranges that cover the tables' keys, each with about this many rows. */
  divide(rowsEach: number): KeyRange[] {
    const { runs } = this.rows
    if (runs.length === 0) return []
    const rows = runs.reduce((sum, run) => sum + run.rows, 0)
    const largest = runs.reduce((best, run) => (run.rows > best.rows ? run : best))
    return cut({}, splitKeys(largest.tables, Math.ceil(rows / rowsEach)))
  }

  /** About how many bytes of tables the keys of a range take. */
  bytesIn(range: KeyRange): number {
    return extentOf(this.rows.runs, range).fileBytes
  }

  get unflushedBytes(): number {
    return this.rows.memtables.reduce((sum, { log }) => sum + log.length, 0)
  }

  get tables(): TableSummary[] {
    return this.rows.runs.flatMap(({ tables }, run) =>
      tables.map(({ footer: { classIds, classRows, note } }) => ({ run, classIds, classRows, note })),
    )
  }

  get footprint(): Footprint {
    const { tables } = this.rows
    return {
      filters: tables.reduce((sum, { file }) => sum + file.filterBytes, 0),
      indexes: Cache.budgetToIndex(tables),
      leaves: tables.reduce((sum, { footer, entry }) => sum + footer.leafBytes + entry.savedBytes, 0),
    }
  }

  /** Loads this keyspace's filters into shared memory, so that the workers which are sent a `handle` need no copies. */
  async shareFilters(): Promise<void> {
    for (const table of this.rows.tables) {
      await setImmediate()
      table.shareFilter()
    }
  }

  /** For `borrowSnapshot`. It has every keyspace, and leaves out what is not flushed. */
  get handle(): VersionHandle {
    return this.version.handle()
  }

  private scopeOf(selection: Selection, keepBytes: number): LookupScope {
    this.scope.selection = selection
    this.scope.keepBytes = keepBytes
    return this.scope
  }
}

/** A snapshot in a worker, with `memory` bytes for its own cache. With none, it suits a pass in key order. */
export async function borrowSnapshot(handle: VersionHandle, memory = 0): Promise<Snapshot> {
  return new Snapshot(await Version.borrow(handle, memory), LATEST)
}
