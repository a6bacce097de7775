import type { ClassEntry } from '../classes.js'
import { makeDurableFolder } from '../disk.js'
import { emptyStore, noSuchStore, readManifest, type Stored, storeExists, writeManifest } from '../manifest.js'
import { Pool } from '../pool.js'
import { checkInShard } from '../read/lookup.js'
import { keyEndAt, ROW_HEADER, rowEndAt } from '../row-log.js'
import { APPEND } from '../rows.js'
import type { Cache } from '../table/cache.js'
import type { Versions } from '../versions.js'
import type { Contents, Schema } from '../view.js'
import type { WriteBatch } from '../write-batch.js'
import type { ClassRegistry } from './class-registry.js'
import { type ClearOptions, deleteKeys } from './clear.js'
import { CommitQueue } from './commit-queue.js'
import { Committer } from './committer.js'
import { Compactor } from './compactor.js'
import type { Draft } from './draft.js'
import { Flusher } from './flusher.js'
import type { Health } from './health.js'
import { Lock, pastGate } from './lock.js'
import type { Edit, Publisher } from './publisher.js'
import { openPublisher, recoverFiles } from './recovery.js'

export interface WriterOptions {
  createIfMissing: boolean
  errorIfExists: boolean
  writeBufferSize: number
  /** Gives a new store its schema. It is called before anything is made, so it may refuse. */
  newSchema: () => Schema
}

/** Flushes and compactions give way to the application. Only Linux keeps a priority for each thread. */
const BACKGROUND_NICENESS = process.platform === 'linux' ? 5 : 0

/** The write side of an open store. Only it needs LevelDB, so readers never load it. */
export class Writer {
  readonly versions: Versions
  readonly classes: ClassRegistry
  readonly publisher: Publisher
  readonly compactor: Compactor
  readonly committer: Committer
  readonly health: Health
  private readonly lock: Lock
  private readonly background: Pool
  private readonly queue: CommitQueue
  private refusal: Error | undefined = undefined

  private constructor(lock: Lock, publisher: Publisher, options: WriterOptions, threads: number) {
    this.lock = lock
    this.publisher = publisher
    this.versions = publisher.versions
    this.classes = publisher.classes
    this.health = publisher.health
    this.background = new Pool(threads, BACKGROUND_NICENESS)
    this.compactor = new Compactor(publisher, this.background)
    const flusher = new Flusher(publisher, this.background, options.writeBufferSize)
    this.committer = new Committer(publisher, flusher, this.compactor)
    this.queue = new CommitQueue(this.classes, (group) => this.committer.commit(group))
  }

  /** Locks the store, making it if need be, and recovers it from any crash. */
  static async open(folder: string, options: WriterOptions, cache: Cache, pool: Pool): Promise<Writer> {
    const found = readManifest(folder)
    if (found && options.errorIfExists) throw storeExists(folder)
    if (!found && !options.createIfMissing) throw noSuchStore(folder)
    const schema = found?.schema ?? options.newSchema()
    if (!found) await makeDurableFolder(folder)
    return pastGate(folder, async () => {
      const lock = await Lock.acquire(folder)
      let publisher: Publisher | undefined
      try {
        const stored = readManifest(folder) ?? (await create(folder, schema))
        publisher = openPublisher(folder, stored, cache)
        await recoverFiles(publisher, stored, pool)
        return new Writer(lock, publisher, options, pool.threads)
      } catch (error) {
        publisher?.versions.close()
        await lock.release()
        throw error
      }
    })
  }

  /** Resolves when the batch is in the journal, and visible. The batch is copied before this returns. */
  write(batch: WriteBatch, sync: boolean): Promise<void> {
    this.checkWritable()
    const { shard } = this.versions.current.schema
    if (shard !== undefined) {
      const { view, length } = batch.rows
      for (let row = 0; row < length; row = rowEndAt(view, row)) {
        checkInShard(shard, view, row + ROW_HEADER, keyEndAt(view, row))
      }
    }
    return this.queue.write(batch, sync)
  }

  /** For work that changes which keys the store takes. Earlier writes are flushed first, and later ones refused. */
  async withoutWrites<T>(refusal: Error, work: () => Promise<T>): Promise<T> {
    this.refusal = refusal
    try {
      await this.flush()
      return await work()
    } finally {
      this.refusal = undefined
    }
  }

  /** Moves all earlier writes into tables. */
  flush(): Promise<void> {
    return this.afterFlush(async () => {})
  }

  /** Publishes a change in its turn among the writes, once the earlier ones, and the files of `draft`, are on disk. */
  async amend(edit: Edit, draft?: Draft): Promise<void> {
    if (draft) await draft.sync()
    await this.afterFlush(() => this.publisher.publish(edit))
  }

  /** Deletes the keys of a range, after all earlier writes and before all later ones. */
  clear(options: ClearOptions): Promise<void> {
    this.checkWritable()
    const { range: { from, to } = {}, limit, snapshot } = options
    const isEverything = !from && !to && limit === Infinity && !snapshot
    snapshot?.view.hold()
    return this.queue.inTurn(async () => {
      if (isEverything && this.versions.current.runs.length > 0) return this.flushThen(() => this.compactor.dropAll())
      const moment = snapshot ?? this.versions.now()
      if (!snapshot) moment.view.hold()
      await deleteKeys(this.committer, moment, options).finally(() => moment.view.release())
    })
  }

  async removeClass(name: string): Promise<void> {
    this.health.check()
    const entry = this.classes.forget(name)
    await this.amend((contents) => withoutClasses(contents, [entry]))
  }

  /** Makes openers in this process wait for the lock, where they would be refused. */
  beginClosing(): void {
    this.lock.beginClosing()
  }

  /** Flushes and unlocks. It throws any failure that no caller has seen, but only after letting go of everything. */
  async close(): Promise<void> {
    try {
      await this.queue.inTurn(() => this.committer.close())
      await this.compactor.limitRuns()
    } finally {
      await this.compactor.pause()
      this.versions.close()
      await Promise.all([this.lock.release(), this.background.close()])
    }
    this.health.checkUnreported()
  }

  private checkWritable(): void {
    this.health.check()
    if (this.refusal !== undefined) throw this.refusal
  }

  /** Runs a step when all earlier writes are in tables. Later ones wait for it. */
  afterFlush<T>(step: () => Promise<T>): Promise<T> {
    return this.queue.inTurn(() => this.flushThen(step))
  }

  private async flushThen<T>(step: () => Promise<T>): Promise<T> {
    await this.committer.flush()
    this.health.check()
    return step().catch((error: unknown) => {
      this.health.check()
      throw error
    })
  }
}

/** The edit that removes classes, and the attachments that are left without an owner. */
export function withoutClasses(
  contents: Contents,
  removed: readonly ClassEntry[],
): Pick<Contents, 'classes' | 'attachments'> {
  const classes = contents.classes.minus(removed)
  const attachments = contents.attachments.filter(
    ({ entry: { owners } }) => owners.length === 0 || owners.some((id) => classes.all.shows(APPEND + id)),
  )
  return { classes, attachments }
}

async function create(folder: string, schema: Schema): Promise<Stored> {
  const stored = emptyStore(schema)
  await writeManifest(folder, stored)
  return stored
}
