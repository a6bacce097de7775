// db_bench's workloads, for records of any shape.
import assert from 'node:assert/strict'
import { ascending, type Records } from '../data/records.js'
import { timeCall, type Timing } from '../timing.js'
import {
  chunks,
  type Fixture,
  type Opener,
  picks,
  scanRange,
  settledStore,
  timeWrites,
  writeBatches,
} from './driving.js'
import type { Workload } from './isolate.js'
import { openText, type Store, type Trial, type Write } from './store.js'

const BATCH_BYTES = 1_000_000

export type TextStore = Store<string>

/** Batches of 1,000 puts, or fewer where values are large. `shift` gives each key another's value. */
export function batchesOf(records: Records, order: number[], shift = 0): Write<string>[][] {
  const puts = order.map((n): Write<string> => ({ type: 'put', key: records.key(n), value: records.value(n + shift) }))
  return chunks(puts, Math.min(1000, BATCH_BYTES / records.value(0).length))
}

/** Reads a sample of the first `count` records back. */
export function holds(db: TextStore, records: Records, count: number, shift = 0): void {
  for (const n of picks(Math.min(count, 5000), count))
    assert.equal(db.getSync(records.key(n)), records.value(n + shift))
}

export function fill(records: Records, order: typeof ascending, open: Opener<string> = openText): Workload['run'] {
  return (trial) => {
    const batches = batchesOf(records, order(trial.count))
    return timeWrites(trial, open, {
      write: (db) => writeBatches(db, batches),
      check: (db) => holds(db, records, trial.count),
    })
  }
}

/** Times a change to a store that holds the first `count` records. */
export function changeFilled(
  trial: Trial,
  records: Records,
  write: (db: TextStore) => Promise<unknown>,
  check: (db: TextStore) => unknown,
): Promise<Timing> {
  const prepare = (db: TextStore): Promise<void> => writeBatches(db, batchesOf(records, ascending(trial.count)))
  return timeWrites(trial, openText, { prepare, write, check })
}

export function sizeOf(records: Records, { scale }: Trial): number {
  return Math.ceil(records.size * scale)
}

export function textFixture(trial: Trial, records: Records, open: Opener<string> = openText): Fixture<string> {
  const fill = (db: TextStore): Promise<void> => writeBatches(db, batchesOf(records, ascending(sizeOf(records, trial))))
  return { name: records.name, open, fill }
}

export function fullStore(trial: Trial, records: Records, open?: Opener<string>): Promise<TextStore> {
  const size = sizeOf(records, trial)
  return settledStore(trial, textFixture(trial, records, open), (db) =>
    picks(Math.min(4 * size, 150_000), size).forEach((n) => db.getSync(records.key(n))),
  )
}

/** Reads the keys, and returns how many gave the value at the same index. */
export type Reader = (db: TextStore, keys: string[], values: (string | undefined)[]) => number | Promise<number>

export const getEach: Reader = (db, keys, values) => {
  let right = 0
  for (let i = 0; i < keys.length; i++) if (db.getSync(keys[i]) === values[i]) right++
  return right
}

export function timeReads(db: TextStore, records: Records, numbers: number[], read = getEach): Promise<Timing> {
  const [keys, values] = [numbers.map(records.key), numbers.map(records.value)]
  return timeCall(
    () => read(db, keys, values),
    (right) => assert.equal(right, numbers.length),
  )
}

export function readRandom(records: Records, read = getEach, open: Opener<string> = openText): Workload['run'] {
  return async (trial) =>
    timeReads(await fullStore(trial, records, open), records, picks(trial.count, sizeOf(records, trial)), read)
}

/** As in db_bench, a missing key is a stored one with a dot added, so it lies inside the store's range. */
export function readMissing(records: Records): Workload['run'] {
  return async (trial) => {
    const keys = picks(trial.count, sizeOf(records, trial)).map((n) => Buffer.from(`${records.key(n)}.`).toString())
    const db = await fullStore(trial, records)
    const nothing = keys.map(() => undefined)
    return await timeCall(
      () => getEach(db, keys, nothing),
      (right) => assert.equal(right, keys.length),
    )
  }
}

/** Scans the first `count` records. */
export function timeScan(db: TextStore, records: Records, count: number, reverse: boolean): Promise<Timing> {
  const order = reverse ? ascending(count).reverse() : ascending(count)
  const keys = order.map(records.key)
  let [seen, right] = [0, 0]
  const visit = (key: string, value: string): void => {
    if (key === keys[seen] && value === records.value(order[seen])) right++
    seen++
  }
  return timeCall(
    () => scanRange(db, { lt: records.key(count), reverse }, visit),
    () => assert.deepEqual([seen, right], [count, count]),
  )
}

export function readInOrder(records: Records, reverse: boolean, open?: Opener<string>): Workload['run'] {
  return async (trial) => timeScan(await fullStore(trial, records, open), records, trial.count, reverse)
}
