import { ByteKeys } from '../../codec/byte-keys.js'
import type { Column } from '../../codec/column.js'
import { Sorter } from '../../codec/sort.js'
import { ReadAhead } from '../table/read-ahead.js'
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

function findEach(
  lookup: Lookup,
  scope: LookupScope,
  keys: Column,
  order: Int32Array | undefined,
  visit: Visitor,
): void {
  const { probes } = lookup
  let parts: Parts | undefined
  let previous = -1
  while (probes.length < 2 * GROUP_KEYS) probes.push(new Probe())
  for (let first = 0, waiting = 0; first < keys.count; first += GROUP_KEYS) {
    const count = Math.min(GROUP_KEYS, keys.count - first)
    for (let i = 0; i < count; i++) probes[waiting + i].item = order === undefined ? first + i : order[first + i]
    waiting = screen(lookup, scope, keys, waiting, waiting + count)
    // Where most keys are absent, the few that pass wait for company. Keys in order do not: they leave tables behind.
    if (waiting < GROUP_KEYS && first + count < keys.count && order === undefined) continue
    findLeaves(lookup, scope, waiting)
    for (let i = 0; i < waiting; i++) {
      const { item } = probes[i]
      const again = previous >= 0 && keys.compare(item, keys, previous) === 0
      if (!again) parts = lookup.complete(scope, probes[i])
      if (parts !== undefined) visit(item, parts, again)
      previous = item
    }
    waiting = 0
  }
}

/**
 * Takes a range of the probes through the filters, moves those that may find something to its start, and returns their
 * end. Each loop that touches memory is short, so that the processor has all its misses in flight at once.
 */
function screen(lookup: Lookup, { version, selection }: LookupScope, keys: Column, from: number, to: number): number {
  const { probes } = lookup
  const { runs, memtables, schema } = version
  const { starts, data } = keys
  let touched = 0
  for (let i = from; i < to; i++) touched ^= data.bytes[starts[probes[i].item]]
  for (let i = from; i < to; i++) {
    const probe = probes[i]
    probe.begin(data.view, starts[probe.item], starts[probe.item + 1])
    probe.findTables(runs)
    probe.hashForFilters()
  }
  for (let i = from; i < to; i++) touched ^= probes[i].touchFilters()
  lookup.touched = touched
  // A key that is in no table may yet be in a memtable, or be refused as another shard's.
  const keepsAll = memtables.length > 0 || schema.shard !== undefined
  let kept = from
  for (let i = from; i < to; i++) {
    const probe = probes[i]
    if (!probe.passRuns(selection.classId) && !keepsAll) continue
    probes[i] = probes[kept]
    probes[kept++] = probe
  }
  return kept
}

function findLeaves(lookup: Lookup, { version, sources }: LookupScope, count: number): void {
  const { probes } = lookup
  let touched = 0
  for (let i = 0; i < count; i++) probes[i].findLeaf()
  if (sources === undefined) for (let i = 0; i < count; i++) touched ^= probes[i].touchLeaf(version.cache.leaves)
  lookup.touched = touched
}
