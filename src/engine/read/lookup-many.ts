import type { Column } from '../../codec/column.js'
import { ByteKeys } from '../byte-keys.js'
import type { Selection } from '../classes.js'
import { Sorter } from '../sort.js'
import { ReadAhead } from '../table/read-ahead.js'
import type { Moment } from '../view.js'
import { type Lookup, WHOLE } from './lookup.js'

/** With a key for every so many bytes of table, one pass over the tables beats a read for each key. */
const SWEEP_BYTES_PER_KEY = 8192
const MIN_SWEEP_KEYS = 50_000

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
  const { starts, data } = keys
  for (let i = 0, previous = -1, found = false; i < keys.count; i++) {
    const item = order === undefined ? i : order[i]
    const again = previous >= 0 && keys.compare(item, keys, previous) === 0
    if (!again) found = lookup.find(moment, selection, data.view, starts[item], starts[item + 1], keepBytes)
    if (found) visit(item, again)
    previous = item
  }
}
