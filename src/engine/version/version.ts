import { ByteBuffer } from '../../codec/bytes.js'
import { MemoryBudget } from '../../runtime/memory-budget.js'
import { RefCounted } from '../../runtime/ref-counted.js'
import { Memtable } from '../memtable/memtable.js'
import { type ClassEntry, ClassList } from '../rows/classes.js'
import type { MergeOperator } from '../rows/merge-operator.js'
import { Cache } from '../table/cache.js'
import { Run, type RunRecord } from '../table/run.js'
import { Table, type TableHandle } from '../table/table.js'
import { Attachment, type AttachmentHandle } from './attachment.js'
import { layerOf, operatorOf, type Schema } from './layer.js'

export interface Contents {
  schema: Schema
  classes: ClassList
  /** Oldest first, as are the memtables, which are all newer than the runs. */
  runs: readonly Run[]
  memtables: readonly Memtable[]
  attachments: readonly Attachment[]
  flushedSequence: number
}

/** Rows of a version as they are sent to a worker. The sender holds the version until the work is done. */
export interface VersionHandle {
  schema: Schema
  layerModule: string | undefined
  classes: readonly ClassEntry[]
  runs: RunRecord<TableHandle>[]
  attachments: AttachmentHandle[]
  logs: { memory: ArrayBufferLike; length: number }[]
}

/** The horizon of a read that sees all there is. */
export const LATEST = 2 ** 31 - 1

/** Everything that a read can see. Only the last memtable changes, and only by growing. */
export class Version extends RefCounted implements Contents {
  readonly schema: Schema
  readonly classes: ClassList
  readonly runs: readonly Run[]
  readonly memtables: readonly Memtable[]
  readonly attachments: readonly Attachment[]
  readonly flushedSequence: number
  readonly operator: MergeOperator
  private readonly keyspaces: Version[] = []
  readonly cache: Cache

  constructor(contents: Partial<Contents> & Pick<Contents, 'schema' | 'classes'>, cache = new Cache()) {
    super()
    this.schema = contents.schema
    this.classes = contents.classes
    this.runs = contents.runs ?? []
    this.memtables = contents.memtables ?? []
    this.attachments = contents.attachments ?? []
    this.flushedSequence = contents.flushedSequence ?? 0
    this.operator = operatorOf(this.schema)
    this.cache = cache
    cache.expectRuns(this.runs.length)
    for (const part of this.parts()) part.hold()
  }

  /** Opens a handle on the thread that was sent it. The result is dropped, never released: its files are borrowed. */
  static async borrow(handle: VersionHandle, memory = 0): Promise<Version> {
    const { schema, layerModule, classes, runs, attachments, logs } = handle
    if (layerModule !== undefined && !layerOf(schema)) await import(layerModule)
    const cache = new Cache(new MemoryBudget(memory))
    const contents = {
      schema,
      classes: new ClassList(classes),
      runs: runs.map((run) => Run.from(run, (table) => new Table(table, cache))),
      attachments: attachments.map(({ folder, entry, file }) => new Attachment(folder, entry, file)),
      memtables: logs.map(({ memory, length }) => new Memtable(Object.assign(new ByteBuffer(memory), { length }))),
    }
    return new Version(contents, cache).hold()
  }

  get contents(): Contents {
    const { schema, classes, runs, memtables, attachments, flushedSequence } = this
    return { schema, classes, runs, memtables, attachments, flushedSequence }
  }

  get tables(): Table[] {
    return this.runs.flatMap((run) => run.tables)
  }

  /** The runs of each keyspace that has any. */
  get runsByKeyspace(): Run[][] {
    const numbers = new Set(this.runs.map((run) => run.keyspace))
    return Array.from(numbers, (number) => this.runs.filter((run) => run.keyspace === number))
  }

  /** The rows of one keyspace, for as long as this version is held. */
  keyspace(number: number): Version {
    if (number === 0 && this.runs.every((run) => run.keyspace === 0)) return this
    const runs = (): Run[] => this.runs.filter((run) => run.keyspace === number)
    const memtables = number === 0 ? this.memtables : []
    return (this.keyspaces[number] ??= new Version(
      { schema: this.schema, classes: this.classes, runs: runs(), memtables },
      this.cache,
    ).hold())
  }

  /** How long the last memtable's log is now. Reading up to there gives a snapshot. */
  get horizon(): number {
    return this.memtables.at(-1)?.log.length ?? 0
  }

  /** A handle to some of the runs, and to logs of rows that are newer than those. */
  handle(runs = this.runs, logs: ByteBuffer[] = []): VersionHandle {
    return {
      schema: this.schema,
      layerModule: layerOf(this.schema)?.module,
      classes: this.classes.entries,
      runs: runs.map((run) => run.record((table) => table.handle)),
      attachments: this.attachments.map(({ handle }) => handle),
      logs: logs.map(({ view, length }) => ({ memory: view.buffer, length })),
    }
  }

  protected dispose(): void {
    for (const part of this.parts()) part.release()
    this.keyspaces.forEach((rows) => rows.release())
  }

  private parts(): RefCounted[] {
    return [...this.tables, ...this.memtables, ...this.attachments]
  }
}
