import { StoreError } from '../../errors.js'

/** The keys from `from` up to, but not including, `to`. A missing bound is no bound. */
export interface KeyRange {
  from?: Uint8Array
  to?: Uint8Array
}

/** The very next key in byte order, which turns an inclusive upper bound into an exclusive one. */
export function successor(key: Uint8Array): Buffer {
  return Buffer.concat([key], key.length + 1)
}

export function contains({ from, to }: KeyRange, key: Uint8Array): boolean {
  return (!from || Buffer.compare(from, key) <= 0) && (!to || Buffer.compare(key, to) < 0)
}

export function isEmpty({ from, to }: KeyRange): boolean {
  return to !== undefined && (from ? Buffer.compare(from, to) >= 0 : to.length === 0)
}

/** The keys from `first` to `last`, both included. */
export function spanning(first: Uint8Array, last: Uint8Array): KeyRange {
  return { from: first, to: successor(last) }
}

/** Whether any key from `first` to `last`, both included, is in the range. */
export function overlaps({ from, to }: KeyRange, first: Uint8Array, last: Uint8Array): boolean {
  return (!from || Buffer.compare(from, last) <= 0) && (!to || Buffer.compare(first, to) < 0)
}

/** The pieces that sorted keys cut a range into. */
export function cut(range: KeyRange, keys: Uint8Array[]): KeyRange[] {
  const bounds = [range.from, ...keys, range.to]
  return bounds.slice(1).map((to, i) => ({ from: bounds[i], to }))
}

/** Gives a range's missing bounds those of a shard, and refuses a range that reaches beyond it. */
export function withinShard(shard: KeyRange | undefined, range: KeyRange): KeyRange {
  if (shard === undefined) return range
  const { from = shard.from, to = shard.to } = range
  const isOutside = (bound?: Uint8Array): boolean =>
    bound !== undefined && !contains({ from: shard.from, to: shard.to && successor(shard.to) }, bound)
  if (isOutside(from) || isOutside(to)) throw outOfShard()
  return { from, to }
}

function outOfShard(): StoreError {
  return new StoreError('LEARNED_OUT_OF_RANGE', 'this store is one shard, and the key belongs to another: merge them')
}

/** A shard knows nothing of the keys outside its range, so it must not call them absent, nor take them. */
export function checkInShard(shard: KeyRange, key: DataView, start: number, end: number): void {
  if (!contains(shard, new Uint8Array(key.buffer, start, end - start))) throw outOfShard()
}
