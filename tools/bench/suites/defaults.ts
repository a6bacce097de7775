// What an application meets that swaps this in for `level`, and has tuned neither.
import assert from 'node:assert/strict'
import { mkdirSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import type { Bench, Contender } from '../bench.js'
import { remove, scratch } from '../cache.js'
import { paths, times, uuids } from '../data/applications.js'
import { ascending, huge, large, numbered, type Records, shuffled } from '../data/records.js'
import { run } from '../programs.js'
import { chunks, session, timeWrites, writeBatches } from '../stores/driving.js'
import { holds as holdWorkloads } from '../stores/holds.js'
import { raceEngines, type Workload, type Workloads } from '../stores/isolate.js'
import { drain, fillQueue } from '../stores/queue.js'
import { compactAll, type Engine, type Level, LEVELS, openUntuned, type Trial } from '../stores/store.js'
import { batchesOf, fill, holds, type TextStore } from '../stores/text-workloads.js'
import { median, timeCall, timeCommand } from '../timing.js'

const { key, value } = numbered
const STORES = 200
const QUEUE = 1_000_000

function against(speed: number, count: number, run: Workload['run']): Workload {
  return { count, engines: LEVELS, targets: { 'classic-level': speed }, run }
}

/** The queue is drained by the process that filled it. */
function draining(limit: number): Workload['run'] {
  return async (trial) => {
    const path = scratch('queue')
    const db = await openUntuned(trial, path)
    await fillQueue(db, trial.count)
    const timing = await timeCall(
      () => drain(db, 0, trial.count, limit).then(() => db.close()),
      () =>
        session(trial, openUntuned, path, async (emptied) => assert.deepEqual(await emptied.iterator({}).all(), [])),
    )
    remove(path)
    return timing
  }
}

/** The seconds for an item, in each fifth of a queue that is drained singly. */
function drainByFifths(trial: Trial): Promise<number[]> {
  return session(trial, openUntuned, scratch('queue'), async (db) => {
    const fifth = Math.ceil(trial.count / 5)
    const seconds: number[] = []
    await fillQueue(db as Level, 5 * fifth)
    for (let first = 0; first < 5 * fifth; first += fifth) {
      const start = performance.now()
      await drain(db as Level, first, first + fifth, 1)
      seconds.push((performance.now() - start) / 1000 / fifth)
    }
    return seconds
  })
}

/** Times a read of a store that has just been opened. It gives the number of records that it found right. */
function reading(records: Records, read: (db: Level, records: Records) => Promise<number>): Workload['run'] {
  return async (trial) => {
    const path = scratch('read')
    await session(trial, openUntuned, path, async (db) => {
      await writeBatches(db, batchesOf(records, ascending(trial.count)))
      await compactAll(db as Level)
    })
    const timing = await session(trial, openUntuned, path, (db) =>
      timeCall(
        () => read(db as Level, records),
        (right) => assert.equal(right, trial.count),
      ),
    )
    remove(path)
    return timing
  }
}

async function scanValues(db: Level, records: Records): Promise<number> {
  let right = 0
  for await (const found of db.values()) if (found === records.value(right)) right++
  return right
}

async function listKeys(db: Level): Promise<number> {
  return (await db.keys().all()).filter((found, n) => found === key(n)).length
}

/** Clears the middle half of the keys. The time is for each one cleared. */
function clearing(compacts: boolean): Workload['run'] {
  return async (trial) => {
    const [from, to] = [trial.count >> 2, trial.count - (trial.count >> 2)]
    const timing = await timeWrites<string>(trial, openUntuned, {
      prepare: (db) => writeBatches(db, batchesOf(numbered, shuffled(trial.count))),
      write: async (db) => {
        await db.clear({ gte: key(from), lt: key(to) })
        if (compacts) await (db as Level).compactRange(key(from), key(to))
      },
      check: async (db) =>
        assert.deepEqual(
          (await (db as Level).keys().all()).map(Number),
          ascending(trial.count).toSpliced(from, to - from),
        ),
    })
    return { ...timing, operations: to - from }
  }
}

/** Writes records in random order, 1,000 at a time. `written` has their keys as the database holds them. */
function filling(write: (db: Level, entries: string[][]) => Promise<unknown>, written = numbered): Workload['run'] {
  return (trial) => {
    const pages = chunks(
      shuffled(trial.count).map((n) => [key(n), value(n)]),
      1000,
    )
    return timeWrites<string>(trial, openUntuned, {
      write: async (db) => {
        for (const page of pages) await write(db as Level, page)
      },
      check: (db) => holds(db, written, trial.count),
    })
  }
}

function chained(db: Level, entries: string[][]): Promise<void> {
  const batch = db.batch()
  for (const [key, value] of entries) batch.put(key, value)
  return batch.write()
}

const sublevels = new WeakMap<Level, Pick<TextStore, 'batch'>>()

function inSublevel(db: Level, entries: string[][]): Promise<unknown> {
  if (!sublevels.has(db)) sublevels.set(db, db.sublevel('users'))
  return sublevels.get(db)!.batch(entries.map(([key, value]) => ({ type: 'put', key, value })))
}

export const workloads: Workloads = {
  'a queue of 300,000, drained 500 at a time': against(2, 300_000, draining(500)),
  'a queue of 10,000, drained singly': against(2, 10_000, draining(1)),
  '100 kB values: written': against(1, 2000, fill(large, shuffled, openUntuned)),
  '100 kB values: scanned': against(1, 2000, reading(large, scanValues)),
  '100 kB values: keys listed': against(1, 2000, reading(large, listKeys)),
  '1 MB values: written': against(1, 200, fill(huge, shuffled, openUntuned)),
  '1 MB values: scanned': against(1, 200, reading(huge, scanValues)),
  '1 MB values: keys listed': against(1, 200, reading(huge, listKeys)),
  'ranged `clear`, a key': against(2, 400_000, clearing(false)),
  'ranged `clear` and `compactRange`, a key': against(1, 400_000, clearing(true)),
  'a put in chained batches': against(2, 300_000, filling(chained)),
  "a put in a sublevel's batches": against(
    2,
    300_000,
    filling(inSublevel, { ...numbered, key: (n) => `!users!${key(n)}` }),
  ),
  'a put among 10,000': against(2, 10_000, fill(numbered, shuffled, openUntuned)),
  'a put among 50,000': against(2, 50_000, fill(numbered, shuffled, openUntuned)),
  ...holdWorkloads,
}

/** Each document has an entry in an index by its e-mail address. */
async function writeDocuments(db: Level, records: Records, count: number): Promise<void> {
  for (const some of chunks(shuffled(count), 500)) {
    const batch = db.batch()
    for (const n of some) {
      const { email } = JSON.parse(records.value(n)) as { email: string }
      batch.put(records.key(n), records.value(n)).put(`!by-email!${email}!${records.key(n)}`, '')
    }
    await batch.write()
  }
}

export default async function (bench: Bench): Promise<void> {
  const trialOf = (engine: Engine, count: number): Trial => ({
    engine,
    threads: bench.threads,
    scale: bench.scale,
    count: bench.scaled(count),
  })
  const megabytes = async (
    engine: Engine,
    count: number,
    work: (db: Level, count: number) => Promise<void>,
  ): Promise<number> => {
    const [trial, path] = [trialOf(engine, count), scratch('sized')]
    await session(trial, openUntuned, path, (db) => work(db as Level, trial.count))
    const bytes = parseInt(await run(['du', '-sb', path]))
    remove(path)
    return bytes / 1e6
  }

  await raceEngines(bench, import.meta.url)

  for (const records of [uuids, times, paths]) {
    await bench.figure(`disk for 500,000 JSON documents and an index, under ${records.name}`, async () => {
      const work = (db: Level, count: number): Promise<void> =>
        writeDocuments(db, records, count).then(() => compactAll(db))
      const peer = await megabytes('classic-level', records.size, work)
      return {
        unit: 'MB',
        ours: await megabytes('ours', records.size, work),
        peers: { 'classic-level': peer },
        atMost: 1.2 * peer,
      }
    })
  }

  await bench.figure('disk left by a queue of a million, drained', async () => ({
    unit: 'MB',
    ours: await megabytes('ours', QUEUE, (db, count) => fillQueue(db, count).then(() => drain(db, 0, count, 500))),
    atMost: 4,
  }))

  await bench.table('a queue of a million, drained singly: µs an item, by fifth', async () => {
    const runs = await bench.repeated(() => drainByFifths(trialOf('ours', QUEUE)))
    const cells = runs[0].map((_, fifth) => (1e6 * median(runs.map((seconds) => seconds[fifth]))).toFixed(1))
    return [['first', 'second', 'third', 'fourth', 'last'], cells]
  })

  const manyStores =
    (engine: Engine, keys: number): Contender =>
    () => {
      const [folder, count] = [scratch('stores'), bench.scaled(STORES)]
      const program = fileURLToPath(new URL('../stores/many-stores.js', import.meta.url))
      mkdirSync(folder)
      return timeCommand([process.execPath, program, engine, folder, count, keys], (right) =>
        assert.equal(Number(right), count),
      ).finally(() => remove(folder))
    }
  for (const keys of [100, 5000]) {
    await bench.race(`200 stores open at once, each given ${keys.toLocaleString('en')} records`, {
      ours: manyStores('ours', keys),
      'classic-level': manyStores('classic-level', keys),
    })
  }
}
