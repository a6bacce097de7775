import { setImmediate } from 'node:timers/promises'
import type { ByteBuffer } from '../../codec/bytes.js'
import type { Column } from '../../codec/column.js'
import type { ClassList, Selection } from '../rows/classes.js'
import { cut, type KeyRange } from '../rows/key-range.js'
import { Cache } from '../table/cache.js'
import { splitKeys } from '../table/run.js'
import type { Attachment } from '../version/attachment.js'
import type { Schema } from '../version/layer.js'
import { LATEST, Version, type VersionHandle } from '../version/version.js'
import { Lookup, type LookupScope, WHOLE } from './lookup.js'
import { isInMemtables, lookupMany, probeMany, type Visitor } from './lookup-many.js'
import type { Parts } from './parts.js'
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

/** The bytes that a thread needs to keep each part of a snapshot's tables in memory. */
export interface Footprint {
  filters: number
  indexes: number
  leaves: number
}

/** The store as of one moment, and every way to read it. Whoever keeps one across an `await` holds it. */
export class Snapshot {
  readonly schema: Schema
  readonly classes: ClassList
  readonly attachments: readonly Attachment[]
  private readonly lookup: Lookup
  private readonly scope: LookupScope

  constructor(
    private readonly version: Version,
    horizon: number,
    lookup = new Lookup(),
  ) {
    this.schema = version.schema
    this.classes = version.classes
    this.attachments = version.attachments
    this.lookup = lookup
    this.scope = { version, horizon, selection: version.classes.all, keepBytes: WHOLE, sources: undefined }
  }

  hold(): this {
    this.version.hold()
    return this
  }

  release(): void {
    this.version.release()
  }

  /**
   * A key's parts, which are valid until the next lookup in any snapshot from `Store.latest` or `now`, or in this one. With `keepBytes`, a huge value is abridged, and only
   * its first so many bytes are sure to be there.
   */
  find(key: ByteBuffer, selection = this.classes.all, keepBytes = WHOLE): Parts | undefined {
    return this.lookup.find(this.scopeOf(selection, keepBytes), key)
  }

  /** The same for every key of a column, in no promised order. `visit` must not look anything up. */
  findMany(keys: Column, selection: Selection, keepBytes: number, visit: Visitor): void {
    lookupMany(this.lookup, this.scopeOf(selection, keepBytes), keys, visit)
  }

  /**
   * Asks the filters alone which of the classes with a 1 in `wanted`, by id, may hold each key. It writes to `out` the
   * id of the only one, or `NO_CLASS`, or `ANY_CLASS` where only the rows can tell.
   */
  probeClasses(keys: Column, wanted: Uint8Array, out: Int32Array): void {
    probeMany(this.lookup, this.version, keys, wanted, out)
  }

  /** False only if a `find` would find nothing. No row is read. */
  mayHold(key: ByteBuffer, classId: number): boolean {
    const [probe] = this.lookup.probes
    probe.begin(key.view, 0, key.length)
    probe.findTables(this.version.runs)
    return isInMemtables(this.version, probe) || probe.passingRun(classId) >= 0
  }

  scan(options?: ScanOptions): Scan {
    return new Scan(this.version, this.scope.horizon, options)
  }

  /** A page of an attachment, decoded once for as long as the cache keeps it. */
  page<Page extends { bytes: number }>(attachment: Attachment, number: number, decode: (page: Buffer) => Page): Page {
    return this.version.cache.page(attachment, number, () => decode(attachment.readPage(number)))
  }

  /** Consecutive ranges that cover the tables' keys, each with about this many rows. */
  divide(rowsEach: number): KeyRange[] {
    const { runs } = this.version
    if (runs.length === 0) return []
    const rows = runs.reduce((sum, run) => sum + run.rows, 0)
    const largest = runs.reduce((best, run) => (run.rows > best.rows ? run : best))
    return cut({}, splitKeys(largest.tables, Math.ceil(rows / rowsEach)))
  }

  /** About how many bytes of tables the keys of a range take. */
  bytesIn(range: KeyRange): number {
    return this.version.runs.reduce((sum, run) => sum + run.bytesIn(range), 0)
  }

  get unflushedBytes(): number {
    return this.version.memtables.reduce((sum, { log }) => sum + log.length, 0)
  }

  get tables(): TableSummary[] {
    return this.version.runs.flatMap(({ tables }, run) =>
      tables.map(({ footer: { classIds, classRows, note } }) => ({ run, classIds, classRows, note })),
    )
  }

  get footprint(): Footprint {
    const { tables } = this.version
    return {
      filters: tables.reduce((sum, { file }) => sum + file.filterBytes, 0),
      indexes: Cache.budgetToIndex(tables),
      leaves: tables.reduce((sum, { footer }) => sum + footer.leafBytes, 0),
    }
  }

  /** Loads all filters into shared memory, so that the workers which are sent a `handle` need no copies. */
  async shareFilters(): Promise<void> {
    for (const table of this.version.tables) {
      await setImmediate()
      table.shareFilter()
    }
  }

  /** For `borrowSnapshot`. It leaves out what is not flushed, and attachments. */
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
