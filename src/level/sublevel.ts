import { type AbstractDeferOptions, AbstractSublevel, type AbstractSublevelOptions } from 'abstract-level'
import { checkedBatch } from './append.js'
import type { Data } from './codec.js'
import { explainingFailure, withOpenFailure } from './open-failure.js'
import type { AppendOptions } from './options.js'

/** abstract-level's sublevel, with `append`. */
export type Sublevel<Parent, K, V> = AbstractSublevel<Parent, Data, K, V> & {
  append<Key = K, Value = V>(key: Key, value: Value, options?: AppendOptions<Key, Value>): Promise<void>
}

type Options = AbstractSublevelOptions<unknown, unknown>

/** abstract-level's types leave out the methods that an implementation overrides. */
const inherited = AbstractSublevel.prototype as unknown as { _open(): Promise<void> }

class AppendingSublevel extends AbstractSublevel<unknown, Data, unknown, unknown> {
  append(key: unknown, value: unknown, options?: object): Promise<void> {
    return this.batch([{ type: 'put', key, value, append: true }], options)
  }

  override batch(...args: unknown[]): never {
    return checkedBatch(this, args, super.batch.bind(this) as () => unknown) as never
  }

  override deferAsync<T>(call: () => Promise<T>, options?: AbstractDeferOptions): Promise<T> {
    return super.deferAsync(call, options).catch((error: unknown) => Promise.reject(withOpenFailure(this, error)))
  }

  protected _open(): Promise<void> {
    return explainingFailure(this, () => inherited._open.call(this))
  }

  protected _sublevel(name: string, options: Options): unknown {
    return createSublevel(this, name, options)
  }
}

export function createSublevel(parent: unknown, name: string, options: Options): unknown {
  return new AppendingSublevel(parent, name, options)
}
