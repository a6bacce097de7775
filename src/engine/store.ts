import { resolve } from 'node:path'
import { StoreError, wholeNumber } from '../errors.js'
import { type Job, type JobOptions, withJob } from '../runtime/job.js'
import { defaultMemory, MemoryBudget } from '../runtime/memory-budget.js'
import { Pool } from '../runtime/pool.js'
import { holding } from '../runtime/ref-counted.js'
import { ignore, Serial } from '../runtime/serial.js'
import { Lookup } from './read/lookup.js'
import { Snapshot } from './read/snapshot.js'
import { openReadOnly } from './recovery/read-only.js'
import type { KeyRange } from './rows/key-range.js'
import type { WriteBatch } from './rows/write-batch.js'
import { Cache } from './table/cache.js'
import type { DestroyOptions } from './upkeep/destroy.js'
import type { ImportSource } from './upkeep/import.js'
import type { JoinOptions } from './upkeep/join-shards.js'
import type { VerifyReport } from './upkeep/report.js'
import type { RetrainOptions } from './upkeep/retrain.js'
import type { Retraining } from './upkeep/retrain-report.js'
import type { StoreStats } from './upkeep/stats.js'
import type { VerifyOptions } from './upkeep/verify.js'
import { PLAIN_SCHEMA, type Schema } from './version/layer.js'
import { readManifest } from './version/manifest.js'
import { LATEST, type Version } from './version/version.js'
import type { VersionSet } from './version/version-set.js'
import type { ClearOptions } from './write/clear.js'
import type { Ingest } from './write/ingest.js'
import type { Writer } from './write/writer.js'

export interface StoreOptions {
  /** Take no lock, write nothing, and see every write that had resolved on opening. Default: false. */
  readOnly?: boolean
  /** Worker threads, started when needed. With 0, all work runs on the calling thread. Default: all cores. */
  threads?: number
  /** Bytes for caches, filters and bulk work. Default: a quarter of the machine's or the container's memory. */
  memory?: number
  /** Bytes of writes that are gathered before a flush. Default: 32 MiB, or a sixteenth of `memory` if less. */
  writeBufferSize?: number
  /** Compress the tables of a plain store, where that gains. Default: true. */
  compression?: boolean
  createIfMissing?: boolean
  errorIfExists?: boolean
}

/** Unless `memory` asks for more, cached leaves stop here: the system's page cache has them too. */
const DEFAULT_LEAF_CACHE = 1 << 30
const DEFAULT_WRITE_BUFFER = 32 << 20
/** Two of these, and the largest batch, stay within the offsets of a log. */
const MAX_WRITE_BUFFER = 512 << 20
const MIN_MEMORY = 1 << 20

function memoryOf({ memory }: Pick<StoreOptions, 'memory'>): number {
  return wholeNumber('memory', memory ?? defaultMemory(), MIN_MEMORY)
}

/** An open store of byte keys and classes. What only a writer or upkeep needs is loaded when it is first used. */
export class Store {
  readonly memory: MemoryBudget
  private readonly writeSide: Writer | undefined
  private readonly lookup = new Lookup()
  private readonly jobs = new Map<Promise<unknown>, AbortController>()
  private readonly retrainings = new Serial()
  private latestVersion: Version | undefined = undefined
  private latestSnapshot: Snapshot | undefined = undefined

  private constructor(
    readonly folder: string,
    private readonly versions: VersionSet,
    readonly pool: Pool,
    writer?: Writer,
  ) {
    this.memory = versions.current.cache.memory
    this.writeSide = writer
  }

  /** `newSchema` is called if the store has to be made. */
  static async open(location: string, options: StoreOptions, newSchema = (): Schema => PLAIN_SCHEMA): Promise<Store> {
    const folder = resolve(location)
    const memory = memoryOf(options)
    const pool = new Pool(options.threads ?? undefined)
    const cache = new Cache(new MemoryBudget(memory), options.memory ?? DEFAULT_LEAF_CACHE)
    if (options.readOnly) return new Store(folder, openReadOnly(folder, cache), pool)

    const requested = options.writeBufferSize ?? Math.min(DEFAULT_WRITE_BUFFER, Math.floor(memory / 16))
    const writeBufferSize = Math.min(wholeNumber('writeBufferSize', requested, 1), MAX_WRITE_BUFFER)
    const { createIfMissing = true, errorIfExists = false, compression = true } = options
    const { Writer } = await import('./write/writer.js')
    try {
      const writer = await Writer.open(
        folder,
        { createIfMissing, errorIfExists, writeBufferSize, compression, newSchema },
        cache,
        pool,
      )
      return new Store(folder, writer.versions, pool, writer)
    } catch (error) {
      await pool.close()
      throw error
    }
  }

  /** The schema of the store in a folder, or undefined if one could be made there. */
  static schemaAt(location: string): Schema | undefined {
    return readManifest(location)?.schema
  }

  static async destroy(location: string, options: DestroyOptions = {}): Promise<void> {
    return (await import('./upkeep/destroy.js')).destroy(location, options)
  }

  static async recover(location: string): Promise<void> {
    return (await import('./recovery/recover.js')).recover(location)
  }

  static async verify(location: string, options: VerifyOptions): Promise<VerifyReport> {
    return (await import('./upkeep/verify.js')).verify(location, options, memoryOf(options))
  }

  get readOnly(): boolean {
    return this.writeSide === undefined
  }

  /** For reads that end before any `await`. It is the same object until the version changes, and sees every commit. */
  get latest(): Snapshot {
    const { current } = this.versions
    if (current !== this.latestVersion)
      this.latestSnapshot = new Snapshot((this.latestVersion = current), LATEST, this.lookup)
    return this.latestSnapshot!
  }

  /** The store as it is now, whatever is written later. Hold it to keep it. */
  now(): Snapshot {
    const { current } = this.versions
    return new Snapshot(current, current.horizon, this.lookup)
  }

  /** Runs work on a held snapshot that has all earlier writes in its tables, which is how workers can see them. */
  withFlushed<T>(work: (snapshot: Snapshot) => Promise<T>): Promise<T> {
    return this.withTables((version) => work(new Snapshot(version, version.horizon)))
  }

  /** Runs long work. `close()` aborts its signal and waits for it. */
  job<T>(options: JobOptions, work: (job: Job) => Promise<T>): Promise<T> {
    const stop = new AbortController()
    const signal = options.signal ? AbortSignal.any([stop.signal, options.signal]) : stop.signal
    const result = withJob({ signal, onProgress: options.onProgress }, work)
    const ended: Promise<unknown> = result.catch(ignore).then(() => this.jobs.delete(ended))
    this.jobs.set(ended, stop)
    return result
  }

  /** Throws whatever a write would. */
  checkWritable(): void {
    this.writer.checkWritable()
  }

  /** Resolves when the batch is in the journal, and visible. The batch is copied before this returns. */
  write(batch: WriteBatch, sync: boolean): Promise<void> {
    return this.writer.write(batch, sync)
  }

  clear(options: ClearOptions): Promise<void> {
    return this.writer.clear(options)
  }

  removeClass(name: string): Promise<void> {
    return this.writer.removeClass(name)
  }

  flush(): Promise<void> {
    return this.writer.flush()
  }

  /** Adds what `work` gives to the ingest: all of it or, if anything fails, none. */
  ingest<T>(options: JobOptions, work: (ingest: Ingest, job: Job) => Promise<T>): Promise<T> {
    return this.job(options, (job) => this.writer.ingest(job, (ingest) => work(ingest, job)))
  }

  /** For an ingest that decides which keys the store takes. It must be empty, and takes no writes meanwhile. */
  async requireEmpty(purpose: string): Promise<void> {
    const { folder } = this
    await this.writer.refuseWritesUntilIngested(
      new StoreError('LEVEL_NOT_SUPPORTED', `${folder} takes no writes until ${purpose} is in it`),
    )
    const { runs, classes, schema } = this.versions.current
    if (runs.length === 0 && classes.count === 0 && schema.shard === undefined) return
    throw new StoreError('LEARNED_STORE_EXISTS', `${folder} is not empty, and ${purpose} needs a new store`)
  }

  /** Gives an ingest into this store, which must be empty, all that is in a set of shards. */
  async joinShards(ingest: Ingest, options: JoinOptions, job: Job): Promise<void> {
    await this.requireEmpty('a merge')
    const { threads } = this.memory.lease(job, { threads: this.pool.width })
    await (await import('./upkeep/join-shards.js')).joinShards(ingest, options, this.pool, threads, job)
  }

  import(source: string | ImportSource, options: JobOptions): Promise<number> {
    return this.job(options, (job) =>
      this.writer.ingestInTurn(job, async (ingest) => {
        const { importLevel } = await import('./upkeep/import.js')
        return importLevel(ingest, this.versions.current, source, this.pool, job)
      }),
    )
  }

  export(location: string, options: JobOptions): Promise<number> {
    return this.job(options, (job) =>
      holding(this.versions.current, async (version) => {
        const snapshot = new Snapshot(version, version.horizon)
        return (await import('./upkeep/export.js')).exportLevel(this.folder, snapshot, location, job)
      }),
    )
  }

  compact(options: JobOptions, range?: KeyRange): Promise<void> {
    return this.job(options, (job) => this.writer.compact(job, range))
  }

  backup(location: string, options: JobOptions): Promise<void> {
    return this.job(options, (job) =>
      this.withTables(async (version) =>
        (await import('./upkeep/backup.js')).backup(this.folder, version, location, this.pool, job),
      ),
    )
  }

  /** Two at once would write the same files, so they take turns. */
  retrain(options: RetrainOptions): Promise<Retraining> {
    const target = { folder: this.folder, threads: this.pool.width, withTables: this.withTables.bind(this) }
    return this.job(options, async (job) => {
      this.checkWritable()
      const { retrainTables } = await import('./upkeep/retrain.js')
      return this.retrainings.run(() => retrainTables(target, options, job))
    })
  }

  stats(): Promise<StoreStats> {
    return this.inspect(async (version) => {
      const { rowSearches, leaf } = this.lookup
      const reads = { rowSearches, rowComparisons: leaf.comparisons, leafReads: version.cache.leaves.reads }
      const writes = this.writeSide?.activity ?? { journalBytes: 0, tableBytes: 0 }
      return (await import('./upkeep/stats.js')).statsOf(this.folder, version, { ...reads, ...writes })
    })
  }

  plotModels(): Promise<string> {
    return this.inspect(async (version) => (await import('./upkeep/model-plot.js')).plotModels(version))
  }

  /** Makes openers in this thread wait for the lock, where they would be refused. */
  beginClosing(): void {
    this.writeSide?.beginClosing()
  }

  async close(): Promise<void> {
    this.beginClosing()
    for (const stop of this.jobs.values()) stop.abort()
    await Promise.all(this.jobs.keys())
    try {
      if (this.writeSide) await this.writeSide.close()
      else this.versions.close()
    } finally {
      await this.pool.close()
    }
  }

  private get writer(): Writer {
    if (this.writeSide) return this.writeSide
    throw new StoreError('LEVEL_READONLY', `${this.folder} is open read-only`)
  }

  private inspect<T>(work: (version: Version) => Promise<T>): Promise<T> {
    return this.job({}, () => this.withTables(work))
  }

  private async withTables<T>(work: (version: Version) => Promise<T>): Promise<T> {
    const { writeSide, versions, folder } = this
    if (writeSide) await writeSide.flush()
    else if (versions.current.memtables.length > 0) {
      const { flushToMemory } = await import('./recovery/memory-flush.js')
      flushToMemory(folder, versions)
    }
    return holding(versions.current, work)
  }
}
