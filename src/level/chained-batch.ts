import { AbstractChainedBatch } from 'abstract-level'
import { WriteBatch } from '../engine/index.js'
import { addOperation, type Operation } from './append.js'
import type { SyncOption } from './options.js'
import type { OperationOptions, Shortcut } from './shortcut.js'

const NO_OPTIONS: OperationOptions = {}

/** abstract-level's types have `length` as a field, which `super` cannot reach. */
const inheritedLength = (batch: object): number => Reflect.get(AbstractChainedBatch.prototype, 'length', batch)

/** Encodes each operation as it is added. */
export class EncodingBatch<Database, K, V> extends AbstractChainedBatch<Database, K, V> {
  readonly #batch = new WriteBatch()
  readonly #shortcut: Shortcut
  /** As in abstract-level, hooks and listeners count only if they were there when the batch was made. */
  #mayTakeShortcut: boolean
  /** The operations that abstract-level has not seen. */
  #unseen = 0

  constructor(db: Database, shortcut: Shortcut) {
    super(db)
    this.#shortcut = shortcut
    this.#mayTakeShortcut = shortcut.isClear
  }

  override get length(): number {
    return inheritedLength(this) + this.#unseen
  }

  override put(key: unknown, value: unknown, options?: object): this {
    return this.#added('put', key, value, options) ? this : super.put(key, value, options!)
  }

  override del(key: unknown, options?: object): this {
    return this.#added('del', key, undefined, options) ? this : super.del(key, options!)
  }

  override write(options?: object): Promise<void> {
    this.#mayTakeShortcut = false
    return super.write(options!)
  }

  override close(): Promise<void> {
    this.#mayTakeShortcut = false
    return super.close()
  }

  protected _put(_key: unknown, _value: unknown, operation: Operation): void {
    addOperation(this.#batch, this.#shortcut.destination.encoder(), operation)
  }

  protected _del(_key: unknown, operation: Operation): void {
    addOperation(this.#batch, this.#shortcut.destination.encoder(), operation)
  }

  protected _clear(): void {
    this.#batch.clear()
    this.#unseen = 0
  }

  protected _write(options: SyncOption): Promise<void> {
    return this.#shortcut.destination.write(this.#batch, options)
  }

  /** abstract-level must see the first operation, or it would take the batch for empty and not write it. */
  #added(type: Operation['type'], key: unknown, value: unknown, options: OperationOptions | undefined): boolean {
    if (!this.#mayTakeShortcut || this.#batch.rows.length === 0) return false
    if (!this.#shortcut.add(this.#batch, type, key, value, options ?? NO_OPTIONS)) return false
    this.#unseen++
    return true
  }
}
