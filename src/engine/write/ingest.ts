import { type Job, throwIfStopped } from '../../runtime/job.js'
import type { FileSpace } from '../fs/file-names.js'
import type { ClassEntry } from '../rows/classes.js'
import { byKey, Run } from '../table/run.js'
import type { Table } from '../table/table.js'
import type { TableEntry } from '../table/table-file.js'
import type { Attachment, AttachmentWriter } from '../version/attachment.js'
import type { Draft } from '../version/draft.js'
import type { Schema } from '../version/layer.js'
import { type Publisher, withoutClasses } from '../version/publisher.js'

/** Tables of one age on their way into the store. */
export interface IngestRun {
  /** Takes charge of what `writeTables` wrote. Calls may come in any order, but no two tables may overlap. */
  add(entries: TableEntry[]): void
}

/**
 * A transaction that adds tables and attachments to a store, past its journal. Nothing of it is seen until its work
 * resolves, and then all is. If the work throws, its files are removed and its class ids given back.
 */
export class Ingest {
  /** Where the work, on any thread, writes tables and scratch files. */
  readonly space: FileSpace
  /** The store's schema. The work may replace it. */
  schema: Schema
  private readonly runs: Table[][] = []
  private readonly attachments: Attachment[] = []
  private readonly classes: ClassEntry[] = []
  private readonly replaced: ClassEntry[] = []
  private keepsAttachments = true
  private nextClass = 0

  private constructor(
    private readonly publisher: Publisher,
    private readonly draft: Draft,
  ) {
    this.space = draft.space
    this.schema = publisher.versions.current.schema
  }

  /** Runs one. `inTurn` is to run the publishing when all earlier writes are in tables. Ingests must not overlap. */
  static run<T>(
    publisher: Publisher,
    job: Job,
    work: (ingest: Ingest) => Promise<T>,
    inTurn: (publish: () => Promise<void>) => Promise<void>,
  ): Promise<T> {
    return publisher.withDraft(async (draft) => {
      const ingest = new Ingest(publisher, draft)
      let published = false
      try {
        const result = await work(ingest)
        await draft.sync()
        throwIfStopped(job.stop)
        await inTurn(() => ingest.publish())
        published = true
        return result
      } finally {
        publisher.classes.endClaims(published)
      }
    })
  }

  /** The class that a write would find under this name, even if it is not committed yet. */
  findClass(name: string): ClassEntry | undefined {
    return this.publisher.classes.find(name)
  }

  /** A class to write rows for: with `extend` the one of this name, if any, and otherwise a new one in its place. */
  claimClass(name: string, extend: boolean): ClassEntry {
    const existing = this.findClass(name)
    const claimed = this.publisher.classes.claim(name, extend)
    if (existing && existing !== claimed) this.replaced.push(existing)
    this.classes.push(claimed)
    return claimed
  }

  /** A run that is newer than all others. */
  newRun(): IngestRun {
    const tables: Table[] = []
    this.runs.push(tables)
    return { add: (entries) => void tables.push(...this.draft.adopt(entries)) }
  }

  /** Starts an attachment. Add its pages, and then give it to `finishAttachment`. */
  attach(name: string): AttachmentWriter {
    return this.draft.attach(name)
  }

  /** It is removed with the last of its `owners`, which are class ids. With none, it stays. */
  finishAttachment(writer: AttachmentWriter, summary: Uint8Array = new Uint8Array(), owners: number[] = []): void {
    this.attachments.push(this.draft.finishAttachment(writer, summary, owners))
  }

  /** Removes all the attachments that the store had before. */
  dropAttachments(): void {
    this.keepsAttachments = false
  }

  /** For an empty store that is given another's rows as they are. `nextId` is above every id in those rows. */
  takeClasses(entries: readonly ClassEntry[], nextId: number): void {
    for (const entry of entries) this.classes.push(entry)
    this.nextClass = nextId
  }

  private publish(): Promise<void> {
    const runs = this.runs.flatMap((tables) => Run.of(tables.sort(byKey)))
    this.publisher.classes.restore(this.classes, this.nextClass)
    return this.publisher.publish((now) => {
      const kept = withoutClasses(now, this.replaced)
      return {
        schema: this.schema,
        classes: kept.classes.plus(this.classes),
        attachments: [...(this.keepsAttachments ? kept.attachments : []), ...this.attachments],
        runs: [...now.runs, ...runs],
      }
    })
  }
}
