import type {
  AbstractChainedBatch,
  AbstractChainedBatchPutOptions,
  AbstractGetOptions,
  AbstractHasOptions,
  AbstractIterator,
  AbstractIteratorOptions,
  AbstractKeyIterator,
  AbstractKeyIteratorOptions,
  AbstractLevel,
  AbstractSublevelOptions,
  AbstractValueIterator,
  AbstractValueIteratorOptions,
} from 'abstract-level'
import { hasCode } from '../errors.js'
import { checkedBatch } from './level/append.js'
import type { Data } from './level/codec.js'
import { LevelBase, type ReadScope } from './level/level-base.js'
import type {
  AppendExtras,
  AppendOptions,
  BatchOperation,
  ReadExtras,
  SyncOption,
  WriteOptions,
} from './level/options.js'
import { rangeOf } from './level/range.js'
import type { Sublevel } from './level/sublevel.js'
import type { Retraining, RetrainOptions } from './retrain.js'
import { classOf } from './rows.js'
import { ignore } from './serial.js'
import type { StoreStats } from './stats.js'
import type { JobOptions } from './task.js'
import type { ImportSource } from './upkeep/import.js'
import type { VerifyReport } from './upkeep/report.js'
import type { VerifyOptions } from './upkeep/verify.js'

type KeyOptions<Key> = Pick<AbstractHasOptions<Key>, 'keyEncoding'>
type GetOptions<Key, Value> = AbstractGetOptions<Key, Value> & ReadExtras
type HasOptions<Key> = AbstractHasOptions<Key> & ReadExtras

export interface ChainedBatch<Database, K, V> extends AbstractChainedBatch<Database, K, V> {
  put<Key = K, Value = V>(
    key: Key,
    value: Value,
    options?: AbstractChainedBatchPutOptions<unknown, Key, Value> & AppendExtras,
  ): this
  write(options?: SyncOption): Promise<void>
}

/** An abstract-level database for any keys, which stands in for `Level` on Node. */
export class LearnedLevel<K = string, V = string> extends LevelBase<K, V> {
  // As inherited, its type is invariant in `this`, and no function that takes an AbstractLevel would accept this class.
  declare hooks: AbstractLevel<Data, K, V>['hooks']
  // abstract-level's own calls, declared again with the options that they take here.
  declare get: WithDefaults<K, Promise<V | undefined>> &
    (<Key = K, Value = V>(key: Key, options: GetOptions<Key, Value>) => Promise<Value | undefined>)
  declare getSync: WithDefaults<K, V | undefined> &
    (<Key = K, Value = V>(key: Key, options: GetOptions<Key, Value>) => Value | undefined)
  declare getMany: WithDefaults<K[], Promise<(V | undefined)[]>> &
    (<Key = K, Value = V>(keys: Key[], options: GetOptions<Key, Value>) => Promise<(Value | undefined)[]>)
  declare has: <Key = K>(key: Key, options?: HasOptions<Key>) => Promise<boolean>
  declare hasMany: <Key = K>(keys: Key[], options?: HasOptions<Key>) => Promise<boolean[]>
  declare put: ((key: K, value: V) => Promise<void>) &
    (<Key = K, Value = V>(key: Key, value: Value, options: WriteOptions<Key, Value>) => Promise<void>)
  declare del: <Key = K>(key: Key, options?: KeyOptions<Key> & SyncOption) => Promise<void>
  declare iterator: <Key = K, Value = V>(
    options?: AbstractIteratorOptions<Key, Value> & ReadExtras,
  ) => AbstractIterator<this, Key, Value>
  declare keys: <Key = K>(options?: AbstractKeyIteratorOptions<Key> & ReadExtras) => AbstractKeyIterator<this, Key>
  declare values: <Key = K, Value = V>(
    options?: AbstractValueIteratorOptions<Key, Value> & ReadExtras,
  ) => AbstractValueIterator<this, Key, Value>
  declare sublevel: <Key = string, Value = string>(
    name: string | string[],
    options?: AbstractSublevelOptions<Key, Value>,
  ) => Sublevel<this, Key, Value>

  /** Removes a store's own files, and its folder if nothing else is in it. */
  static async destroy(location: string): Promise<void> {
    const { destroy } = await import('./write/destroy.js')
    return destroy(location)
  }

  /** Moves the writes that a crash left in the journal into tables, which spares `readOnly` openers replaying them. */
  static async recover(location: string): Promise<void> {
    const { recover } = await import('./upkeep/recover.js')
    return recover(location)
  }

  /** As the method, for a store that is not open, and may be too damaged to be. */
  static async verify(location: string, options: VerifyOptions = {}): Promise<VerifyReport> {
    const { verify } = await import('./upkeep/verify.js')
    return verify(location, options)
  }

  override batch(): ChainedBatch<this, K, V>
  override batch(operations: BatchOperation<K, V>[]): Promise<void>
  override batch<Key = K, Value = V>(
    operations: BatchOperation<Key, Value>[],
    options: WriteOptions<Key, Value>,
  ): Promise<void>
  override batch(...args: unknown[]): unknown {
    return checkedBatch(this, args, (...checked) => this.submit(...checked))
  }

  /** Adds to a key's value without reading it, under a class if one is given. */
  append<Key = K, Value = V>(key: Key, value: Value, options?: AppendOptions<Key, Value>): Promise<void> {
    const { class: className, ...rest } = options ?? {}
    return this.batch([{ type: 'put', key, value, append: true, class: className }], rest)
  }

  /** The names of all classes, oldest first. */
  classes(): string[] {
    return this.store.view.classes.entries.map(({ name }) => name)
  }

  /** The classes that hold the key, in the order of `classes()`. */
  classesOf<Key = K>(key: Key, options?: AbstractHasOptions<Key>): string[] {
    this.find(this.#encodeKey(key, options), options as ReadScope, 0)
    const { tags, values } = this.store.lookup.parts
    const { classes } = this.momentOf(options as ReadScope).view
    const ids = [...new Set(tags.subarray(0, values.count).map(classOf).sort())]
    return ids.flatMap((id) => classes.withId(id)?.name ?? [])
  }

  /** Removes a class and all its parts at once. `compact()` then frees their space. */
  removeClass(name: string): Promise<void> {
    return this.whenOpen((store) => store.writer.removeClass(name))
  }

  /** Moves all earlier writes into tables. */
  flush(): Promise<void> {
    return this.whenOpen((store) => store.writer.flush())
  }

  /** Merges everything into one run, and frees the space of deleted, overwritten and removed data. */
  compact(options: JobOptions = {}): Promise<void> {
    return this.whenOpen((store) =>
      store.job(options, async (job) => {
        await store.writer.flush()
        await store.writer.compactor.compactAll(job)
      }),
    )
  }

  /**
   * Reads and checks every file. Damage rejects with `LEVEL_CORRUPTION`, and the error's `report` lists it. With
   * `repair`, a damaged store is closed, mended and opened again, and the report says what was lost.
   */
  async verify(options: VerifyOptions = {}): Promise<VerifyReport> {
    await this.open({ passive: true }).catch(ignore)
    if (this.status !== 'open') return LearnedLevel.verify(this.location, options)
    const { store } = this
    const { threads = store.pool.threads } = options
    try {
      return await store.job(options, (job) => LearnedLevel.verify(store.folder, { ...job, threads }))
    } catch (error) {
      if (!options.repair || store.readOnly || !hasCode(error, 'LEVEL_CORRUPTION')) throw error
    }
    // Whatever closing fails to flush stays in the journal.
    await this.close().catch(ignore)
    const report = await LearnedLevel.verify(store.folder, { ...options, threads })
    await this.open({ errorIfExists: false }).catch((error: Error) => Promise.reject(Object.assign(error, { report })))
    return report
  }

  /** Copies the store to a new or empty folder, with all earlier writes and no later ones. Writing may go on. */
  backup(location: string, options: JobOptions = {}): Promise<void> {
    return this.whenOpen((store) =>
      store.job(options, (job) =>
        store.withTables(async (view) =>
          (await import('./upkeep/backup.js')).backup(store.folder, view, location, store.pool, job),
        ),
      ),
    )
  }

  /** Puts every entry of a LevelDB folder, or of an open abstract-level database, or none. Later writes wait for it. */
  import(source: string | ImportSource, options: JobOptions = {}): Promise<number> {
    return this.whenOpen((store) =>
      store.job(options, async (job) =>
        store.writer.afterFlush(async () => (await import('./upkeep/import.js')).importLevel(store, source, job)),
      ),
    )
  }

  /** As in classic-level. Runs are merged whole, so this is `compact()`, which covers any range. */
  compactRange<Key = K>(_start: Key, _end: Key, _options?: KeyOptions<Key>): Promise<void> {
    return arguments.length < 2 ? Promise.reject(missingBounds()) : this.compact()
  }

  /** About how many bytes of tables the keys from `start` up to `end` take. */
  async approximateSize<Key = K>(start: Key, end: Key, options?: KeyOptions<Key>): Promise<number> {
    if (arguments.length < 2) throw missingBounds()
    return this.whenOpen(async ({ view }) => {
      const range = rangeOf(this.codec, { gte: this.#encodeKey(start, options), lt: this.#encodeKey(end, options) })
      return view.runs.reduce((sum, run) => sum + run.bytesIn(range), 0)
    })
  }

  /** Sizes, classes, tables, filters and models, with all earlier writes included. */
  stats(_options: JobOptions = {}): Promise<StoreStats> {
    return this.whenOpen((store) =>
      store.job({}, () => store.withTables(async (view) => (await import('./stats.js')).statsOf(store, view))),
    )
  }

  /** Trains new models for the tables, in threads of its own, and adopts those that are better. No row is rewritten. */
  retrain(options: RetrainOptions = {}): Promise<Retraining> {
    return this.whenOpen((store) =>
      store.job(options, async (job) => (await import('./retrain.js')).retrain(store, options, job)),
    )
  }

  /** An SVG file's text that shows the learned CDF against the true one, and how full the buckets are. */
  plotModels(): Promise<string> {
    return this.whenOpen((store) =>
      store.job({}, () => store.withTables(async (view) => (await import('./model-plot.js')).plotModels(view))),
    )
  }

  #encodeKey<Key>(key: Key, options: KeyOptions<Key> | undefined): unknown {
    return this.keyEncoding(options?.keyEncoding as 'utf8').encode(key as string)
  }
}

type WithDefaults<Argument, Result> = (argument: Argument) => Result

function missingBounds(): TypeError {
  return new TypeError("The arguments 'start' and 'end' are required")
}
