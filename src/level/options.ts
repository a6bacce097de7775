// What learned-level adds to the options of abstract-level's calls.
import type {
  AbstractBatchDelOperation,
  AbstractBatchOptions,
  AbstractBatchPutOperation,
  AbstractDatabaseOptions,
} from 'abstract-level'
import type { StoreOptions } from '../engine/index.js'

/** classic-level's tuning options are accepted, so that existing code runs unchanged. They have no effect. */
export interface ClassicTuning {
  blockRestartInterval?: number
  blockSize?: number
  cacheSize?: number
  maxFileSize?: number
  maxOpenFiles?: number
  multithreading?: boolean
}

export interface DatabaseOptions<K, V> extends AbstractDatabaseOptions<K, V>, StoreOptions, ClassicTuning {}

export interface ClassOption {
  /** Only the parts of this class. An unknown class throws. */
  class?: string
}

export interface ReadExtras extends ClassOption {
  /** Accepted from classic-level, with no effect. */
  fillCache?: boolean
  /** Accepted from classic-level, with no effect. */
  highWaterMarkBytes?: number
}

export interface SyncOption {
  /** Resolve only when this write, and all before it, would survive power loss. Default: false. */
  sync?: boolean
}

export interface WriteOptions<K, V> extends AbstractBatchOptions<K, V>, SyncOption {}

export interface AppendExtras {
  /** Add to the key's value instead of replacing it. */
  append?: boolean
  /** The class to append under. */
  class?: string
}

export interface AppendOptions<K, V> extends WriteOptions<K, V>, Omit<AppendExtras, 'append'> {}

/** Its `sublevel` may have any parent: naming the database's own type here would stop that being an `AbstractLevel`. */
export type BatchOperation<K, V> =
  (AbstractBatchPutOperation<unknown, K, V> & AppendExtras) | AbstractBatchDelOperation<unknown, K>
