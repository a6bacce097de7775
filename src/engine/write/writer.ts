import type { Job } from '../../runtime/job.js'
import { Pool } from '../../runtime/pool.js'
import { Serial } from '../../runtime/serial.js'
import { Compactor } from '../compaction/compactor.js'
import { Flusher } from '../compaction/flusher.js'
import { makeDurableFolder } from '../fs/disk.js'
import { afterRecovery, Lock } from '../fs/lock.js'
import { Snapshot } from '../read/snapshot.js'
import { openPublisher, recoverFiles } from '../recovery/recovery.js'
import { checkInShard, type KeyRange } from '../rows/key-range.js'
import { keyEndAt, ROW_HEADER, rowEndAt } from '../rows/row-log.js'
import type { WriteBatch } from '../rows/write-batch.js'
import type { Cache } from '../table/cache.js'
import type { Health } from '../version/health.js'
import type { Schema } from '../version/layer.js'
import { emptyStore, noSuchStore, readManifest, type Stored, storeExists, writeManifest } from '../version/manifest.js'
import { type Publisher, withoutClasses } from '../version/publisher.js'
import type { VersionSet } from '../version/version-set.js'
import { type ClearOptions, clearsTables, deleteKeys } from './clear.js'
import { CommitQueue } from './commit-queue.js'
import { Committer } from './committer.js'
import { Ingest } from './ingest.js'

export interface WriterOptions {
  createIfMissing: boolean
  errorIfExists: boolean
  writeBufferSize: number
  compression: boolean
  /** Gives a new store its schema. It is called before anything is made, so it may refuse. */
  newSchema: () => Schema
}

/** Flushes and compactions give way to the application. Only Linux keeps a priority for each thread. */
const BACKGROUND_NICENESS = process.platform === 'linux' ? 5 : 0

/** The write side of an open store. Only it needs LevelDB, so readers never load it. */
export class Writer {
  readonly versions: VersionSet
  private readonly compactor: Compactor
  private readonly committer: Committer
  private readonly health: Health
  private readonly ingests = new Serial()
  private readonly background: Pool
  private readonly queue: CommitQueue
  private refusal: Error | undefined = undefined

  private constructor(
    private readonly lock: Lock,
    private readonly publisher: Publisher,
    options: WriterOptions,
    threads: number,
  ) {
    this.versions = publisher.versions
    this.health = publisher.health
    this.background = new Pool(threads, BACKGROUND_NICENESS)
    this.compactor = new Compactor(publisher, this.background)
    const flusher = new Flusher(publisher, this.background, options.writeBufferSize)
    this.committer = new Committer(
      publisher,
      flusher,
      this.compactor,
      (isUrgent) => void this.queue.flushSoon(isUrgent),
    )
    this.queue = new CommitQueue(publisher.classes, this.committer)
  }

  /** Locks the store, making it if need be, and recovers it from any crash. */
  static async open(folder: string, options: WriterOptions, cache: Cache, pool: Pool): Promise<Writer> {
    const found = readManifest(folder)
    if (found && options.errorIfExists) throw storeExists(folder)
    if (!found && !options.createIfMissing) throw noSuchStore(folder)
    const schema = found?.schema ?? options.newSchema()
    if (!found) await makeDurableFolder(folder)
    return afterRecovery(folder, async () => {
      const lock = await Lock.acquire(folder)
      let publisher: Publisher | undefined
      try {
        const stored = readManifest(folder) ?? (await create(folder, schema))
        publisher = openPublisher(folder, stored, cache, options.compression)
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

  get activity(): { journalBytes: number; tableBytes: number } {
    return { journalBytes: this.committer.rowBytes, tableBytes: this.publisher.tableBytes }
  }

  /** Moves all earlier writes into tables. */
  flush(): Promise<void> {
    return this.afterFlush(async () => {})
  }

  /** Only a plain store takes a range. */
  async compact(job: Job, range?: KeyRange): Promise<void> {
    await this.flush()
    if (range) await this.compactor.compactRange(range, job)
    else await this.compactor.compactAll(job)
  }

  /** Ingests run one at a time. Writes go on beside one, and it takes its place among them when its work ends. */
  ingest<T>(job: Job, work: (ingest: Ingest) => Promise<T>): Promise<T> {
    return this.ingests.run(async () => {
      this.health.check()
      const result = await Ingest.run(this.publisher, job, work, (publish) => this.afterFlush(publish)).finally(
        () => (this.refusal = undefined),
      )
      await this.compactor.limitFiles()
      return result
    })
  }

  /** For an ingest that decides which keys the store takes. Earlier writes are flushed, and later ones get the error. */
  refuseWritesUntilIngested(refusal: Error): Promise<void> {
    this.refusal = refusal
    return this.flush()
  }

  /** An ingest that takes its place among the writes now, so that later ones wait. It is for plain stores, which have no other. */
  ingestInTurn<T>(job: Job, work: (ingest: Ingest) => Promise<T>): Promise<T> {
    return this.afterFlush(async () => {
      await this.compactor.roomForRun()
      return Ingest.run(this.publisher, job, work, (publish) => publish())
    })
  }

  /** Deletes the keys of a range, after all earlier writes and before all later ones. */
  clear(options: ClearOptions): Promise<void> {
    this.checkWritable()
    const { range = {}, snapshot } = options
    snapshot?.hold()
    return this.queue.inTurn(async () => {
      const { current } = this.versions
      if (clearsTables(current, options)) return this.flushThen(() => this.compactor.clear(range))
      const keys = snapshot ?? new Snapshot(current, current.horizon).hold()
      await deleteKeys(this.committer, keys, options).finally(() => keys.release())
    })
  }

  async removeClass(name: string): Promise<void> {
    this.health.check()
    const entry = this.publisher.classes.forget(name)
    await this.afterFlush(() => this.publisher.publish((contents) => withoutClasses(contents, [entry])))
  }

  /** Makes openers in this process wait for the lock, where they would be refused. */
  beginClosing(): void {
    this.lock.beginClosing()
  }

  /** Flushes and unlocks. It throws any failure that no caller has seen, but only after letting go of everything. */
  async close(): Promise<void> {
    try {
      await this.queue.close()
      await this.compactor.limitFiles()
      if (this.publisher.hasPublished) await this.compactor.dropWaste()
    } finally {
      await this.compactor.pause()
      this.versions.close()
      await Promise.all([this.lock.release(), this.background.close()])
    }
    this.health.checkUnreported()
  }

  checkWritable(): void {
    this.health.check()
    if (this.refusal !== undefined) throw this.refusal
  }

  /** Runs a step when all earlier writes are in tables. Later ones wait for it. */
  private afterFlush<T>(step: () => Promise<T>): Promise<T> {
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

async function create(folder: string, schema: Schema): Promise<Stored> {
  const stored = emptyStore(schema)
  await writeManifest(folder, stored)
  return stored
}
