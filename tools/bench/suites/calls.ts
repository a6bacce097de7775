// The rest of abstract-level's calls, on db_bench's records. lmdb takes part where it has a like call.
import assert from 'node:assert/strict'
import type { Bench } from '../bench.js'
import { ascending, numbered, shuffled } from '../data/records.js'
import { chunks, inFlight, picks, putAlone, timeWrites } from '../stores/driving.js'
import { raceEngines, type Workload, type Workloads } from '../stores/isolate.js'
import { compactAll, type Level, LEVELS, openText } from '../stores/store.js'
import {
  changeFilled,
  fullStore,
  holds,
  type Reader,
  readRandom,
  sizeOf,
  type TextStore,
} from '../stores/text-workloads.js'
import { timeCall } from '../timing.js'

const RANGE = 20
const records = { ...numbered, name: 'calls', size: 300_000 }
const { key, value } = records
const [kilobytes, tenKilobytes] = [10, 100].map((times) => {
  const values = ascending(101).map((n) => Array.from({ length: times }, (_, i) => value(n * times + i)).join(''))
  return { ...records, value: (n: number) => values[n % values.length] }
})
/** The records as the database has them once a sublevel has written them. */
const nested = { ...records, key: (n: number) => `!users!${key(n)}` }

/** Asks about one key at a time; `ask` says whether the answer was right. */
function each(ask: (db: Level, key: string, value?: string) => Promise<boolean>): Workload['run'] {
  return readRandom(records, async (db, keys, values) => {
    let right = 0
    for (let i = 0; i < keys.length; i++) if (await ask(db as Level, keys[i], values[i])) right++
    return right
  })
}

function many(ask: (db: Level, keys: string[]) => Promise<unknown[]>, expected?: unknown): Workload['run'] {
  return readRandom(records, async (db, keys, values) => {
    let [i, right] = [0, 0]
    for (const some of chunks(keys, 1000)) {
      for (const answer of await ask(db as Level, some)) if (answer === (expected ?? values[i++])) right++
    }
    return right
  })
}

function shortRanges(reverse: boolean): Workload['run'] {
  return async (trial) => {
    const db = await fullStore(trial, records)
    const firsts = picks(trial.count, sizeOf(records, trial) - RANGE)
    const ranges = firsts.map((n) => ({ gte: key(n), lt: key(n + RANGE), reverse }))
    const read = async (): Promise<number> => {
      let right = 0
      for (const [i, range] of ranges.entries()) {
        const entries = await db.iterator(range).all()
        for (const [j, entry] of entries.entries())
          if (entry[1] === value(firsts[i] + (reverse ? RANGE - 1 - j : j))) right++
      }
      return right
    }
    return await timeCall(read, (right) => assert.equal(right, trial.count * RANGE))
  }
}

async function approximateSize(db: Level, from: string): Promise<boolean> {
  return (await db.approximateSize('', key(Number(from) + 100_000))) > 0
}

const seekEach: Reader = async (db, keys, values) => {
  const iterator = (db as Level).iterator()
  let right = 0
  for (let i = 0; i < keys.length; i++) {
    iterator.seek(keys[i])
    if ((await iterator.next())?.[1] === values[i]) right++
  }
  await iterator.close()
  return right
}

/** Reads the first `count` records with a call that takes a limit. */
function inOrder(
  read: (db: Level, limit: number) => Promise<string[]>,
  expected: (n: number) => string,
): Workload['run'] {
  return async (trial) => {
    const db = (await fullStore(trial, records)) as Level
    return await timeCall(
      () => read(db, trial.count),
      (all) => assert.deepEqual(all, ascending(trial.count).map(expected)),
    )
  }
}

async function forAwait(db: Level, limit: number): Promise<string[]> {
  const values: string[] = []
  for await (const entry of db.iterator({ limit })) values.push(entry[1])
  return values
}

async function readInSnapshot(db: Level, key: string, value?: string): Promise<boolean> {
  const snapshot = db.snapshot()
  const found = db.getSync(key, { snapshot })
  await snapshot.close()
  return found === value
}

/** Writes the first `count` records, in random order, to a new store. */
function writing(write: (db: Level, entries: string[][]) => Promise<void>, written = records): Workload['run'] {
  return (trial) => {
    const entries = shuffled(trial.count).map((n) => [key(n), written.value(n)])
    return timeWrites(trial, openText, {
      write: (db) => write(db as Level, entries),
      check: (db) => holds(db, written, trial.count),
    })
  }
}

async function putEach(db: TextStore, entries: string[][]): Promise<void> {
  for (const [key, value] of entries) await putAlone(db, key, value)
}

function putEachInSublevel(db: Level, entries: string[][]): Promise<void> {
  return putEach(db.sublevel('users'), entries)
}

async function chained(db: Level, entries: string[][]): Promise<void> {
  for (const some of chunks(entries, 1000)) {
    const batch = db.batch()
    for (const [key, value] of some) batch.put(key, value)
    await batch.write()
  }
}

async function putThenSeek(db: Level, entries: string[][]): Promise<void> {
  for (const [key, value] of entries) {
    await putAlone(db, key, value)
    assert.equal((await db.iterator({ gte: key, limit: 1 }).all())[0][1], value)
  }
}

/** Removes the first share of a filled store's records. The time is for each one removed. */
function removing(share: number, remove: (db: TextStore, count: number) => Promise<void>): Workload['run'] {
  return async (trial) => {
    const operations = Math.floor(trial.count * share)
    const check = async (db: TextStore): Promise<void> => {
      const left = (await db.iterator({}).all()).map(([key]) => Number(key))
      assert.deepEqual(left, ascending(trial.count).slice(operations))
    }
    return { ...(await changeFilled(trial, records, (db) => remove(db, operations), check)), operations }
  }
}

function deleteAndCompact(db: TextStore, count: number): Promise<void> {
  return db.clear({ lt: key(count) }).then(() => compactAll(db as Level))
}

function putting(width: number, options: { sync: boolean }): Workload['run'] {
  return writing((db, entries) => inFlight(entries.length, width, (i) => db.put(entries[i][0], entries[i][1], options)))
}

export const workloads: Workloads = {
  '`get`, awaited': { count: 30_000, run: each(async (db, key, value) => (await db.get(key)) === value) },
  '`has`, awaited': { count: 30_000, run: each((db, key) => db.has(key)) },
  '`getMany`, a key of 1,000': { count: 200_000, run: many((db, keys) => db.getMany(keys)) },
  '`hasMany`, a key of 1,000': { count: 200_000, engines: LEVELS, run: many((db, keys) => db.hasMany(keys), true) },
  'a range of 20': { count: 10_000, run: shortRanges(false) },
  'a range of 20, reversed': { count: 10_000, run: shortRanges(true) },
  '`seek` and `next`': { count: 20_000, engines: LEVELS, run: readRandom(records, seekEach) },
  '`for await`, an entry': { count: 200_000, engines: LEVELS, run: inOrder(forAwait, value) },
  '`keys().all()`, a key': {
    count: 200_000,
    engines: LEVELS,
    run: inOrder((db, limit) => db.keys({ limit }).all(), key),
  },
  '`values().all()`, a value': {
    count: 200_000,
    engines: LEVELS,
    run: inOrder((db, limit) => db.values({ limit }).all(), value),
  },
  '`snapshot`, one read, `close`': { count: 50_000, engines: LEVELS, run: each(readInSnapshot) },
  '`approximateSize`': { count: 10_000, engines: LEVELS, run: each(approximateSize) },
  'a put in chained batches of 1,000': {
    count: 200_000,
    engines: LEVELS,
    targets: { 'classic-level': 2 },
    run: writing(chained),
  },
  '`put`, each awaited': { count: 50_000, targets: { lmdb: 1 }, run: writing(putEach) },
  '`put` of 1,000 bytes, each awaited': { count: 20_000, run: writing(putEach, kilobytes) },
  '`put` of 10,000 bytes, each awaited': { count: 5000, run: writing(putEach, tenKilobytes) },
  '`put` to a sublevel, each awaited': { count: 20_000, engines: LEVELS, run: writing(putEachInSublevel, nested) },
  '`put` with `sync`, each awaited': {
    count: 500,
    engines: LEVELS,
    targets: { 'classic-level': 1 },
    run: putting(1, { sync: true }),
  },
  '`put` with `sync`, 100 in flight': { count: 5000, engines: LEVELS, run: putting(100, { sync: true }) },
  '`put` and a seek, in turn': { count: 20_000, run: writing(putThenSeek) },
  '`del`, 1,000 in flight': {
    count: 100_000,
    run: removing(0.9, (db, count) => inFlight(count, 1000, (n) => db.del(key(n)))),
  },
  '`clear` of all, a key': { count: 200_000, run: removing(1, (db) => db.clear({})) },
  '`clear` of half, a key': { count: 200_000, run: removing(0.5, (db, count) => db.clear({ lt: key(count) })) },
  '`clear` of half and `compactRange`, a key': {
    count: 200_000,
    engines: LEVELS,
    run: removing(0.5, deleteAndCompact),
  },
}

export default (bench: Bench): Promise<void> => raceEngines(bench, import.meta.url)
