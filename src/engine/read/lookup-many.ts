import { ByteKeys } from '../../codec/byte-keys.js'
import type { Column } from '../../codec/column.js'
import { Sorter } from '../../codec/sort.js'
import type { LeafSource } from '../table/leaf-source.js'
import { ReadAhead } from '../table/read-ahead.js'
import * as group from './key-group.js'
import { keys as groupKeys, searches } from './key-group.js'
import type { Lookup, LookupScope } from './lookup.js'
import type { Parts } from './parts.js'

/** With a key for every so many bytes of table, one pass over the tables beats a read for each key. */
const SWEEP_BYTES_PER_KEY = 8192
/** Fewer keys do not repay their sorting. */
const MIN_SWEEP_KEYS = 50_000

/** Is given each key that is present. `again` means that it has the key, and so the parts, of the last call. */
export type Visitor = (item: number, parts: Parts, again: boolean) => void

let groupIsInUse = false

/** Looks up every key of a column, in no promised order. */
export function lookupMany(lookup: Lookup, scope: LookupScope, keys: Column, visit: Visitor): void {
  const { runs, cache } = scope.version
  const sweeps =
    keys.count >= MIN_SWEEP_KEYS && keys.count >= runs.reduce((sum, run) => sum + run.bytes, 0) / SWEEP_BYTES_PER_KEY
  // Keys in order need each table's index only once, so long as no group of them spans many tables.
  const order = sweeps || !cache.holdsAllIndexes ? sortedItems(keys) : undefined
  const size = sweeps || cache.holdsAllIndexes ? group.groupSize(runs.length) : 0
  if (size === 0 || groupIsInUse) return findEach(lookup, scope, keys, order, visit)
  const sources = sweeps ? runs.map(() => new ReadAhead()) : undefined
  groupIsInUse = true
  try {
    for (let first = 0, previous = -1; first < keys.count; first += size) {
      const end = group.fillGroup(keys, order, first, Math.min(size, keys.count - first))
      const screened = group.planSearches(scope, keys.data.view, end, !sweeps)
      previous = searchGroup(lookup, scope, sources, keys, end, previous, visit)
      // A group's hits come after all its misses, and must not pass for a streak.
      for (const run of screened) run.hitStreak = 0
    }
  } finally {
    groupIsInUse = false
  }
}

function findEach(
  lookup: Lookup,
  scope: LookupScope,
  keys: Column,
  order: Int32Array | undefined,
  visit: Visitor,
): void {
  const { starts, data } = keys
  let parts: Parts | undefined
  for (let i = 0, previous = -1; i < keys.count; i++) {
    const item = order === undefined ? i : order[i]
    const again = previous >= 0 && keys.compare(item, keys, previous) === 0
    if (!again) parts = lookup.find(scope, data.view, starts[item], starts[item + 1])
    if (parts !== undefined) visit(item, parts, again)
    previous = item
  }
}

function sortedItems(keys: Column): Int32Array {
  const order = new Int32Array(keys.count)
  for (let item = 0; item < keys.count; item++) order[item] = item
  new Sorter().sort(new ByteKeys(keys.data.view, keys.starts, keys.starts.subarray(1)), order, keys.count)
  return order
}

/** `previous` is the item that was searched for last, if it was present, or -1. Returns the same for the next group. */
function searchGroup(
  lookup: Lookup,
  scope: LookupScope,
  sources: LeafSource[] | undefined,
  column: Column,
  groupEnd: number,
  previous: number,
  visit: Visitor,
): number {
  const { runs, memtables, schema, cache } = scope.version
  const { view } = column.data
  // A key that is in no table may yet be in a memtable, or be refused as another shard's.
  const needsSearch = memtables.length === 0 && schema.shard === undefined
  for (let key = 0; key < groupEnd; key += group.KEY_FIELDS) {
    let search = groupKeys[key | group.FIRST_SEARCH]
    if (search < 0 && needsSearch) continue
    const start = groupKeys[key | group.START]
    const end = groupKeys[key | group.END]
    if (previous >= 0 && column.equals(previous, view, start, end)) {
      visit(groupKeys[key | group.ITEM], lookup.parts, true)
      continue
    }
    let isOver = lookup.begin(scope, view, start, end, groupKeys[key | group.HASH])
    for (; search >= 0 && !isOver; search = searches[search | group.NEXT_SEARCH]) {
      const age = searches[search | group.RUN]
      const run = runs[age]
      const source = sources === undefined ? cache.leaves : sources[age]
      isOver = lookup.searchRun(
        scope,
        source,
        run,
        run.tables[searches[search | group.TABLE]],
        searches[search | group.LEAF],
      )
    }
    const parts = lookup.parts.finish()
    previous = parts === undefined ? -1 : groupKeys[key | group.ITEM]
    if (parts !== undefined) visit(previous, parts, false)
  }
  return previous
}
