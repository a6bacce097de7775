import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import type { Search } from './searches.js'

export interface ReaderSetup {
  locations: string[]
  holdsKmers: boolean
  search: Search
}

export interface Request {
  /** A place in `locations`. */
  store: number
  keys: string[]
}

export interface Reading {
  seconds: number
  /** Of the k-mers' counts, or of the values' lengths. */
  total: number
  /** So far. */
  leafReads: number
}

/** Times lookups on a thread of its own, so that V8 compiles the engine for one kind of search alone. */
export class Reader {
  private readonly worker: Worker

  constructor(setup: ReaderSetup) {
    this.worker = new Worker(new URL('reader-thread.js', import.meta.url), { workerData: setup })
  }

  async read(store: number, keys: string[]): Promise<Reading> {
    this.worker.postMessage({ store, keys } satisfies Request)
    const [reading] = (await once(this.worker, 'message')) as [Reading]
    return reading
  }

  /** Reads until under one key in a thousand goes to disk. */
  async warm(store: number, draw: () => string[]): Promise<void> {
    for (let before = -Infinity; ;) {
      const keys = draw()
      const { leafReads } = await this.read(store, keys)
      if (leafReads - before < keys.length / 1000) return
      before = leafReads
    }
  }

  async close(): Promise<void> {
    await this.worker.terminate()
  }
}
