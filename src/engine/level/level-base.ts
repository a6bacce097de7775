import { AbstractLevel, type AbstractDeferOptions, type AbstractSublevelOptions } from 'abstract-level'
import { ByteBuffer } from '../../codec/bytes.js'
import { Column } from '../../codec/column.js'
import { hasCode, StoreError } from '../../errors.js'
import { withinShard } from '../key-range.js'
import { WHOLE } from '../read/lookup.js'
import { lookupMany } from '../read/lookup-many.js'
import { DELETE, PUT } from '../rows.js'
import { Store, type StoreOptions } from '../store.js'
import { type Moment, PLAIN_SCHEMA, type Schema } from '../view.js'
import { WriteBatch } from '../write-batch.js'
import type { Writer } from '../write/writer.js'
import { addOperation, type Operation, refuseAppendOptions } from './append.js'
import { ChainedBatch } from './chained-batch.js'
import { type Codec, type Data, PLAIN_CODEC } from './codec.js'
import { EntryReader, type IteratorOptions } from './entry-reader.js'
import { EntryIterator, KeyIterator, ValueIterator } from './iterators.js'
import type { AppendExtras, DatabaseOptions, SyncOption } from './options.js'
import { explainingFailure, withOpenFailure } from './open-failure.js'
import { paced } from './pace.js'
import { fillPlainBatch } from './plain-batch.js'
import { rangeOf, type RangeOptions, type ReadOptions } from './range.js'
import { Snapshot } from './snapshot.js'
import { createSublevel } from './sublevel.js'

const SUPPORTS = {
  encodings: { buffer: true, utf8: true, view: true },
  has: true,
  getSync: true,
  createIfMissing: true,
  errorIfExists: true,
  explicitSnapshots: true,
  signals: { iterators: true },
  additionalMethods: { approximateSize: true, compactRange: true },
}

const TYPICAL_KEY_BYTES = 16
/** A scratch batch that has grown past this is let go. */
const MAX_SCRATCH_BYTES = 16 << 20

/** Where a read should look: any of its options will do. */
export type ReadScope = Pick<ReadOptions, 'class' | 'snapshot'>

/** The private API that abstract-level asks of an implementation, on a `Store`. */
export class LevelBase<K, V> extends AbstractLevel<Data, K, V> {
  readonly location: string
  protected codec: Codec = PLAIN_CODEC
  protected readonly layer: string = PLAIN_SCHEMA.layer
  #store: Store | undefined = undefined
  #runningDeferred = false
  #batch = new WriteBatch()
  readonly #key = new ByteBuffer()

  constructor(location: string, options?: DatabaseOptions<K, V>) {
    if (typeof location !== 'string' || location === '') {
      throw new TypeError("The first argument 'location' must be a non-empty string")
    }
    super(SUPPORTS, options)
    this.location = location
  }

  /** The engine, for the layers built on it. Not part of the stable interface. */
  get store(): Store {
    if (this.#store !== undefined) return this.#store
    throw this.#notOpen()
  }

  /** The schema of a store that has to be made. */
  protected newSchema(_options: StoreOptions): Schema {
    return PLAIN_SCHEMA
  }

  /** Called once the store is open. It may refuse the store by throwing. */
  protected adopt(_store: Store, _options: StoreOptions): void {}

  /** Runs a call now if the database is open, or as soon as it is. */
  protected async whenOpen<T>(call: (store: Store) => Promise<T>): Promise<T> {
    if (this.status === 'opening') return this.deferAsync(() => this.whenOpen(call))
    if (this.status !== 'open') throw this.#notOpen()
    return call(this.store)
  }

  protected momentOf(scope: ReadScope | undefined): Moment {
    const snapshot = scope?.snapshot
    if (!snapshot) return this.store.versions.latest
    // Throws if it has been closed.
    snapshot.ref()
    snapshot.unref()
    return snapshot.moment
  }

  /** Looks a key up. Its value is then in `store.lookup.parts`. */
  protected find(key: unknown, scope: ReadScope | undefined, keepBytes?: number): boolean {
    const bytes = this.#key
    const moment = this.momentOf(scope)
    bytes.length = 0
    this.codec.writeKey(key, bytes)
    return this.store.lookup.find(
      moment,
      moment.view.classes.select(scope?.class),
      bytes.view,
      0,
      bytes.length,
      keepBytes,
    )
  }

  /** abstract-level's `batch`, by a short cut where no hook, listener or option needs its work. */
  protected submit(...args: unknown[]): unknown {
    const [operations, options] = args as [unknown, SyncOption | undefined]
    const unobserved = (this.hooks.prewrite as { noop?: boolean }).noop && this.listenerCount('write') === 0
    const onlySync = Object.keys(options ?? {}).every((name) => name === 'sync')
    if (this.status === 'open' && unobserved && onlySync && Array.isArray(operations) && operations.length > 0) {
      try {
        const encodings = { key: this.keyEncoding(), value: this.valueEncoding() }
        if (fillPlainBatch(this.#emptyBatch(), this.codec, encodings, operations)) {
          return this.#writer().write(this.#batch, Boolean(options?.sync))
        }
      } catch (error) {
        return Promise.reject(error)
      }
    }
    return super.batch(...(args as []))
  }

  override deferAsync<T>(call: () => Promise<T>, options?: AbstractDeferOptions): Promise<T> {
    return super.deferAsync(call, options).catch((error: unknown) => Promise.reject(withOpenFailure(this, error)))
  }

  protected _open(options: StoreOptions): Promise<void> {
    return explainingFailure(this, () => this.#openStore(options))
  }

  async #openStore(options: StoreOptions): Promise<void> {
    const store = await Store.open(this.location, options, () => this.newSchema(options))
    try {
      this.adopt(store, options)
    } catch (error) {
      await store.close()
      throw error
    }
    this.#store = store
    this.#runningDeferred = true
    this.prependOnceListener('open', () => (this.#runningDeferred = false))
  }

  /** Rejects `close()` with any background failure that no write has reported. The database is closed even then. */
  protected async _close(): Promise<void> {
    const { store } = this
    this.#store = undefined
    await store.close().catch((error: unknown) => {
      // abstract-level takes a throw from here to mean "still open". One from its event leaves the status right.
      this.once('closed', () => {
        throw error
      })
    })
  }

  protected _getSync(key: unknown, options: ReadOptions): unknown {
    return this.find(key, options) ? this.#foundValue(options) : undefined
  }

  protected _get(key: unknown, options: ReadOptions): unknown {
    return paced(this._getSync(key, options))
  }

  protected _has(key: unknown, options: ReadOptions): unknown {
    return paced(this.find(key, options, 0))
  }

  protected _getMany(keys: unknown[], options: ReadOptions): unknown {
    return this.#findMany(keys, options, WHOLE, undefined, () => this.#foundValue(options))
  }

  protected _hasMany(keys: unknown[], options: ReadOptions): unknown {
    return this.#findMany(keys, options, 0, false, () => true)
  }

  protected _put(key: unknown, value: unknown, options: SyncOption & AppendExtras): Promise<void> {
    refuseAppendOptions(options)
    this.#emptyBatch().add(this.codec, PUT, key, value)
    return this.#writer().write(this.#batch, Boolean(options.sync))
  }

  protected _del(key: unknown, options: SyncOption & AppendExtras): Promise<void> {
    refuseAppendOptions(options)
    this.#emptyBatch().add(this.codec, DELETE, key)
    return this.#writer().write(this.#batch, Boolean(options.sync))
  }

  protected _batch(operations: Operation[], options: SyncOption): Promise<void> {
    const batch = this.#emptyBatch()
    for (const operation of operations) addOperation(batch, this.codec, operation)
    return this.#writer().write(batch, Boolean(options.sync))
  }

  protected _chainedBatch(): ChainedBatch<this, K, V> {
    return new ChainedBatch(this, () => this.#writer(), this.codec)
  }

  protected _clear(options: RangeOptions): Promise<void> {
    refuseAppendOptions(options)
    return this.#writer().clear({
      range: withinShard(this.store.view.schema.shard, rangeOf(this.codec, options)),
      reverse: options.reverse,
      limit: options.limit < 0 ? Infinity : options.limit,
      snapshot: options.snapshot ? this.momentOf(options) : undefined,
    })
  }

  protected _iterator(options: IteratorOptions): object {
    return new EntryIterator(this, options, this.#reader(options))
  }

  protected _keys(options: IteratorOptions): object {
    return new KeyIterator(this, options, this.#reader({ ...options, values: false }))
  }

  protected _values(options: IteratorOptions): object {
    return new ValueIterator(this, options, this.#reader({ ...options, values: true }))
  }

  protected _snapshot(options: object): Snapshot {
    const moment = this.store.versions.now()
    moment.view.hold()
    return new Snapshot(moment, options)
  }

  protected _sublevel(name: string, options: AbstractSublevelOptions<unknown, unknown>): unknown {
    return createSublevel(this, name, options)
  }

  /** A closed snapshot is reported by the first read, and so is anything wrong with an iterator that was deferred. */
  #reader(options: IteratorOptions): EntryReader | Error {
    try {
      return new EntryReader(this.#fixedMoment(options), this.codec, options)
    } catch (error) {
      if (this.#runningDeferred || hasCode(error, 'LEVEL_SNAPSHOT_NOT_OPEN')) return error as Error
      throw error
    }
  }

  /** Upkeep suits a store of any kind, but only its own layer knows what may be written to it. */
  #writer(): Writer {
    const { writer, folder, view } = this.store
    if (view.schema.layer === this.layer) return writer
    throw new StoreError('LEVEL_NOT_SUPPORTED', `${folder} holds ${view.schema.layer}, and takes no plain keys`)
  }

  #notOpen(): unknown {
    return withOpenFailure(this, new StoreError('LEVEL_DATABASE_NOT_OPEN', 'Database is not open'))
  }

  #fixedMoment(scope: ReadScope): Moment {
    return scope.snapshot ? this.momentOf(scope) : this.store.versions.now()
  }

  #emptyBatch(): WriteBatch {
    if (this.#batch.rows.length > MAX_SCRATCH_BYTES) this.#batch = new WriteBatch()
    else this.#batch.clear()
    return this.#batch
  }

  #foundValue({ valueEncoding }: ReadOptions): unknown {
    const { data } = this.store.lookup.parts.values
    return this.codec.readValue(data, 0, data.length, valueEncoding)
  }

  #findMany(
    keys: unknown[],
    options: ReadOptions,
    keepBytes: number,
    absent: unknown,
    present: () => unknown,
  ): unknown {
    const moment = this.momentOf(options)
    const column = new Column()
    column.reserve(keys.length, keys.length * TYPICAL_KEY_BYTES)
    for (const key of keys) {
      this.codec.writeKey(key, column.data)
      column.endItem()
    }
    const results = new Array<unknown>(keys.length).fill(absent)
    const selection = moment.view.classes.select(options.class)
    lookupMany(this.store.lookup, moment, selection, column, (item) => (results[item] = present()), keepBytes)
    return paced(results, keys.length)
  }
}
