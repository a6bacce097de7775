import { type AbstractDeferOptions, AbstractSublevel, type AbstractSublevelOptions } from 'abstract-level'
import { appendAsBatch, checkedBatch } from './append.js'
import type { Data } from './codec.js'
import { explainingFailure, withOpenFailure } from './open-failure.js'
import type { AppendOptions } from './options.js'
import { Shortcut } from './shortcut.js'

/** abstract-level's sublevel, with `append`. */
export type Sublevel<Parent, K, V> = AbstractSublevel<Parent, Data, K, V> & {
  append<Key = K, Value = V>(key: Key, value: Value, options?: AppendOptions<Key, Value>): Promise<void>
}

type Options = AbstractSublevelOptions<unknown, unknown>

/** abstract-level's types leave out the methods that an implementation overrides. */
const inherited = AbstractSublevel.prototype as unknown as { _open(): Promise<void> }

class AppendingSublevel extends AbstractSublevel<unknown, Data, unknown, unknown> {
  readonly #shortcut: Shortcut

  constructor(parent: unknown, above: Shortcut, name: string, options: Options) {
    super(parent, name, options)
    this.#shortcut = new Shortcut(this, AppendingSublevel.prototype, above.destination, above)
  }

  override put(key: unknown, value: unknown, options?: object): Promise<void> {
    return this.#shortcut.batch([{ type: 'put', key, value }], options) ?? super.put(key, value, options!)
  }

  override del(key: unknown, options?: object): Promise<void> {
    return this.#shortcut.batch([{ type: 'del', key }], options) ?? super.del(key, options!)
  }

  append(key: unknown, value: unknown, options?: object): Promise<void> {
    return this.batch(...appendAsBatch(key, value, options))
  }

  override batch(...args: unknown[]): never {
    const written = this.#shortcut.batch(args[0], args[1])
    return (written ?? checkedBatch(this, args, super.batch.bind(this) as () => unknown)) as never
  }

  override deferAsync<T>(call: () => Promise<T>, options?: AbstractDeferOptions): Promise<T> {
    return super.deferAsync(call, options).catch((error: unknown) => Promise.reject(withOpenFailure(this, error)))
  }

  protected _open(): Promise<void> {
    return explainingFailure(this, () => inherited._open.call(this))
  }

  protected _sublevel(name: string, options: Options): unknown {
    return createSublevel(this, this.#shortcut, name, options)
  }
}

export function createSublevel(parent: unknown, above: Shortcut, name: string, options: Options): unknown {
  return new AppendingSublevel(parent, above, name, options)
}
