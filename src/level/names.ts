// The classes that `level` and `classic-level` export, so that this package can be installed in the place of either.
import { LearnedLevel } from './learned-level.js'
import type { GetManyOptions, GetOptions } from './level-types.js'
import type { DatabaseOptions } from './options.js'

export { LearnedLevel as ClassicLevel }

/** `LearnedLevel`, typed as `level` is: as if no key were ever missing. Programs for `level` compile only so. */
export interface Level<K = string, V = string> extends LearnedLevel<K, V> {
  get(key: K): Promise<V>
  get<Key = K, Value = V>(key: Key, options: GetOptions<Key, Value>): Promise<Value>
  getMany(keys: K[]): Promise<V[]>
  getMany<Key = K, Value = V>(keys: Key[], options: GetManyOptions<Key, Value>): Promise<Value[]>
}

export const Level = LearnedLevel as Pick<typeof LearnedLevel, keyof typeof LearnedLevel> &
  (new <K = string, V = string>(location: string, options?: DatabaseOptions<K, V>) => Level<K, V>)
