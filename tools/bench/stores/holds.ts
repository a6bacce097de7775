// Asynchronous calls that have much to do. Each time is the longest that one keeps the event loop waiting.
import assert from 'node:assert/strict'
import { remove, scratch } from '../cache.js'
import { ascending, huge, numbered, type Records } from '../data/records.js'
import { longestHold } from '../timing.js'
import { chunks, picks, session } from './driving.js'
import type { Workload, Workloads } from './isolate.js'
import { compactAll, type Level, LEVELS, openUntuned } from './store.js'

/** A prime above any count, so that its multiples reach every number, out of order. */
const SCATTER = 2_654_435_761

const { key } = numbered
const tiny: Records = { ...numbered, value: () => '1' }

/** Each batch is made when it is needed, or the collector would hold the loop for the benchmark's own objects. */
async function putAll(db: Level, records: Records, count: number): Promise<void> {
  const size = Math.min(1000, 1e6 / records.value(0).length)
  for (let first = 0; first < count; first += size) {
    const some = ascending(Math.min(size, count - first)).map((i) => ((first + i) * SCATTER) % count)
    await db.batch(some.map((n) => ({ type: 'put', key: key(n), value: records.value(n) })))
  }
}

async function deleteAll(db: Level, count: number): Promise<void> {
  for (const some of chunks(ascending(count), 1000)) await db.batch(some.map((n) => ({ type: 'del', key: key(n) })))
}

type Step = (db: Level, count: number) => Promise<unknown>

function holding(count: number, prepare: Step, work: Step): Workload {
  const run: Workload['run'] = async (trial) => {
    const path = scratch('held')
    const seconds = await session(trial, openUntuned, path, async (db) => {
      await prepare(db as Level, trial.count)
      return await longestHold(() => work(db as Level, trial.count))
    })
    remove(path)
    return { seconds, operations: 1 }
  }
  return { count, engines: LEVELS, run }
}

const written =
  (records: Records): Step =>
  (db, count) =>
    putAll(db, records, count)
const reopened =
  (records: Records): Step =>
  (db, count) =>
    written(records)(db, count)
      .then(() => db.close())
      .then(() => db.open())

export const holds: Workloads = {
  'longest hold: writing a million records, and `close`': holding(
    1e6,
    async () => {},
    (db, count) => putAll(db, numbered, count).then(() => db.close()),
  ),
  'longest hold: the first `get` after a million writes': holding(1e6, written(tiny), async (db) =>
    assert.equal(await db.get(key(7)), '1'),
  ),
  'longest hold: the first iterator after a million writes': holding(1e6, written(tiny), async (db) =>
    assert.deepEqual(await db.keys({ limit: 1 }).all(), [key(0)]),
  ),
  'longest hold: an iterator past 300,000 deletes': holding(
    1e6,
    (db, count) => reopened(numbered)(db, count).then(() => deleteAll(db, Math.floor(0.3 * count))),
    async (db, count) => assert.deepEqual(await db.keys({ limit: 1 }).all(), [key(Math.floor(0.3 * count))]),
  ),
  'longest hold: `getMany` of 10,000 keys, just opened': holding(1e6, reopened(numbered), async (db, count) =>
    assert.ok((await db.getMany(picks(10_000, count).map(key))).every(Boolean)),
  ),
  'longest hold: `getMany` of 200 values of 1 MB': holding(200, reopened(huge), async (db, count) =>
    assert.ok((await db.getMany(ascending(count).map(key), { valueEncoding: 'buffer' })).every(Boolean)),
  ),
  'longest hold: scanning 200 values of 1 MB': holding(200, reopened(huge), async (db, count) => {
    let seen = 0
    for await (const value of db.values()) if (value === huge.value(seen)) seen++
    assert.equal(seen, count)
  }),
  'longest hold: `clear` of half a million, and `compactRange`': holding(1e6, reopened(numbered), async (db, count) => {
    await db.clear({ lt: key(count >> 1) })
    await compactAll(db)
    assert.deepEqual(await db.keys({ limit: 1 }).all(), [key(count >> 1)])
  }),
}
