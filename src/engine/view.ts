import type { Attachment } from './attachment.js'
import { type ClassEntry, ClassList } from './classes.js'
import type { KeyRange } from './key-range.js'
import type { Memtable } from './memtable.js'
import { Counted } from './shared-file.js'
import { Cache } from './table/cache.js'
import { Run } from './table/run.js'
import { Table, type TableHandle } from './table/table.js'

/** What a layer says its store is. `proto/manifest.proto` explains the fields. */
export interface Schema {
  layer: string
  settings: Uint8Array
  summed: boolean
  shard?: KeyRange
}

export const PLAIN_SCHEMA: Schema = { layer: '', settings: new Uint8Array(), summed: false }

export interface Contents {
  schema: Schema
  classes: ClassList
  /** Oldest first, as are the memtables, which are all newer than the runs. */
  runs: readonly Run[]
  memtables: readonly Memtable[]
  attachments: readonly Attachment[]
  flushedSequence: number
}

/** The tables of a view as they are sent to a worker. The sender holds the view until the work is done. */
export interface ViewHandle {
  schema: Schema
  classes: readonly ClassEntry[]
  runs: TableHandle[][]
}

/** Everything that a read can see. Only the last memtable changes, and only by growing. */
export class View extends Counted implements Contents {
  readonly schema: Schema
  readonly classes: ClassList
  readonly runs: readonly Run[]
  readonly memtables: readonly Memtable[]
  readonly attachments: readonly Attachment[]
  readonly flushedSequence: number
  readonly cache: Cache

  constructor(contents: Contents, cache: Cache) {
    super()
    this.schema = contents.schema
    this.classes = contents.classes
    this.runs = contents.runs
    this.memtables = contents.memtables
    this.attachments = contents.attachments
    this.flushedSequence = contents.flushedSequence
    this.cache = cache
    cache.expectRuns(this.runs.length)
    for (const part of this.parts()) part.hold()
  }

  /** Opens a handle on the thread that was sent it. The result is dropped, never released: its files are borrowed. */
  static borrow({ schema, classes, runs }: ViewHandle, memory: number): View {
    const cache = new Cache(memory)
    return new View(
      {
        schema,
        classes: new ClassList(classes),
        runs: runs.map((tables) => new Run(tables.map((table) => new Table(table, cache)))),
        memtables: [],
        attachments: [],
        flushedSequence: 0,
      },
      cache,
    )
  }

  get contents(): Contents {
    const { schema, classes, runs, memtables, attachments, flushedSequence } = this
    return { schema, classes, runs, memtables, attachments, flushedSequence }
  }

  get tables(): Table[] {
    return this.runs.flatMap((run) => run.tables)
  }

  /** How long the last memtable's log is now. Reading up to there gives a snapshot. */
  get horizon(): number {
    return this.memtables.at(-1)?.log.length ?? 0
  }

  /** A handle to the tables that overlap `range`. Workers never see memtables, so flush first. */
  handle(range: KeyRange = {}, runs = this.runs): ViewHandle {
    const tables = runs.map((run) => run.tablesIn(range).map((table) => table.handle))
    const { schema, classes } = this
    return { schema, classes: classes.entries, runs: tables.filter((run) => run.length > 0) }
  }

  protected dispose(): void {
    for (const part of this.parts()) part.release()
  }

  private parts(): Counted[] {
    return [...this.tables, ...this.memtables, ...this.attachments]
  }
}

/** The horizon of a read that sees all there is. */
export const LATEST = 2 ** 31 - 1

/** A view as of one moment. */
export interface Moment {
  readonly view: View
  readonly horizon: number
}
