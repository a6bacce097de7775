import { AbstractChainedBatch } from 'abstract-level'
import { type Encoder, WriteBatch } from '../engine/index.js'
import { addOperation, type Operation } from './append.js'
import type { SyncOption } from './options.js'

type Write = (batch: WriteBatch, options: SyncOption) => Promise<void>

/** Encodes each operation as it is added. */
export class EncodingBatch<Database, K, V> extends AbstractChainedBatch<Database, K, V> {
  readonly #batch = new WriteBatch()
  readonly #write: Write
  readonly #encoder: Encoder

  constructor(db: Database, write: Write, encoder: Encoder) {
    super(db)
    this.#write = write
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
    return this.#write(this.#batch, options)
  }
}
