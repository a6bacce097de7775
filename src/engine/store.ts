import { availableParallelism, totalmem } from 'node:os'
import { resolve } from 'node:path'
import { StoreError, wholeNumber } from '../errors.js'
import { Pool } from './pool.js'
import { Lookup } from './read/lookup.js'
import { openReadOnly } from './read-only.js'
import { ignore } from './serial.js'
import { Cache } from './table/cache.js'
import type { Job, JobOptions } from './task.js'
import type { Versions } from './versions.js'
import { PLAIN_SCHEMA, type Schema, type View } from './view.js'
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
  createIfMissing?: boolean
  errorIfExists?: boolean
}

/** Unless `memory` asks for more, cached leaves stop here: the system's page cache has them too. */
const DEFAULT_LEAF_CACHE = 1 << 30
const DEFAULT_WRITE_BUFFER = 32 << 20
const MAX_WRITE_BUFFER = 512 << 20
const MIN_MEMORY = 1 << 20

/** An open store of byte keys and classes. `LearnedLevel` gives it abstract-level's interface. */
export class Store {
  readonly folder: string
  readonly memory: number
  readonly versions: Versions
  readonly pool: Pool
  readonly lookup = new Lookup()
  private readonly writeSide: Writer | undefined
  private readonly jobs = new Map<Promise<unknown>, AbortController>()

  private constructor(folder: string, memory: number, versions: Versions, pool: Pool, writer?: Writer) {
    this.folder = folder
    this.memory = memory
    this.versions = versions
    this.pool = pool
    this.writeSide = writer
  }

  /** `newSchema` is called if the store has to be made. */
  static async open(location: string, options: StoreOptions, newSchema = (): Schema => PLAIN_SCHEMA): Promise<Store> {
    const folder = resolve(location)
    const memory = wholeNumber('memory', options.memory ?? defaultMemory(), MIN_MEMORY)
    const pool = new Pool(wholeNumber('threads', options.threads ?? availableParallelism(), 0, 1024))
    const cache = new Cache(memory, options.memory ?? DEFAULT_LEAF_CACHE)
    if (options.readOnly) return new Store(folder, memory, openReadOnly(folder, cache), pool)

    const requested = options.writeBufferSize ?? Math.min(DEFAULT_WRITE_BUFFER, Math.floor(memory / 16))
    const writeBufferSize = Math.min(wholeNumber('writeBufferSize', requested, 1), MAX_WRITE_BUFFER)
    const { createIfMissing = true, errorIfExists = false } = options
    const { Writer } = await import('./write/writer.js')
    try {
      const writer = await Writer.open(
        folder,
        { createIfMissing, errorIfExists, writeBufferSize, newSchema },
        cache,
        pool,
      )
      return new Store(folder, memory, writer.versions, pool, writer)
    } catch (error) {
      await pool.close()
      throw error
    }
  }

  get view(): View {
    return this.versions.current
  }

  get readOnly(): boolean {
    return this.writeSide === undefined
  }

  get writer(): Writer {
    if (this.writeSide) return this.writeSide
    throw new StoreError('LEVEL_READONLY', `${this.folder} is open read-only`)
  }

  /** Runs long work. `close()` aborts its signal and waits for it. */
  job<T>(options: JobOptions, work: (job: Job) => Promise<T>): Promise<T> {
    const stop = new AbortController()
    const signal = options.signal ? AbortSignal.any([stop.signal, options.signal]) : stop.signal
    const result = work({ signal, onProgress: options.onProgress })
    const ended: Promise<unknown> = result.catch(ignore).then(() => this.jobs.delete(ended))
    this.jobs.set(ended, stop)
    return result
  }

  /** Runs work on a view that has all earlier writes in its tables, which is how workers can see them. */
  async withTables<T>(work: (view: View) => Promise<T>): Promise<T> {
    if (this.writeSide) await this.writeSide.flush()
    else if (this.view.memtables.length > 0)
      (await import('./write/memory-flush.js')).flushToMemory(this.folder, this.versions)
    const view = this.view.hold()
    try {
      return await work(view)
    } finally {
      view.release()
    }
  }

  async close(): Promise<void> {
    this.writeSide?.beginClosing()
    for (const stop of this.jobs.values()) stop.abort()
    await Promise.all(this.jobs.keys())
    try {
      if (this.writeSide) await this.writeSide.close()
      else this.versions.close()
    } finally {
      await this.pool.close()
    }
  }
}

function defaultMemory(): number {
  return Math.floor(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 4)
}
