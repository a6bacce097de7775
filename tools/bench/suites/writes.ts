// Writing E. coli's 31-mers with their positions, in the genome's order, which is random order for a store.
import assert from 'node:assert/strict'
import type { Bench } from '../bench.js'
import { lazy } from '../cache.js'
import { genome } from '../data/genomes.js'
import { Windows } from '../data/kmers.js'
import { chunks, inFlight, picks, putAlone, timeWrites, writeBatches } from '../stores/driving.js'
import { raceEngines, type Workload, type Workloads } from '../stores/isolate.js'
import { type KmerStore, openKmers } from '../stores/kmer-store.js'
import type { Trial } from '../stores/store.js'
import type { Timing } from '../timing.js'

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

const oneByOne = putting(async (db, puts) => {
  for (const { key, value } of puts) await putAlone(db, key, value)
})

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
  'a k-mer in batches of 10': { count: 100_000, run: batched(10) },
  '`put` of a k-mer, 1,000 in flight': { count: 500_000, targets: { 'classic-level': 3 }, run: concurrent },
  '`put` of a k-mer, each awaited': { count: 50_000, targets: { 'classic-level': 0.9 }, run: oneByOne },
  '`append` to a k-mer, in batches of 10,000': { count: 250_000, run: append },
}

export default (bench: Bench): Promise<void> => raceEngines(bench, import.meta.url)
