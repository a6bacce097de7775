// How well the tables' models address real genomes, and what retraining takes and gives.
import assert from 'node:assert/strict'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { setTimeout } from 'node:timers/promises'
import { KmerLevel, LearnedLevel, type Retraining } from '../../../src/index.js'
import type { Bench } from '../bench.js'
import { lazy, scratch } from '../cache.js'
import { indexed } from '../commands/indexers.js'
import { genome, type GenomeName } from '../data/genomes.js'
import { Windows } from '../data/kmers.js'
import { learnedLevel, run } from '../programs.js'
import { K } from '../stores/packing.js'
import { median, timeCall, timeCommand } from '../timing.js'

const ROUNDS = 5
const LOOKUPS = 300_000

export default async function (bench: Bench): Promise<void> {
  await measureGenome(bench, 'ecoli', 'E. coli')
  await measureGenome(bench, 'chrX', 'chrX')
}

async function measureGenome(bench: Bench, name: GenomeName, title: string): Promise<void> {
  const { threads, scale } = bench
  const counted = lazy(async () => indexed({ file: await genome(name, scale), k: K, threads, layout: 'rows' }))
  const copy = async (): Promise<string> => {
    const db = scratch('retrained.db')
    await run(['cp', '-r', await counted(), db])
    // Otherwise the copy would be going to disk while the clock runs.
    await run(['sync', '-f', db])
    return db
  }
  const retrained = lazy(async () => {
    const db = await copy()
    let report!: Retraining
    const argv = [...learnedLevel, 'retrain', db, '--backend', 'wasm', '--json', '-t', threads]
    const { seconds } = await timeCommand(argv, (printed) =>
      assert.ok((report = JSON.parse(printed) as Retraining).adopted),
    )
    return { db, seconds, ...report }
  })
  const kmers = lazy(async () =>
    new Windows(await genome(name, scale)).sample(bench.scaled(LOOKUPS)).filter((kmer) => !kmer.includes('N')),
  )

  await bench.figure(`${title}: rows compared in the leaf`, async () => ({
    unit: '',
    ours: await rowsCompared(await counted(), await kmers()),
    atMost: 4,
  }))
  await bench.figure(`${title}: \`retrain\` on wasm, whole process`, async () => ({
    unit: 's',
    ours: (await retrained()).seconds,
    atMost: 30,
  }))
  await bench.figure(
    `${title}: longest hold on the event loop, reading and writing during \`retrain()\``,
    async () => ({ unit: 'ms', ours: await longestHold(await copy(), threads, await kmers()), atMost: 20 }),
  )
  await bench.figure(`${title}: \`count\` of a k-mer, after retraining`, async () => {
    const [before, ours] = await lookupNanoseconds(await counted(), (await retrained()).db, await kmers())
    return { unit: 'ns', ours, peers: { before } }
  })
}

/** Times the same lookups in two stores by turns, with their leaves cached, and checks that they agree. */
function lookupNanoseconds(first: string, second: string, kmers: string[]): Promise<number[]> {
  return reading(first, (a) =>
    reading(second, async (b) => {
      const expected = countAll(a, kmers)
      countAll(b, kmers)
      const seconds: number[][] = [[], []]
      for (let turn = 0; turn < 2 * ROUNDS; turn++) {
        const timing = await timeCall(
          () => countAll(turn % 2 ? b : a, kmers),
          (total) => assert.equal(total, expected),
        )
        seconds[turn % 2].push(timing.seconds)
      }
      return seconds.map((taken) => (median(taken) / kmers.length) * 1e9)
    }),
  )
}

async function reading<T>(location: string, use: (db: KmerLevel) => Promise<T>): Promise<T> {
  const db = new KmerLevel(location, { readOnly: true })
  await db.open()
  return use(db).finally(() => db.close())
}

function countAll(db: KmerLevel, kmers: string[]): number {
  let total = 0
  for (const kmer of kmers) total += db.count(kmer)
  return total
}

function rowsCompared(location: string, kmers: string[]): Promise<number> {
  return reading(location, async (db) => {
    assert.ok(kmers.every((kmer) => db.count(kmer) > 0))
    const { activity } = await LearnedLevel.prototype.stats.call(db)
    return activity.rowComparisons / activity.rowSearches
  })
}

async function longestHold(location: string, threads: number, kmers: string[]): Promise<number> {
  const db = new KmerLevel(location, { threads })
  await db.open()
  countAll(db, kmers.slice(0, 1000))
  const delays = monitorEventLoopDelay({ resolution: 1 })
  let training = true
  const serve = async (): Promise<void> => {
    for (let i = 0; training; i = (i + 1) % kmers.length) {
      await db.append(kmers[i], [i], { class: 'live' })
      assert.ok(db.count(kmers[i]) > 1)
      await setTimeout(1)
    }
  }
  delays.enable()
  await Promise.all([db.retrain({ backend: 'wasm' }).finally(() => (training = false)), serve()])
  delays.disable()
  await db.close()
  return delays.max / 1e6
}
