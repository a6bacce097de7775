import type { Column } from '../../codec/column.js'
import { ByteKeys } from '../byte-keys.js'
import type { Selection } from '../classes.js'
import { Sorter } from '../sort.js'
import { ReadAhead } from '../table/read-ahead.js'
import type { Moment } from '../view.js'
import { type Lookup, WHOLE } from './lookup.js'
import { Probe } from './probe.js'

/** With a key for every so many bytes of table, one pass over the tables beats a read for each key. */
const SWEEP_BYTES_PER_KEY = 8192
const MIN_SWEEP_KEYS = 50_000
/** This many keys take each step of a lookup together. */
const GROUP_KEYS = 32

/** Is told of each key that is present, while `lookup.parts` holds it. `again` means that it had the last call's key. */
export type Visitor = (item: number, again: boolean) => void

/** Looks up every key of a column, in no promised order. `keepBytes` is as in `Lookup.find`. */
export function lookupMany(
  lookup: Lookup,
  moment: Moment,
  selection: Selection,
  keys: Column,
  visit: Visitor,
  keepBytes = WHOLE,
): void {
  const tableBytes = moment.view.runs.reduce((sum, run) => sum + run.bytes, 0)
  const sweeps = keys.count >= Math.max(MIN_SWEEP_KEYS, tableBytes / SWEEP_BYTES_PER_KEY)
  // Keys in order need each table's index only once.
  if (!sweeps && moment.view.cache.holdsAllIndexes) {
    return findEach(lookup, moment, selection, keys, undefined, visit, keepBytes)
  }
  const order = new Int32Array(keys.count)
  for (let item = 0; item < keys.count; item++) order[item] = item
  new Sorter().sort(new ByteKeys(keys.data.view, keys.starts, keys.starts.subarray(1)), order, keys.count)
  if (sweeps) lookup.sources = moment.view.runs.map(() => new ReadAhead())
  try {
    findEach(lookup, moment, selection, keys, order, visit, keepBytes)
  } finally {
    lookup.sources = undefined
  }
}

function findEach(
  lookup: Lookup,
  moment: Moment,
  selection: Selection,
  keys: Column,
  order: Int32Array | undefined,
  visit: Visitor,
  keepBytes: number,
): void {
  const { probes } = lookup
  while (probes.length < GROUP_KEYS) probes.push(new Probe())
  for (let first = 0, previous = -1, found = false; first < keys.count; first += GROUP_KEYS) {
    const count = Math.min(GROUP_KEYS, keys.count - first)
    for (let i = 0; i < count; i++) items[i] = order === undefined ? first + i : order[first + i]
    aimGroup(lookup, moment, selection, keys, count)
    for (let i = 0; i < count; i++) {
      const item = items[i]
      const again = previous >= 0 && keys.compare(item, keys, previous) === 0
      if (!again) found = lookup.complete(moment, selection, probes[i], keepBytes)
      if (found) visit(item, again)
      previous = item
    }
  }
}

const items = new Int32Array(GROUP_KEYS)

/** Each loop that touches memory is short, so that the processor has all its misses in flight at once. */
function aimGroup(lookup: Lookup, { view }: Moment, { classId }: Selection, keys: Column, count: number): void {
  const { probes } = lookup
  const { starts, data } = keys
  let touched = 0
  for (let i = 0; i < count; i++) touched ^= data.bytes[starts[items[i]]]
  for (let i = 0; i < count; i++) {
    probes[i].begin(data.view, starts[items[i]], starts[items[i] + 1])
    probes[i].findTables(view.runs)
  }
  for (let i = 0; i < count; i++) touched ^= probes[i].touchFilters()
  for (let i = 0; i < count; i++) probes[i].aim(classId)
  if (lookup.sources === undefined) for (let i = 0; i < count; i++) touched ^= probes[i].touchLeaf(view.cache)
  lookup.touched = touched
}
