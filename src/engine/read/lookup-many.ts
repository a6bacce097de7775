import { ByteKeys } from '../../codec/byte-keys.js'
import type { Column } from '../../codec/column.js'
import { Sorter } from '../../codec/sort.js'
import { ReadAhead } from '../table/read-ahead.js'
import { ANY_CLASS } from '../table/table-filter.js'
import type { Version } from '../version/version.js'
import type { Lookup, LookupScope } from './lookup.js'
import type { Parts } from './parts.js'
import { Probe } from './probe.js'

/** With a key for every so many bytes of table, one pass over the tables beats a read for each key. */
const SWEEP_BYTES_PER_KEY = 8192
/** Fewer keys do not repay their sorting. */
const MIN_SWEEP_KEYS = 50_000
/** This many keys take each step of a lookup together: about as many misses as a core keeps in flight. */
const GROUP_KEYS = 32

/** Is given each key that is present. `again` means that it has the key, and so the parts, of the last call. */
export type Visitor = (item: number, parts: Parts, again: boolean) => void

const items = new Int32Array(GROUP_KEYS)

/** Looks up every key of a column, in no promised order. */
export function lookupMany(lookup: Lookup, scope: LookupScope, keys: Column, visit: Visitor): void {
  const { runs, cache } = scope.version
  const tableBytes = runs.reduce((sum, run) => sum + run.bytes, 0)
  const sweeps = keys.count >= Math.max(MIN_SWEEP_KEYS, tableBytes / SWEEP_BYTES_PER_KEY)
  // Keys in order need each table's index only once.
  if (!sweeps && cache.holdsAllIndexes) return findEach(lookup, scope, keys, undefined, visit)
  const order = new Int32Array(keys.count)
  for (let item = 0; item < keys.count; item++) order[item] = item
  new Sorter().sort(new ByteKeys(keys.data.view, keys.starts, keys.starts.subarray(1)), order, keys.count)
  findEach(lookup, sweeps ? { ...scope, sources: runs.map(() => new ReadAhead()) } : scope, keys, order, visit)
}

/** Writes to `out` what the filters say of each key, as `TableFilter.soleClass`. No row is read. */
export function probeMany(lookup: Lookup, version: Version, keys: Column, wanted: Uint8Array, out: Int32Array): void {
  const { probes } = lookup
  for (let first = 0; first < keys.count; first += GROUP_KEYS) {
    const count = Math.min(GROUP_KEYS, keys.count - first)
    for (let i = 0; i < count; i++) items[i] = first + i
    beginGroup(lookup, version, keys, count, true)
    for (let i = 0; i < count; i++)
      out[first + i] = isInMemtables(version, probes[i]) ? ANY_CLASS : probes[i].soleClass(wanted)
  }
}

export function isInMemtables({ memtables }: Version, probe: Probe): boolean {
  for (let i = 0; i < memtables.length; i++) {
    if (memtables[i].newest(probe.hash[0], probe.key, probe.start, probe.end) >= 0) return true
  }
  return false
}

function findEach(
  lookup: Lookup,
  scope: LookupScope,
  keys: Column,
  order: Int32Array | undefined,
  visit: Visitor,
): void {
  const { probes } = lookup
  let parts: Parts | undefined
  for (let first = 0, previous = -1; first < keys.count; first += GROUP_KEYS) {
    const count = Math.min(GROUP_KEYS, keys.count - first)
    for (let i = 0; i < count; i++) items[i] = order === undefined ? first + i : order[first + i]
    beginGroup(lookup, scope.version, keys, count, false)
    findLeaves(lookup, scope, count)
    for (let i = 0; i < count; i++) {
      const item = items[i]
      const again = previous >= 0 && keys.compare(item, keys, previous) === 0
      if (!again) parts = lookup.complete(scope, probes[i])
      if (parts !== undefined) visit(item, parts, again)
      previous = item
    }
  }
}

/** Each loop that touches memory is short, so that the processor has all its misses in flight at once. */
function beginGroup(lookup: Lookup, { runs }: Version, keys: Column, count: number, needsAllFilters: boolean): void {
  const { probes } = lookup
  const { starts, data } = keys
  let touched = 0
  while (probes.length < count) probes.push(new Probe())
  for (let i = 0; i < count; i++) touched ^= data.bytes[starts[items[i]]]
  for (let i = 0; i < count; i++) {
    probes[i].begin(data.view, starts[items[i]], starts[items[i] + 1])
    probes[i].findTables(runs)
  }
  for (let i = 0; i < count; i++) touched ^= probes[i].touchFilters(needsAllFilters)
  lookup.touched = touched
}

function findLeaves(lookup: Lookup, { version, selection, sources }: LookupScope, count: number): void {
  const { probes } = lookup
  let touched = 0
  for (let i = 0; i < count; i++) probes[i].nextRun(selection.classId)
  if (sources === undefined) for (let i = 0; i < count; i++) touched ^= probes[i].touchLeaf(version.cache.leaves)
  lookup.touched = touched
}
