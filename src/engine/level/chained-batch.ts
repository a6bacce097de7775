import { AbstractChainedBatch } from 'abstract-level'
import { type Encoder, WriteBatch } from '../write-batch.js'
import type { Writer } from '../write/writer.js'
import { addOperation, type Operation } from './append.js'
import type { SyncOption } from './options.js'

/** Encodes each operation as it is added. */
export class ChainedBatch<Database, K, V> extends AbstractChainedBatch<Database, K, V> {
  readonly #batch = new WriteBatch()
  readonly #writer: () => Writer
  readonly #encoder: Encoder

  constructor(db: Database, writer: () => Writer, encoder: Encoder) {
    super(db)
    this.#writer = writer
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
    return this.#writer().write(this.#batch, Boolean(options.sync))
  }
}
