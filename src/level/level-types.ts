// The types that `level` and `classic-level` export, with the options that are added here.
import type {
  AbstractBatchOptions,
  AbstractChainedBatchWriteOptions,
  AbstractDelOptions,
  AbstractGetManyOptions,
  AbstractGetOptions,
  AbstractHasManyOptions,
  AbstractHasOptions,
  AbstractIterator,
  AbstractIteratorOptions,
  AbstractKeyIterator,
  AbstractKeyIteratorOptions,
  AbstractOpenOptions,
  AbstractPutOptions,
  AbstractSnapshot,
  AbstractValueIterator,
  AbstractValueIteratorOptions,
} from 'abstract-level'
import type { StoreOptions } from '../engine/index.js'
import type { BatchOperation as Operation, ClassicTuning, ReadExtras, SyncOption } from './options.js'

export interface OpenOptions
  extends AbstractOpenOptions, Omit<StoreOptions, keyof AbstractOpenOptions>, ClassicTuning {}
export interface GetOptions<K, V> extends AbstractGetOptions<K, V>, ReadExtras {}
export interface GetManyOptions<K, V> extends AbstractGetManyOptions<K, V>, ReadExtras {}
export interface HasOptions<K> extends AbstractHasOptions<K>, ReadExtras {}
export interface HasManyOptions<K> extends AbstractHasManyOptions<K>, ReadExtras {}
export interface PutOptions<K, V> extends AbstractPutOptions<K, V>, SyncOption {}
export interface DelOptions<K> extends AbstractDelOptions<K>, SyncOption {}
export interface BatchOptions<K, V> extends AbstractBatchOptions<K, V>, SyncOption {}
export interface ChainedBatchWriteOptions extends AbstractChainedBatchWriteOptions, SyncOption {}
export type StartEndOptions<K> = Pick<AbstractHasOptions<K>, 'keyEncoding'>
export type AdditionalIteratorOptions = ReadExtras
export type IteratorOptions<K, V> = AbstractIteratorOptions<K, V> & ReadExtras
export type KeyIteratorOptions<K> = AbstractKeyIteratorOptions<K> & ReadExtras
export type ValueIteratorOptions<K, V> = AbstractValueIteratorOptions<K, V> & ReadExtras

export type BatchOperation<_Database, K, V> = Operation<K, V>
export type Iterator<Database, K, V> = AbstractIterator<Database, K, V>
export type KeyIterator<Database, K> = AbstractKeyIterator<Database, K>
export type ValueIterator<Database, K, V> = AbstractValueIterator<Database, K, V>
export type Snapshot = AbstractSnapshot
