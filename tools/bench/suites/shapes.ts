// Records and stores unlike those that the engine was tuned on.
import assert from 'node:assert/strict'
import type { Bench } from '../bench.js'
import { remove, scratch } from '../cache.js'
import { paths, times, uuids } from '../data/applications.js'
import { ascending, large, numbered, shuffled, urls } from '../data/records.js'
import { chunks, picks, session, writeBatches } from '../stores/driving.js'
import { raceEngines, type Workload, type Workloads } from '../stores/isolate.js'
import { compactAll, LEVELS, openLevel, openText, type Trial } from '../stores/store.js'
import {
  batchesOf,
  fill,
  getEach,
  holds,
  readInOrder,
  readMissing,
  readRandom,
  type TextStore,
  timeReads,
} from '../stores/text-workloads.js'
import { timeCall, type Timing } from '../timing.js'

const SESSIONS = 30
const nested = { ...numbered, name: 'nested', size: 300_000 }

/** A sublevel within a sublevel, whose `close` and `compactRange` act on the whole database. lmdb needs no prefix. */
async function openSublevel(trial: Trial, path: string): Promise<TextStore> {
  if (trial.engine === 'lmdb') return openText(trial, path)
  const db = await openLevel(trial, path)
  const sublevel = db.sublevel(['accounts', 'sessions'])
  await sublevel.open()
  db.detachResource(sublevel)
  return Object.assign(sublevel, { close: () => db.close(), compactRange: () => compactAll(db) })
}

/** A store written in many short sessions, each spread over all keys, and never told to compact. */
function uncompacted(read: (db: TextStore, count: number) => Promise<Timing>): Workload['run'] {
  return async (trial) => {
    const path = scratch('sessions')
    for (const part of chunks(shuffled(trial.count), Math.ceil(trial.count / SESSIONS))) {
      await session(trial, openText, path, (db) => writeBatches(db, batchesOf(numbered, part)))
    }
    const timing = await session(trial, openText, path, (db) => read(db, trial.count))
    remove(path)
    return timing
  }
}

function tenKeys(use: (trial: Trial, filled: string) => Promise<void>): Workload['run'] {
  return async (trial) => {
    const path = scratch('ten')
    await create(trial, path)
    const repeat = async (): Promise<void> => {
      for (let i = 0; i < trial.count; i++) await use(trial, path)
    }
    return await timeCall(repeat, () => reopen(trial, path))
  }
}

function create(trial: Trial, path: string): Promise<void> {
  return session(trial, openText, path, async (db) => {
    await writeBatches(db, batchesOf(numbered, ascending(10)))
    assert.equal(db.getSync(numbered.key(9)), numbered.value(9))
  })
}

function reopen(trial: Trial, path: string): Promise<void> {
  return session(trial, openText, path, (db) => holds(db, numbered, 10))
}

function readUnflushed(size: number): Workload['run'] {
  return (trial) =>
    session(trial, openText, scratch('fresh'), async (db) => {
      await writeBatches(db, batchesOf(numbered, shuffled(size)))
      return await timeReads(db, numbered, picks(trial.count, size))
    })
}

export const workloads: Workloads = {
  'URL keys: fillrandom': { count: 200_000, run: fill(urls, shuffled) },
  'URL keys: readrandom': { count: 200_000, targets: { lmdb: 1.5 }, run: readRandom(urls) },
  'URL keys: readmissing': { count: 200_000, run: readMissing(urls) },
  'URL keys: readseq': { count: 200_000, run: readInOrder(urls, false) },
  'UUID keys: readrandom': { count: 200_000, targets: { lmdb: 1.5 }, run: readRandom(uuids) },
  'time keys: readrandom': { count: 200_000, targets: { lmdb: 1.5 }, run: readRandom(times) },
  'file paths: readrandom': { count: 200_000, targets: { lmdb: 1.1 }, run: readRandom(paths) },
  '100 kB values: fillrandom': { count: 2000, run: fill(large, shuffled) },
  '100 kB values: readrandom': { count: 4000, run: readRandom(large) },
  '100 kB values: readseq': { count: 2000, run: readInOrder(large, false) },
  'sublevel: fillrandom': { count: 200_000, engines: LEVELS, run: fill(nested, shuffled, openSublevel) },
  'sublevel: readrandom': { count: 200_000, targets: { lmdb: 1.5 }, run: readRandom(nested, getEach, openSublevel) },
  'sublevel: readseq': { count: 200_000, engines: LEVELS, run: readInOrder(nested, false, openSublevel) },
  'written in 30 sessions, uncompacted: readrandom': {
    count: 200_000,
    run: uncompacted((db, count) => timeReads(db, numbered, picks(count, count))),
  },
  '10,000 keys: fillrandom': { count: 10_000, run: fill(numbered, shuffled) },
  '50,000 keys just written: readrandom': { count: 200_000, run: readUnflushed(50_000) },
  'ten keys: readrandom': { count: 300_000, run: readUnflushed(10) },
  'ten keys: create, write, close': { count: 30, run: tenKeys((trial) => create(trial, scratch('ten'))) },
  'ten keys: open, read, close': { count: 30, run: tenKeys(reopen) },
}

export default (bench: Bench): Promise<void> => raceEngines(bench, import.meta.url)
