import assert from 'node:assert/strict'
import { LearnedLevel } from 'learned-level'
import { Column } from '../../../src/codec/column.js'
import type { Table } from '../../../src/engine/table/table.js'
import { picks } from '../stores/driving.js'
import { median, timeCall } from '../timing.js'
import { storeOf } from './searches.js'

const KEYS = 50_000
const ROUNDS = 15

export interface LeafTime {
  /** Nanoseconds to find a leaf. */
  predicted: number
  measured: number
  bytesPerLeaf: number
}

/** For the largest table of each store. They have the same rows, and take turns. */
export async function leafTimes(locations: string[]): Promise<LeafTime[]> {
  const stores = locations.map((location) => new LearnedLevel(location, { readOnly: true }))
  try {
    await Promise.all(stores.map((db) => db.open()))
    const tables = stores.map((db) =>
      storeOf(db).versions.current.tables.reduce((a, b) => (b.entry.rows > a.entry.rows ? b : a)),
    )
    const keys = sampleOf(stores[0], tables[0])
    const expected = sumOfLeaves(tables[0], keys)
    const seconds = tables.map((): number[] => [])
    for (let turn = 0; turn < ROUNDS * tables.length; turn++) {
      const table = tables[turn % tables.length]
      const timing = await timeCall(
        () => sumOfLeaves(table, keys),
        (sum) => assert.equal(sum, expected),
      )
      seconds[turn % tables.length].push(timing.seconds)
    }
    return tables.map(({ model, index }, i) => ({
      predicted: model.provenance.cost,
      measured: (median(seconds[i]) / keys.count) * 1e9,
      bytesPerLeaf: model.root.bytes / index.leaves,
    }))
  } finally {
    await Promise.all(stores.map((db) => db.close()))
  }
}

/** Random keys of the table, in random order. */
function sampleOf(db: object, { entry }: Table): Column {
  const all = new Column()
  const scan = storeOf(db)
    .latest.keyspace(entry.keyspace)
    .scan({ range: { from: entry.firstKey, to: entry.lastKey }, values: 'none' })
  while (scan.next()) all.pushRange(scan.rows.keys, scan.from, scan.to)
  scan.close()
  const sample = new Column()
  for (const key of picks(KEYS, all.count)) sample.pushFrom(all, key)
  return sample
}

/** Each key waits for the last one's leaf, as it would in a lookup. */
function sumOfLeaves(table: Table, { starts, data: { view }, count }: Column): number {
  let sum = 0
  for (let key = 0, leaf = 0; key < count; key += 1 + (leaf >>> 31)) {
    sum += leaf = table.leafOf(view, starts[key], starts[key + 1])
  }
  return sum
}
