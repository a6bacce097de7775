// Keys that take each step towards their leaves together, so that the processor waits for the memory of many at once.
// The loops are short, and their state is in arrays that are constants, which V8 reads in a third of the instructions.
// So a thread has one group.
import type { Column } from '../../codec/column.js'
import { hashBytes } from '../../codec/hash.js'
import type { LeafCache } from '../table/leaf-cache.js'
import { fetchListed, listFetch } from '../table/leaf-fetcher.js'
import type { Run } from '../table/run.js'
import type { Table } from '../table/table.js'
import { asksFilter, type LookupScope } from './lookup.js'

/** Enough to keep a core's misses in flight where most are absent, and few enough that their leaves stay in L1. */
const MAX_KEYS = 64
const MAX_SEARCHES = 1024

// The fields of a key in `keys`. A key is known by where they start.
export const ITEM = 0
export const START = 1
export const END = 2
/** The first of its searches, which go from the newest run to the oldest, or -1. */
export const FIRST_SEARCH = 3
/** Two words, if a filter or a memtable needs them. */
export const HASH = 4
/** In the run that is being screened. */
const KEY_TABLE = 6
export const KEY_FIELDS = 8
export const keys = new Int32Array(MAX_KEYS * KEY_FIELDS)

// The same for `searches`: one for each key and run whose filter has let it through.
const KEY = 0
export const RUN = 1
export const TABLE = 2
const PLACE = 3
export const LEAF = 4
export const NEXT_SEARCH = 5
const SEARCH_FIELDS = 8
export const searches = new Int32Array((MAX_SEARCHES + 1) * SEARCH_FIELDS)

/** Only keeps the compiler from dropping the loads that fetch memory ahead. */
const touched = new Int32Array(1)

/** How many keys a group can have, in so many runs. */
export function groupSize(runs: number): number {
  return Math.min(MAX_KEYS, Math.floor(MAX_SEARCHES / runs))
}

/** Makes the group of `count` keys, from `first` on in `order` or in the column. Returns the end of `keys`. */
export function fillGroup(
  { starts, data }: Column,
  order: Int32Array | undefined,
  first: number,
  count: number,
): number {
  const end = count * KEY_FIELDS
  for (let key = 0, next = first; key < end; key += KEY_FIELDS, next++) {
    const item = order === undefined ? next : order[next]
    keys[key | ITEM] = item
    keys[key | START] = starts[item]
    keys[key | END] = starts[item + 1]
    keys[key | FIRST_SEARCH] = -1
  }
  if (order !== undefined) touchKeys(data.bytes, end)
  return end
}

/**
 * Gives each key its searches. With `fetches`, what they will read of cached leaves is brought from memory. Returns the
 * runs whose filters turned a key away.
 */
export function planSearches(
  { version, selection }: LookupScope,
  bytes: DataView,
  end: number,
  fetches: boolean,
): Run[] {
  const { runs, memtables, cache } = version
  const screened: Run[] = []
  if (memtables.length > 0 || runs.some((run) => asksFilter(run, selection))) hashKeys(bytes, end)
  let listed = 0
  for (let age = 0; age < runs.length; age++) {
    const run = runs[age]
    const asks = asksFilter(run, selection)
    const before = listed
    chooseTables(run, bytes, end)
    if (asks) touchFilters(run.tables, end)
    listed = asks ? screen(run.tables, age, selection.classId, end, listed) : passAll(age, end, listed)
    if ((listed - before) / SEARCH_FIELDS < end / KEY_FIELDS) screened.push(run)
    place(run.tables, bytes, before, listed)
  }
  touchFences(runs, listed)
  const cached = locate(runs, cache.leaves, bytes, listed)
  if (fetches) touched[0] ^= fetchListed(cached, cache.leaves, bytes)
  return screened
}

function touchKeys(bytes: Uint8Array, end: number): void {
  for (let key = 0; key < end; key += KEY_FIELDS) touched[0] ^= bytes[keys[key | START]]
}

function hashKeys(bytes: DataView, end: number): void {
  for (let key = 0; key < end; key += KEY_FIELDS) hashBytes(bytes, keys[key | START], keys[key | END], keys, key | HASH)
}

function chooseTables(run: Run, bytes: DataView, end: number): void {
  const isAlone = run.tables.length === 1
  for (let key = 0; key < end; key += KEY_FIELDS) {
    keys[key | KEY_TABLE] = isAlone ? 0 : run.tableFor(bytes, keys[key | START], keys[key | END])
  }
}

function touchFilters(tables: readonly Table[], end: number): void {
  let bits = 0
  for (let key = 0; key < end; key += KEY_FIELDS) {
    const { loadedFilter } = tables[keys[key | KEY_TABLE]]
    if (loadedFilter !== undefined) bits ^= loadedFilter.touch(keys[key | HASH])
  }
  touched[0] ^= bits
}

/** Lists a search for every key, and keeps those that pass: a filter's answers cannot be predicted. */
function screen(tables: readonly Table[], age: number, classId: number, end: number, search: number): number {
  for (let key = 0; key < end; key += KEY_FIELDS) {
    const { filter } = tables[listSearch(search, key, age)]
    const passes = filter === undefined ? 1 : filter.passes(keys[key | HASH], keys[key | (HASH + 1)], classId)
    search = (search + Math.imul(passes, SEARCH_FIELDS)) | 0
  }
  return search
}

function passAll(age: number, end: number, search: number): number {
  for (let key = 0; key < end; key += KEY_FIELDS, search += SEARCH_FIELDS) listSearch(search, key, age)
  return search
}

/** Returns the table. */
function listSearch(search: number, key: number, age: number): number {
  searches[search | KEY] = key
  searches[search | RUN] = age
  return (searches[search | TABLE] = keys[key | KEY_TABLE])
}

function place(tables: readonly Table[], bytes: DataView, from: number, to: number): void {
  for (let search = from; search < to; search += SEARCH_FIELDS) {
    const key = searches[search | KEY]
    const { root } = tables[searches[search | TABLE]].fences
    searches[search | PLACE] = root.placeOf(bytes, keys[key | START], keys[key | END])
    searches[search | NEXT_SEARCH] = keys[key | FIRST_SEARCH]
    keys[key | FIRST_SEARCH] = search
  }
}

function touchFences(runs: readonly Run[], end: number): void {
  let bits = 0
  for (let search = 0; search < end; search += SEARCH_FIELDS) {
    bits ^= runs[searches[search | RUN]].tables[searches[search | TABLE]].fences.touch(searches[search | PLACE])
  }
  touched[0] ^= bits
}

/** Finds each search's leaf. Returns how many of them are listed for fetching. */
function locate(runs: readonly Run[], cache: LeafCache, bytes: DataView, end: number): number {
  let cached = 0
  for (let search = 0; search < end; search += SEARCH_FIELDS) {
    const key = searches[search | KEY]
    const { fences } = runs[searches[search | RUN]].tables[searches[search | TABLE]]
    const leaf = fences.leafAt(searches[search | PLACE], bytes, keys[key | START], keys[key | END])
    searches[search | LEAF] = leaf
    cached = listFetch(cached, cache, fences.index, leaf, keys[key | START], keys[key | END])
  }
  return cached
}
