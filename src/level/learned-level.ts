/* oxlint-disable no-unsafe-declaration-merging -- the base class implements all that the interface declares */
import type {
  AbstractChainedBatch,
  AbstractChainedBatchPutOptions,
  AbstractDatabaseHooks,
  AbstractHasOptions,
  AbstractIterator,
  AbstractKeyIterator,
  AbstractSublevelOptions,
  AbstractValueIterator,
} from 'abstract-level'
import {
  classOf,
  type ImportSource,
  isPlain,
  type Retraining,
  type RetrainOptions,
  Store,
  type StoreStats,
  streamOf,
  type VerifyOptions,
  type VerifyReport,
} from '../engine/index.js'
import { hasCode, StoreError } from '../errors.js'
import type { JobOptions } from '../runtime/job.js'
import { ignore } from '../runtime/serial.js'
import { appendAsBatch, checkedBatch } from './append.js'
import { EncodingBatch } from './chained-batch.js'
import type { EntryLineOptions, KeyLists } from './entry-lines.js'
import { LevelBase } from './level-base.js'
import type {
  DelOptions,
  GetManyOptions,
  GetOptions,
  HasManyOptions,
  HasOptions,
  IteratorOptions,
  KeyIteratorOptions,
  OpenOptions,
  PutOptions,
  StartEndOptions,
  ValueIteratorOptions,
} from './level-types.js'
import type { AppendExtras, AppendOptions, BatchOperation, SyncOption, WriteOptions } from './options.js'
import { isGiven, rangeOf } from './range.js'
import { Shortcut } from './shortcut.js'
import { createSublevel, type Sublevel } from './sublevel.js'

export interface ChainedBatch<Database, K, V> extends AbstractChainedBatch<Database, K, V> {
  put<Key = K, Value = V>(
    key: Key,
    value: Value,
    options?: AbstractChainedBatchPutOptions<unknown, Key, Value> & AppendExtras,
  ): this
  write(options?: SyncOption): Promise<void>
}

/**
 * abstract-level's own calls, declared again with the options that they take here. `level` types `get` as if no key
 * were ever missing: with `Missing` a parameter, this class still fits where a `Level` is asked for.
 */
export interface LearnedLevel<K, V> {
  open(options?: OpenOptions): Promise<void>
  get<Missing extends undefined = undefined>(key: K): Promise<V | NoInfer<Missing>>
  get<Key = K, Value = V>(key: Key, options: GetOptions<Key, Value>): Promise<Value | undefined>
  getSync(key: K): V | undefined
  getSync<Key = K, Value = V>(key: Key, options: GetOptions<Key, Value>): Value | undefined
  getMany<Missing extends undefined = undefined>(keys: K[]): Promise<(V | NoInfer<Missing>)[]>
  getMany<Key = K, Value = V>(keys: Key[], options: GetManyOptions<Key, Value>): Promise<(Value | undefined)[]>
  has(key: K): Promise<boolean>
  has<Key = K>(key: Key, options?: HasOptions<Key>): Promise<boolean>
  hasMany(keys: K[]): Promise<boolean[]>
  hasMany<Key = K>(keys: Key[], options?: HasManyOptions<Key>): Promise<boolean[]>
  put(key: K, value: V): Promise<void>
  put<Key = K, Value = V>(key: Key, value: Value, options: PutOptions<Key, Value>): Promise<void>
  del(key: K): Promise<void>
  del<Key = K>(key: Key, options?: DelOptions<Key>): Promise<void>
  iterator(): AbstractIterator<this, K, V>
  iterator<Key = K, Value = V>(options?: IteratorOptions<Key, Value>): AbstractIterator<this, Key, Value>
  keys(): AbstractKeyIterator<this, K>
  keys<Key = K>(options?: KeyIteratorOptions<Key>): AbstractKeyIterator<this, Key>
  values(): AbstractValueIterator<this, K, V>
  values<Key = K, Value = V>(options?: ValueIteratorOptions<Key, Value>): AbstractValueIterator<this, Key, Value>
  sublevel<Key = string, Value = string>(
    name: string | string[],
    options?: AbstractSublevelOptions<Key, Value>,
  ): Sublevel<this, Key, Value>
}

/** An abstract-level database for any keys, which stands in for `Level` on Node. */
export class LearnedLevel<K = string, V = string> extends LevelBase<K, V> {
  // As inherited, its type is invariant in `this`, and no function that takes an AbstractLevel would accept this class.
  // oxlint-disable-next-line no-explicit-any -- TypeScript 5 takes nothing narrower for the hooks of a `Level`
  declare hooks: AbstractDatabaseHooks<any>

  readonly #shortcut: Shortcut = new Shortcut(this as never, LearnedLevel.prototype, this.destination)

  /** Removes a store's own files, and its folder if nothing else is in it. */
  static destroy(location: string): Promise<void> {
    return Store.destroy(location)
  }

  /** Moves the writes that a crash left in the journal into tables, which spares `readOnly` openers replaying them. */
  static recover(location: string): Promise<void> {
    return Store.recover(location)
  }

  /** As the method, for a store that is not open, and may be too damaged to be. */
  static verify(location: string, options: VerifyOptions = {}): Promise<VerifyReport> {
    return Store.verify(location, options)
  }

  /** classic-level's name for `verify(location, { repair: true })`, which also says what was lost. */
  static async repair(location: string): Promise<void> {
    await Store.verify(location, { repair: true })
  }

  override batch(): ChainedBatch<this, K, V>
  override batch(operations: BatchOperation<K, V>[]): Promise<void>
  override batch<Key = K, Value = V>(
    operations: BatchOperation<Key, Value>[],
    options: WriteOptions<Key, Value>,
  ): Promise<void>
  override batch(...args: unknown[]): unknown {
    if (args.length === 0) return super.batch()
    return this.#shortcut.batch(args[0], args[1]) ?? checkedBatch(this, args, super.batch.bind(this) as () => unknown)
  }

  /** Adds to a key's value without reading it, under a class if one is given. */
  append<Key = K, Value = V>(key: Key, value: Value, options?: AppendOptions<Key, Value>): Promise<void> {
    return this.batch(...(appendAsBatch(key, value, options) as [never, never]))
  }

  /** The names of all classes, oldest first. */
  classes(): string[] {
    return this.store.latest.classes.entries.map(({ name }) => name)
  }

  /** The classes that hold the key, in the order of `classes()`. */
  classesOf<Key = K>(key: Key, options?: AbstractHasOptions<Key>): string[] {
    const parts = this.find(this.#encodeKey(key, options), options, 0)
    const { classes } = this.snapshotOf(options)
    const ids = [...new Set(parts?.tags.subarray(0, parts.values.count).map(classOf).sort())]
    return ids.flatMap((id) => classes.withId(id)?.name ?? [])
  }

  /** Removes a class and all its parts at once. `compact()` then frees their space. */
  removeClass(name: string): Promise<void> {
    return this.whenOpen((store) => store.removeClass(name))
  }

  /** Moves all earlier writes into tables. */
  flush(): Promise<void> {
    return this.whenOpen((store) => store.flush())
  }

  /** Merges everything into one run, and frees the space of deleted, overwritten and removed data. */
  compact(options: JobOptions = {}): Promise<void> {
    return this.whenOpen((store) => store.compact(options))
  }

  /**
   * Reads and checks every file. Damage rejects with `LEVEL_CORRUPTION`, and the error's `report` lists it. With
   * `repair`, a damaged store is closed, mended and opened again, and the report says what was lost.
   */
  async verify(options: VerifyOptions = {}): Promise<VerifyReport> {
    await this.open({ passive: true }).catch(ignore)
    if (this.status !== 'open') return LearnedLevel.verify(this.location, options)
    const { store } = this
    const { threads = store.pool.threads, memory = store.memory.total } = options
    try {
      return await store.job(options, (job) => LearnedLevel.verify(store.folder, { ...job, threads }))
    } catch (error) {
      if (!options.repair || store.readOnly || !hasCode(error, 'LEVEL_CORRUPTION')) throw error
    }
    // Whatever closing fails to flush stays in the journal.
    await this.close().catch(ignore)
    const report = await LearnedLevel.verify(store.folder, { ...options, threads, memory })
    await this.open({ errorIfExists: false }).catch((error: Error) => Promise.reject(Object.assign(error, { report })))
    return report
  }

  /** Copies the store to a new or empty folder, with all earlier writes and no later ones. Writing may go on. */
  backup(location: string, options: JobOptions = {}): Promise<void> {
    return this.whenOpen((store) => store.backup(location, options))
  }

  /** Puts every entry of a LevelDB folder, or of an open abstract-level database, or none. Later writes wait for it. */
  import(source: string | ImportSource, options: JobOptions = {}): Promise<number> {
    return this.#whenPlain('import', (store) => store.import(source, options))
  }

  /** Writes the entries as they are now to a new or empty folder, as a database that `level` opens. Gives their number. */
  export(target: string, options: JobOptions = {}): Promise<number> {
    return this.#whenPlain('export', (store) => store.export(target, options))
  }

  /** The text of the `dump` command: a line of JSON, `{ key, value }`, for each entry in order. */
  async *dumpEntries(options: EntryLineOptions = {}): AsyncGenerator<Uint8Array> {
    const { dumpEntries } = await import('./entry-lines.js')
    const store = await this.#whenPlain('dumpEntries', async (store) => store)
    yield* streamOf(store, options, (snapshot, job) => dumpEntries(snapshot, options, job))
  }

  /** The text of the `query` command, for arrays of keys. The line of a missing key has no `value`. */
  async *queryEntries(keys: KeyLists, options: EntryLineOptions = {}): AsyncGenerator<Uint8Array> {
    const { queryEntries } = await import('./entry-lines.js')
    const store = await this.#whenPlain('queryEntries', async (store) => store)
    yield* streamOf(store, options, (snapshot, job) => queryEntries(snapshot, keys, options, job))
  }

  /** As classic-level answers for a property that it does not know. They all describe LevelDB's tables: use `stats()`. */
  getProperty(_property: string): string {
    return ''
  }

  /** As `compact()`, for the keys from `start` to `end`, both included. */
  async compactRange<Key = K>(start: Key, end: Key, options?: StartEndOptions<Key>): Promise<void> {
    if (arguments.length < 2) throw missingBounds()
    return this.whenOpen((store) => {
      // A layer derives rows and pages from more than its keys, so its store is compacted whole.
      if (!isPlain(store.latest.schema)) return store.compact({})
      const [gte, lte] = [start, end].map((key) => (isGiven(key) ? this.#encodeKey(key, options) : undefined))
      return store.compact({}, rangeOf(this.codec, { gte, lte }))
    })
  }

  /** About how many bytes of tables the keys from `start` up to `end` take. */
  async approximateSize<Key = K>(start: Key, end: Key, options?: StartEndOptions<Key>): Promise<number> {
    if (arguments.length < 2) throw missingBounds()
    return this.whenOpen(async ({ latest }) => {
      const range = rangeOf(this.codec, { gte: this.#encodeKey(start, options), lt: this.#encodeKey(end, options) })
      return latest.reader.bytesIn(range)
    })
  }

  /** Sizes, classes, tables, filters and models, with all earlier writes included. */
  stats(_options: JobOptions = {}): Promise<StoreStats> {
    return this.whenOpen((store) => store.stats())
  }

  /** Trains new models for the tables, in threads of its own, and adopts those that are better. No row is rewritten. */
  retrain(options: RetrainOptions = {}): Promise<Retraining> {
    return this.whenOpen((store) => store.retrain(options))
  }

  /** An SVG file's text that shows the learned CDF against the true one, and how full the buckets are. */
  plotModels(): Promise<string> {
    return this.whenOpen((store) => store.plotModels())
  }

  protected _chainedBatch(): EncodingBatch<this, K, V> {
    return new EncodingBatch(this, this.#shortcut)
  }

  protected _sublevel(name: string, options: AbstractSublevelOptions<unknown, unknown>): unknown {
    return createSublevel(this, this.#shortcut, name, options)
  }

  #whenPlain<T>(name: string, call: (store: Store) => Promise<T>): Promise<T> {
    return this.whenOpen((store) => {
      const { schema } = store.latest
      if (isPlain(schema)) return call(store)
      throw new StoreError(
        'LEVEL_NOT_SUPPORTED',
        `${store.folder} holds ${schema.layer}, and ${name} needs a store of plain keys`,
      )
    })
  }

  #encodeKey<Key>(key: Key, options: StartEndOptions<Key> | undefined): unknown {
    return this.keyEncoding(options?.keyEncoding as 'utf8').encode(key as string)
  }
}

function missingBounds(): TypeError {
  return new TypeError("The arguments 'start' and 'end' are required")
}
