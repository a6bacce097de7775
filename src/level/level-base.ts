import { AbstractLevel, type AbstractDeferOptions, type AbstractSnapshot } from 'abstract-level'
import { ByteBuffer } from '../codec/bytes.js'
import { Column } from '../codec/column.js'
import {
  DELETE,
  type Parts,
  PLAIN_SCHEMA,
  PUT,
  type Reader,
  type Schema,
  type Snapshot,
  Store,
  type StoreOptions,
  WHOLE,
  withinShard,
  type WriteBatch,
} from '../engine/index.js'
import { checkLocation, hasCode, StoreError } from '../errors.js'
import { afterTurnIfDue } from '../runtime/turns.js'
import { addOperation, type Operation, refuseAppendOptions } from './append.js'
import { type Codec, type Data, PLAIN_CODEC } from './codec.js'
import { EntryReader, type IteratorOptions } from './entry-reader.js'
import { EntryIterator, KeyIterator, ValueIterator } from './iterators.js'
import { type ManyKeys, ManyReads } from './many-reads.js'
import { explainingFailure, withOpenFailure } from './open-failure.js'
import type { AppendExtras, ClassOption, DatabaseOptions, SyncOption } from './options.js'
import { type EncodedReadOptions, rangeOf, type RangeOptions } from './range.js'
import { returnScratchBatch, takeScratchBatch } from './scratch-batch.js'
import type { Destination } from './shortcut.js'
import { ExplicitSnapshot } from './snapshot.js'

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

/** Where a read should look: any of its options will do. */
export interface ReadScope extends ClassOption {
  snapshot?: AbstractSnapshot | null
}

/** The private API that abstract-level asks of an implementation, on a `Store`. */
export class LevelBase<K, V> extends AbstractLevel<Data, K, V> {
  protected codec: Codec = PLAIN_CODEC
  /** The only kind of store to which it writes keys. */
  protected readonly layer: string = PLAIN_SCHEMA.layer
  protected readonly destination: Destination = {
    encoder: () => this.codec,
    write: (batch, options) => this.#write(batch, options),
  }
  #store: Store | undefined = undefined
  #runningDeferred = false
  #manyReads = new ManyReads()
  readonly #key = new ByteBuffer()

  constructor(
    readonly location: string,
    options?: DatabaseOptions<K, V>,
  ) {
    checkLocation(location)
    super(SUPPORTS, options)
  }

  override deferAsync<T>(call: () => Promise<T>, options?: AbstractDeferOptions): Promise<T> {
    return super.deferAsync(call, options).catch((error: unknown) => Promise.reject(withOpenFailure(this, error)))
  }

  protected get store(): Store {
    if (this.#store !== undefined) return this.#store
    throw this.#notOpen()
  }

  /** Upkeep suits a store of any kind, but only its own layer knows what may be written to it. */
  protected get ownStore(): Store {
    const { store } = this
    const { layer } = store.latest.schema
    if (layer === this.layer) return store
    throw new StoreError('LEVEL_NOT_SUPPORTED', `${store.folder} holds ${layer}, and takes no plain keys`)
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

  /** For a read that ends at once. */
  protected snapshotOf(scope: ReadScope | undefined): Snapshot {
    const snapshot = scope?.snapshot
    if (!snapshot) return this.store.latest
    // Throws if it has been closed.
    snapshot.ref()
    snapshot.unref()
    return (snapshot as ExplicitSnapshot).held
  }

  /** What an iterator scans. */
  protected sourceOf(snapshot: Snapshot, _options: IteratorOptions): Pick<Reader, 'scan'> {
    return snapshot.reader
  }

  /** As `Snapshot.find`. */
  protected find(key: unknown, scope: ReadScope | undefined, keepBytes: number): Parts | undefined {
    const bytes = this.#key
    const snapshot = this.snapshotOf(scope)
    bytes.length = 0
    this.codec.writeKey(key, bytes)
    return snapshot.reader.find(bytes, snapshot.classes.select(scope?.class), keepBytes)
  }

  protected _open(options: StoreOptions): Promise<void> {
    return explainingFailure(this, async () => {
      const store = await Store.open(this.location, options, () => this.newSchema(options))
      try {
        this.adopt(store, options)
      } catch (error) {
        await store.close()
        throw error
      }
      this.#store = store
      this.#manyReads = new ManyReads()
      this.#runningDeferred = true
      this.prependOnceListener('open', () => (this.#runningDeferred = false))
    })
  }

  /** Rejects `close()` with any background failure that no write has reported. The database is closed even then. */
  protected async _close(): Promise<void> {
    const { store } = this
    this.#store = undefined
    await store.close().catch((error: unknown) => {
      // abstract-level takes a throw from here to mean "still open", and wrapping `close` would resolve it a tick later
      // than its suite allows. A throw from the event rejects the call, and leaves the status right.
      this.once('closed', () => {
        throw error
      })
    })
  }

  protected _getSync(key: unknown, options: EncodedReadOptions): unknown {
    const parts = this.find(key, options, WHOLE)
    return parts === undefined ? undefined : this.#valueOf(parts, options)
  }

  protected _get(key: unknown, options: EncodedReadOptions): unknown {
    if (!this.store.latest.prepareLookups()) return this._getMany([key], options).then(([value]) => value)
    return afterTurnIfDue(this._getSync(key, options))
  }

  protected _has(key: unknown, options: EncodedReadOptions): unknown {
    if (!this.store.latest.prepareLookups()) return this._hasMany([key], options).then(([has]) => has)
    return afterTurnIfDue(this.find(key, options, 0) !== undefined)
  }

  protected _getMany(keys: unknown[], options: EncodedReadOptions): Promise<unknown[]> {
    return this.#readMany(keys, options, (parts) => this.#valueOf(parts, options))
  }

  protected _hasMany(keys: unknown[], options: EncodedReadOptions): Promise<unknown[]> {
    return this.#readMany(keys, options)
  }

  protected _put(key: unknown, value: unknown, options: SyncOption & AppendExtras): Promise<void> {
    refuseAppendOptions(options)
    const batch = takeScratchBatch()
    batch.add(this.codec, PUT, key, value)
    return this.#write(batch, options)
  }

  protected _del(key: unknown, options: SyncOption & AppendExtras): Promise<void> {
    refuseAppendOptions(options)
    const batch = takeScratchBatch()
    batch.add(this.codec, DELETE, key)
    return this.#write(batch, options)
  }

  protected _batch(operations: Operation[], options: SyncOption): Promise<void> {
    const batch = takeScratchBatch()
    for (const operation of operations) addOperation(batch, this.codec, operation)
    return this.#write(batch, options)
  }

  protected _clear(options: RangeOptions): Promise<void> {
    refuseAppendOptions(options)
    return this.ownStore.clear({
      range: withinShard(this.store.latest.schema.shard, rangeOf(this.codec, options)),
      reverse: options.reverse,
      limit: options.limit < 0 ? Infinity : options.limit,
      snapshot: options.snapshot ? this.snapshotOf(options) : undefined,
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

  protected _snapshot(options: object): ExplicitSnapshot {
    return new ExplicitSnapshot(this.store.now(), options)
  }

  #write(batch: WriteBatch, options: SyncOption | undefined): Promise<void> {
    const written = this.ownStore.write(batch, Boolean(options?.sync))
    returnScratchBatch(batch)
    return written
  }

  /** A closed snapshot is reported by the first read, and so is anything wrong with an iterator that was deferred. */
  #reader(options: IteratorOptions): EntryReader | Error {
    try {
      const snapshot = options.snapshot ? this.snapshotOf(options) : this.store.now()
      return new EntryReader(snapshot, this.codec, options, this.sourceOf(snapshot, options))
    } catch (error) {
      if (this.#runningDeferred || hasCode(error, 'LEVEL_SNAPSHOT_NOT_OPEN')) return error as Error
      throw error
    }
  }

  #notOpen(): unknown {
    return withOpenFailure(this, new StoreError('LEVEL_DATABASE_NOT_OPEN', 'Database is not open'))
  }

  #valueOf({ values: { data } }: Parts, { valueEncoding }: EncodedReadOptions): unknown {
    return this.codec.readValue(data, 0, data.length, valueEncoding)
  }

  #readMany(keys: unknown[], scope: ReadScope, valueOf?: ManyKeys['valueOf']): Promise<unknown[]> {
    const snapshot = scope.snapshot ? this.snapshotOf(scope) : this.store.now()
    const column = new Column()
    column.reserve(keys.length, keys.length * TYPICAL_KEY_BYTES)
    for (const key of keys) {
      this.codec.writeKey(key, column.data)
      column.endItem()
    }
    return this.#manyReads.read(snapshot, { keys: column, selection: snapshot.classes.select(scope.class), valueOf })
  }
}
