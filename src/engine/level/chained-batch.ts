import { AbstractChainedBatch } from 'abstract-level'
import type { Store } from '../store.js'
import { type Encoder, WriteBatch } from '../write-batch.js'
import { addOperation, type Operation } from './append.js'
import type { SyncOption } from './options.js'

/** Encodes each operation as it is added. */
export class ChainedBatch<Database, K, V> extends AbstractChainedBatch<Database, K, V> {
  readonly #batch = new WriteBatch()
  readonly #store: Store
  readonly #encoder: Encoder

  constructor(db: Database, store: Store, encoder: Encoder) {
    super(db)
    this.#store = store
    this.#encoder = encoder
  }

  protected _put(_key: unknown, _value: unknown, operation: Operation): void {
    addOperation(this.#batch, this.#encoder, operation)
  }

  protected _del(_key: unknown, operation: Operation): void {
    addOperation(this.#batch, this.#encoder, operation)
  }

  protected _clear(): void {
    this.#batch.clear()
  }

  protected _write(options: SyncOption): Promise<void> {
    return this.#store.writer.write(this.#batch, Boolean(options.sync))
  }
}
