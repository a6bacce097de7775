import { open, type RootDatabase, type RootDatabaseOptions } from 'lmdb'
import { KEY_BYTES, packKmer, packPositions, unpackKmer, unpackPositions } from './packing.js'
import type { Cursor, Range, Store, Write } from './store.js'

/** lmdb under abstract-level's names. Without `noSync` it would promise more than the others do, and pay for it. */
class LmdbStore<V> implements Store<V> {
  protected readonly db: RootDatabase<V, string>

  constructor(path: string, options: RootDatabaseOptions) {
    this.db = open({ path, noSubdir: false, noSync: true, useWritemap: true, ...options })
  }

  getSync(key: string): V | undefined {
    return this.db.get(key)
  }

  async get(key: string): Promise<V | undefined> {
    return this.getSync(key)
  }

  /** lmdb's own `getMany` prefetches on another thread, which is slower for data in memory. */
  async getMany(keys: string[]): Promise<(V | undefined)[]> {
    return keys.map((key) => this.getSync(key))
  }

  async has(key: string): Promise<boolean> {
    return this.db.doesExist(key)
  }

  put(key: string, value: V): Promise<unknown> {
    return this.db.put(key, value)
  }

  del(key: string): Promise<unknown> {
    return this.db.remove(key)
  }

  /** A synchronous transaction is lmdb's fastest write when no other is in flight. */
  async batch(writes: Write<V>[]): Promise<void> {
    this.db.transactionSync(() => {
      for (const write of writes) {
        if (write.type === 'put') this.db.putSync(write.key, write.value)
        else this.db.removeSync(write.key)
      }
    })
  }

  async putAlone(key: string, value: V): Promise<void> {
    this.db.putSync(key, value)
  }

  iterator({ gte, lt, limit, reverse }: Range): Cursor<V> {
    const bounds = reverse ? { start: lt, end: gte, exclusiveStart: true, inclusiveEnd: true } : { start: gte, end: lt }
    const rows = this.db.getRange({ ...bounds, limit, reverse })[Symbol.iterator]()
    const nextv = async (size: number): Promise<[string, V][]> => {
      const entries: [string, V][] = []
      while (entries.length < size) {
        const { done, value: row } = rows.next()
        if (done) break
        entries.push([row.key, row.value])
      }
      return entries
    }
    return { nextv, all: () => nextv(Infinity), close: async () => void rows.return?.() }
  }

  async clear({ gte, lt }: Range): Promise<void> {
    if (gte === undefined && lt === undefined) return await this.db.clearAsync()
    await this.batch([...this.db.getKeys({ start: gte, end: lt })].map((key) => ({ type: 'del', key })))
  }

  close(): Promise<void> {
    return this.db.close()
  }
}

export class LmdbText extends LmdbStore<string> {
  constructor(path: string) {
    super(path, { encoding: 'string' })
  }
}

export class LmdbKmers extends LmdbStore<number[]> {
  constructor(path: string) {
    const keyEncoder = {
      writeKey(key: string | Buffer, target: Buffer, start: number): number {
        // lmdb passes bytes of its own for an open end of a range.
        if (typeof key !== 'string') return start + key.copy(target, start)
        packKmer(key, target, start)
        return start + KEY_BYTES
      },
      readKey: unpackKmer,
    }
    super(path, { keyEncoder, encoder: { encode: packPositions, decode: unpackPositions } })
  }

  override getSync(kmer: string): number[] | undefined {
    const bytes = this.db.getBinaryFast(kmer)
    return bytes && unpackPositions(bytes)
  }
}
