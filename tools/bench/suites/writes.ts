// Writing E. coli's 31-mers with their positions, in the genome's order, which is random order for a store.
import assert from 'node:assert/strict'
import type { KmerLevel } from 'learned-level'
import type { Bench } from '../bench.js'
import { lazy } from '../cache.js'
import { genome } from '../data/genomes.js'
import { Windows } from '../data/kmers.js'
import { chunks, inFlight, picks, putAlone, timeWrites, writeBatches } from '../stores/driving.js'
import { raceEngines, type Workload, type Workloads } from '../stores/isolate.js'
import { type KmerStore, openKmers } from '../stores/kmer-store.js'
import type { Trial } from '../stores/store.js'
import { longestHold, type Timing } from '../timing.js'

const READ_BACK = 5000

const ecoli = lazy(async () => new Windows(await genome('ecoli')))

type Put = { type: 'put'; key: string; value: number[] }

async function firstKmers(count: number): Promise<Put[]> {
  const windows = await ecoli()
  return Array.from({ length: count }, (_, position) => ({ type: 'put', key: windows.at(position), value: [position] }))
}

function putting(write: (db: KmerStore, puts: Put[]) => Promise<void>): Workload['run'] {
  return async (trial) => {
    const puts = await firstKmers(trial.count)
    // Of a repeated k-mer's puts in flight together, a peer may keep any.
    const check = (db: KmerStore): void => {
      for (const i of picks(READ_BACK, puts.length)) {
        assert.deepEqual(
          db.getSync(puts[i].key)?.map((position) => puts[position].key),
          [puts[i].key],
        )
      }
    }
    return await timeWrites(trial, openKmers, { write: (db) => write(db, puts), check })
  }
}

function batched(size: number): Workload['run'] {
  return putting((db, puts) => writeBatches(db, chunks(puts, size)))
}

const concurrent = putting((db, puts) => inFlight(puts.length, 1000, (i) => db.put(puts[i].key, puts[i].value)))

async function putEach(db: KmerStore, puts: Put[]): Promise<void> {
  for (const { key, value } of puts) await putAlone(db, key, value)
}

/** Gives each k-mer its position as one that may be there already. A peer has to read the value first. */
function addingEach(add: (db: KmerStore, put: Put, trial: Trial) => Promise<unknown>): Workload['run'] {
  return async (trial) => {
    const puts = await firstKmers(trial.count)
    const write = async (db: KmerStore): Promise<void> => {
      for (const put of puts) await add(db, put, trial)
    }
    const check = (db: KmerStore): void => {
      for (const i of picks(READ_BACK, puts.length))
        assert.equal(db.getSync(puts[i].key)?.filter((at) => at === i).length, 1)
    }
    return await timeWrites(trial, openKmers, { write, check })
  }
}

function readAndPut(db: KmerStore, { key, value }: Put): Promise<unknown> {
  return putAlone(db, key, db.getSync(key)?.concat(value) ?? value)
}

function appendAlone(db: KmerStore, put: Put, { engine }: Trial): Promise<unknown> {
  return engine === 'ours' ? (db as KmerLevel).append(put.key, put.value) : readAndPut(db, put)
}

/** The longest that a timer waits, in milliseconds, while k-mers are put one by one and the store is closed. */
async function holdWhilePutting(trial: Trial): Promise<number> {
  let seconds = 0
  await putting(async (db, puts) => {
    seconds = await longestHold(() => putEach(db, puts).then(() => db.close()))
  })(trial)
  return 1000 * seconds
}

/** Adds a position to stored k-mers. A peer has to read each value first. */
async function append(trial: Trial): Promise<Timing> {
  const puts = [...new Map((await firstKmers(trial.count)).map((put) => [put.key, put])).values()]
  const batches = chunks(puts, 10_000)
  const write = async (db: KmerStore): Promise<void> => {
    for (const batch of batches) {
      await db.batch(
        trial.engine === 'ours'
          ? batch.map(({ key, value }) => ({ type: 'put', append: true, key, value }))
          : batch.map(({ key, value }) => ({ type: 'put', key, value: db.getSync(key)!.concat(value) })),
      )
    }
  }
  const check = (db: KmerStore): void => {
    for (const i of picks(READ_BACK, puts.length))
      assert.deepEqual(db.getSync(puts[i].key), [...puts[i].value, ...puts[i].value])
  }
  const timing = await timeWrites(trial, openKmers, { prepare: (db) => writeBatches(db, batches), write, check })
  return { ...timing, operations: puts.length }
}

export const workloads: Workloads = {
  'a k-mer in batches of 10,000': { count: 1_000_000, targets: { 'classic-level': 3 }, run: batched(10_000) },
  'a k-mer in batches of 10': { count: 100_000, targets: { 'classic-level': 5 }, run: batched(10) },
  '`put` of a k-mer, 1,000 in flight': { count: 500_000, targets: { 'classic-level': 3 }, run: concurrent },
  '`put` of a k-mer, each awaited': { count: 50_000, targets: { lmdb: 1 }, run: putting(putEach) },
  '`put` of a k-mer, each awaited, a million of them': {
    count: 1_000_000,
    engines: ['ours', 'lmdb'],
    targets: { lmdb: 1 },
    run: putting(putEach),
  },
  '`append` to a k-mer, each awaited': { count: 50_000, targets: { lmdb: 1 }, run: addingEach(appendAlone) },
  '`getSync` and `put` of a k-mer, in turn': { count: 50_000, run: addingEach(readAndPut) },
  '`append` to a k-mer, in batches of 10,000': { count: 250_000, run: append },
}

export default async function (bench: Bench): Promise<void> {
  // The smaller store is flushed on the calling thread, by code that is not compiled yet.
  for (const count of [150_000, 2_000_000]) {
    const trial: Trial = { engine: 'ours', threads: bench.threads, scale: bench.scale, count: bench.scaled(count) }
    await bench.figure(`${count.toLocaleString('en')} puts, each awaited: the longest wait of a timer`, async () => ({
      unit: 'ms',
      ours: await bench.median(() => holdWhilePutting(trial)),
      atMost: 20,
    }))
  }
  await raceEngines(bench, import.meta.url)
}
