import { AbstractChainedBatch } from 'abstract-level'
import { addOperation, checkJoinable, type Operation } from './append.js'
import type { SyncOption } from './options.js'
import { takeScratchBatch } from './scratch-batch.js'
import type { GivenOperation, Shortcut } from './shortcut.js'

type Options = Omit<GivenOperation, 'type' | 'key' | 'value'> | null | undefined

const NO_OPTIONS = {}

/** Encodes each operation as it is added. */
export class EncodingBatch<Database, K, V> extends AbstractChainedBatch<Database, K, V> {
  readonly #batch = takeScratchBatch()
  readonly #shortcut: Shortcut
  /** abstract-level too decides at the start who is to see the operations. */
  readonly #isUnwatched: boolean
  /** It writes no batch that it takes for empty, so the first operation goes its way. */
  #mayPassBy = false
  #passedBy = 0

  constructor(db: Database, shortcut: Shortcut) {
    super(db)
    this.#shortcut = shortcut
    this.#isUnwatched = shortcut.isClear
  }

  override get length(): number {
    return super.length + this.#passedBy
  }

  override put(key: unknown, value: unknown, options?: object): this {
    if (this.#passesBy('put', key, value, options)) return this
    if ((options as Options)?.append) checkJoinable(this.db as never, options!)
    return super.put(key, value, options!)
  }

  override del(key: unknown, options?: object): this {
    return this.#passesBy('del', key, undefined, options) ? this : super.del(key, options!)
  }

  protected _put(_key: unknown, _value: unknown, operation: Operation): void {
    this.#add(operation)
  }

  protected _del(_key: unknown, operation: Operation): void {
    this.#add(operation)
  }

  protected _clear(): void {
    this.#batch.clear()
    this.#mayPassBy = false
    this.#passedBy = 0
  }

  protected _write(options: SyncOption): Promise<void> {
    this.#mayPassBy = false
    return this.#shortcut.destination.write(this.#batch, options)
  }

  protected async _close(): Promise<void> {
    this.#mayPassBy = false
  }

  #add(operation: Operation): void {
    addOperation(this.#batch, this.#shortcut.destination.encoder(), operation)
    this.#mayPassBy = this.#isUnwatched
  }

  #passesBy(type: string, key: unknown, value: unknown, options: Options): boolean {
    if (!this.#mayPassBy || !this.#shortcut.add(this.#batch, type, key, value, options ?? NO_OPTIONS)) return false
    this.#passedBy++
    return true
  }
}
