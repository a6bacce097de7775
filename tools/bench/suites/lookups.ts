// Every read call on E. coli's 31-mers. For all engines the caller starts from a string and ends with numbers.
import assert from 'node:assert/strict'
import type { Bench } from '../bench.js'
import { humanStretch } from '../data/genomes.js'
import { ecoliTruth, tally, type Truth, Windows } from '../data/kmers.js'
import { chunks, picks, scanRange, settledStore } from '../stores/driving.js'
import { raceEngines, ROW_LAYOUT, type Workload, type Workloads } from '../stores/isolate.js'
import { ecoliFixture, type KmerCalls, kmerCalls, type KmerStore, tallyEach } from '../stores/kmer-store.js'
import { K } from '../stores/packing.js'
import type { Trial } from '../stores/store.js'
import { timeCall, type Timing } from '../timing.js'

const READ_LENGTH = 150
/** Enough random reads to bring nearly all of any engine's blocks into its cache. */
const WARM_UP = 300_000

let truth: Truth

async function ecoliStore(trial: Trial): Promise<KmerStore> {
  const { windows } = (truth ??= await ecoliTruth(trial.scale))
  const warm = (db: KmerStore): number => tallyEach(db, windows.sample(Math.ceil(WARM_UP * trial.scale)))
  return await settledStore(trial, ecoliFixture(trial, truth), warm)
}

type Reader = (db: KmerStore, queries: string[], calls: KmerCalls) => number | Promise<number>

/** Runs the reader once untimed, to have it compiled, and then on `count` other queries. */
function present(read: Reader, answers: 'tallies' | 'counts' = 'tallies', length = K): Workload['run'] {
  return async (trial) => {
    const db = await ecoliStore(trial)
    const calls = kmerCalls(trial, db)
    const pass = (count: number): Promise<Timing> => {
      const starts = picks(count, truth.windows.count - length + K)
      const queries = starts.map((start) => truth.windows.at(start, length))
      let expected = 0
      for (const start of starts) for (let i = 0; i <= length - K; i++) expected += truth[answers][start + i]
      return timeCall(
        () => read(db, queries, calls),
        (sum) => assert.equal(sum, expected),
      )
    }
    await pass(Math.ceil(trial.count / 10))
    return await pass(trial.count)
  }
}

async function awaitEach(db: KmerStore, kmers: string[]): Promise<number> {
  let sum = 0
  for (const kmer of kmers) sum += tally(await db.get(kmer))
  return sum
}

async function getMany(db: KmerStore, kmers: string[]): Promise<number> {
  let sum = 0
  for (const some of chunks(kmers, 1000)) for (const positions of await db.getMany(some)) sum += tally(positions)
  return sum
}

function summing(ask: (calls: KmerCalls, query: string) => number): Reader {
  return (_, queries, calls) => queries.reduce((sum, query) => sum + ask(calls, query), 0)
}

function total(counts: Iterable<number>): number {
  let sum = 0
  for (const count of counts) sum += count
  return sum
}

async function absent(trial: Trial): Promise<Timing> {
  const db = await ecoliStore(trial)
  const human = new Windows(await humanStretch())
  tallyEach(db, human.sample(Math.ceil(trial.count / 10)))
  const kmers = human.sample(trial.count)
  return await timeCall(
    () => tallyEach(db, kmers),
    (sum) => assert.equal(sum, 0),
  )
}

/** Reads all the k-mers that start with A. */
async function iterate(trial: Trial): Promise<Timing> {
  const db = await ecoliStore(trial)
  let [operations, sum, expected] = [0, 0, 0]
  for (let position = 0; position < truth.windows.count; position++) {
    const kmer = truth.windows.at(position)
    if (kmer[0] === 'A') expected += position + 1 + kmer.charCodeAt(K - 1)
  }
  const visit = (kmer: string, positions: number[]): void => {
    operations++
    sum += tally(positions) + positions.length * kmer.charCodeAt(K - 1)
  }
  const timing = await timeCall(
    () => scanRange(db, { lt: 'C'.padEnd(K, 'A') }, visit),
    () => assert.equal(sum, expected),
  )
  return { ...timing, operations }
}

async function neighbors(trial: Trial): Promise<Timing> {
  const calls = kmerCalls(trial, await ecoliStore(trial))
  const { windows } = truth
  const walks = picks(trial.count, windows.count - 2).map((start) => [0, 1, 2].map((step) => windows.at(start + step)))
  const joined = ([before, kmer, after]: string[]): boolean => {
    const { next, previous } = calls.neighbors(kmer)
    return previous.includes(before) && next.includes(after)
  }
  return await timeCall(() => walks.every(joined), assert.ok)
}

/** The same work, with ours in the row layout. */
function asRows(run: Workload['run']): Workload['run'] {
  return (trial) => run({ ...trial, layout: 'rows' })
}

export const workloads: Workloads = {
  '`getSync` of a k-mer, present': {
    count: 500_000,
    targets: { 'classic-level': 5, lmdb: 2 },
    run: present(tallyEach),
  },
  '`getSync` of a k-mer, absent': { count: 500_000, targets: { 'classic-level': 3 }, run: absent },
  '`get` of a k-mer, awaited': { count: 100_000, targets: { 'classic-level': 10 }, run: present(awaitEach) },
  '`getMany`, a k-mer of 1,000': { count: 300_000, targets: { 'classic-level': 6 }, run: present(getMany) },
  'as rows: `getSync` of a k-mer': {
    count: 500_000,
    targets: { 'classic-level': 6, lmdb: 2.5 },
    run: asRows(present(tallyEach)),
  },
  'as rows: `getMany`, a k-mer of 1,000': { count: 300_000, targets: { lmdb: 4 }, run: asRows(present(getMany)) },
  'iteration, a k-mer': { count: 1, targets: { 'classic-level': 3 }, run: iterate },
  '`count`': {
    count: 200_000,
    within: { [ROW_LAYOUT]: 1.3 },
    run: present(
      summing((calls, kmer) => calls.count(kmer)),
      'counts',
    ),
  },
  '`locate`': {
    count: 200_000,
    run: present(summing((calls, kmer) => tally(calls.locate(kmer).map(({ offset }) => offset)))),
  },
  '`counts` of a 150-base read': {
    count: 10_000,
    targets: { lmdb: 12 },
    run: present(
      summing((calls, read) => total(calls.counts(read))),
      'counts',
      READ_LENGTH,
    ),
  },
  '`scan` of a 150-base read': {
    count: 10_000,
    targets: { lmdb: 12 },
    run: present(
      summing((calls, read) => tally(calls.scan(read).positions)),
      'tallies',
      READ_LENGTH,
    ),
  },
  '`neighbors`': { count: 50_000, run: neighbors },
}

export default (bench: Bench): Promise<void> => raceEngines(bench, import.meta.url)
