// What the models save: the same engine with binary searches, with counted models and with retrained ones.
import assert from 'node:assert/strict'
import { setTimeout } from 'node:timers/promises'
import { KmerLevel, type Retraining } from 'learned-level'
import type { Bench, Contender } from '../bench.js'
import { lazy, remove, scratch } from '../cache.js'
import { indexed } from '../commands/indexers.js'
import { paths, times, uuids } from '../data/applications.js'
import { genome, type GenomeName } from '../data/genomes.js'
import { Windows } from '../data/kmers.js'
import { ascending, numbered, type Records, urls } from '../data/records.js'
import { leafTimes } from '../models/leaf-times.js'
import { Reader } from '../models/readers.js'
import type { Search } from '../models/searches.js'
import { learnedLevel, run } from '../programs.js'
import { picks, writeBatches } from '../stores/driving.js'
import { K } from '../stores/packing.js'
import { compactAll, openLevel } from '../stores/store.js'
import { batchesOf } from '../stores/text-workloads.js'
import { longestHold, timeCommand } from '../timing.js'

/** Many short turns cancel a machine's drift better than a few long ones. */
const LOOKUPS = 25_000
const TURNS_PER_ROUND = 7
/** A key comes round again only long after its leaf has left the processor's cache. */
const BATCHES = 23

interface KeySet {
  title: string
  holdsKmers: boolean
  /** Times as fast as with no models, and as with a binary search for the root. */
  targets?: [number, number]
  build: () => Promise<string>
  /** Gives a function that draws random keys which are present. */
  keys: () => Promise<() => string[]>
}

export default async function (bench: Bench): Promise<void> {
  const sets = [
    kmerSet(bench, 'E. coli as rows', 'ecoli', 'rows'),
    kmerSet(bench, 'chrX as rows', 'chrX', 'rows'),
    kmerSet(bench, 'E. coli as sequence', 'ecoli', 'sequence'),
    kmerSet(bench, 'chrX as sequence', 'chrX', 'sequence'),
    textSet(bench, 'UUIDs in sublevels', uuids),
    textSet(bench, 'times', times),
    textSet(bench, '16 digits', numbered),
    textSet(bench, 'URLs', urls),
    textSet(bench, 'file paths', paths),
  ]
  for (const set of sets) await measure(bench, set)
}

function kmerSet(bench: Bench, title: string, name: GenomeName, layout: 'rows' | 'sequence'): KeySet {
  const { threads, scale } = bench
  return {
    title,
    holdsKmers: true,
    targets: layout === 'rows' ? [1.7, 1.15] : undefined,
    build: async () =>
      indexed({ file: await genome(name, scale), k: K, threads, layout: layout === 'rows' ? layout : undefined }),
    async keys() {
      const windows = new Windows(await genome(name, scale))
      const count = bench.scaled(LOOKUPS)
      return () =>
        windows
          .sample(2 * count)
          .filter((kmer) => !kmer.includes('N'))
          .slice(0, count)
    },
  }
}

function textSet(bench: Bench, title: string, records: Records): KeySet {
  const size = bench.scaled(records.size)
  return {
    title,
    holdsKmers: false,
    targets: [1.4, 1.15],
    async build() {
      const location = scratch(records.name)
      const db = await openLevel({ engine: 'ours', threads: bench.threads, scale: bench.scale, count: size }, location)
      await writeBatches(db, batchesOf(records, ascending(size)))
      await compactAll(db)
      await db.close()
      return location
    },
    keys: async () => () => picks(bench.scaled(LOOKUPS), size).map(records.key),
  }
}

async function measure(bench: Bench, { title, holdsKmers, targets, build, keys }: KeySet): Promise<void> {
  const made: string[] = []
  const readers: Reader[] = []
  const draw = lazy(async () => drawnAhead(await keys()))
  const counted = lazy(async () => settled(made, await build()))
  const copy = async (): Promise<string> => {
    const db = scratch('copy.db')
    await run(['cp', '-r', await counted(), db])
    return settled(made, db)
  }
  const retrained = lazy(async () => retrain(await copy(), bench.threads))
  const reader = (search: Search, ...stores: (() => Promise<string>)[]): (() => Promise<Reader>) =>
    lazy(async () => {
      const made = new Reader({ locations: await Promise.all(stores.map((store) => store())), holdsKmers, search })
      readers.push(made)
      for (const store of stores.keys()) await made.warm(store, await draw())
      return made
    })
  const race = async (name: string, entrants: Entrants, raceTargets?: Record<string, number>): Promise<void> => {
    const options = { targets: raceTargets, operations: bench.scaled(LOOKUPS), repeat: TURNS_PER_ROUND }
    await bench.race(`${title}: ${name}`, contendersOf(entrants, draw), options)
    for (const each of readers.splice(0)) await each.close()
  }

  await race(
    'counted models',
    {
      ours: [reader('models', counted), 0],
      'no models': [reader('no models', counted), 0],
      'binary root': [reader('binary root', counted), 0],
    },
    targets && { 'no models': targets[0], 'binary root': targets[1] },
  )
  const both = reader('models', counted, async () => (await retrained()).db)
  await race('retrained models', { ours: [both, 1], counted: [both, 0] }, { counted: 1 })

  const leafTime = lazy(async () => leafTimes([await counted(), (await retrained()).db]))
  for (const [store, kind] of ['counted', 'retrained'].entries()) {
    await bench.figure(`${title}: finding a leaf, ${kind}`, async () => {
      const { measured, predicted } = (await leafTime())[store]
      return { unit: 'ns', ours: Math.round(measured), peers: { predicted: Math.round(predicted) } }
    })
  }
  await bench.figure(`${title}: size of the retrained root`, async () => {
    const [before, ours] = (await leafTime()).map(({ bytesPerLeaf }) => Math.round(100 * bytesPerLeaf) / 100)
    return { unit: 'bytes a leaf', ours, peers: { counted: before } }
  })
  if (holdsKmers && targets) {
    await bench.figure(`${title}: \`retrain\` on wasm, whole process`, async () => ({
      unit: 's',
      ours: await bench.median(async () => (await retrain(await copy(), bench.threads)).seconds),
      atMost: 30,
    }))
    await bench.figure(
      `${title}: longest hold on the event loop, reading and writing during \`retrain()\``,
      async () => ({
        unit: 'ms',
        ours: await bench.median(async () => holdWhileRetraining(await copy(), bench.threads, (await draw())())),
        atMost: 20,
      }),
    )
  }
  remove(...made)
}

/** Drawing keys makes garbage, and collecting that would slow whoever is timed next. */
function drawnAhead(draw: () => string[]): () => string[] {
  const batches = Array.from({ length: BATCHES }, draw)
  let next = 0
  return () => batches[next++ % BATCHES]
}

/** By name, a reader and one of its stores. */
type Entrants = Record<string, [() => Promise<Reader>, number]>

/** All look up the same keys in a turn, and must agree. The next turn has other keys. */
function contendersOf(entrants: Entrants, draw: () => Promise<() => string[]>): { ours: Contender } {
  let keys: string[]
  let earlier: string[]
  let expected: number
  const contenders = Object.entries(entrants).map(([who, [reader, store]]): [string, Contender] => [
    who,
    async () => {
      if (who === 'ours') [earlier, keys] = [(await draw())(), (await draw())()]
      // Whoever went before has pushed this one's code and models out of the processor's cache.
      await (await reader()).read(store, earlier)
      const { seconds, total } = await (await reader()).read(store, keys)
      if (who === 'ours') expected = total
      assert.ok(total === expected && total >= keys.length)
      return { seconds }
    },
  ])
  return Object.fromEntries(contenders) as { ours: Contender }
}

/** Otherwise the store would be going to disk while the clock runs. */
async function settled(made: string[], db: string): Promise<string> {
  made.push(db)
  await run(['sync', '-f', db])
  return db
}

async function retrain(db: string, threads: number): Promise<{ db: string; seconds: number }> {
  const argv = [...learnedLevel, 'retrain', db, '--backend', 'wasm', '--json', '-t', threads]
  const { seconds } = await timeCommand(argv, (printed) =>
    assert.equal((JSON.parse(printed) as Retraining).tables.diverged, 0),
  )
  return { db, seconds }
}

async function holdWhileRetraining(location: string, threads: number, kmers: string[]): Promise<number> {
  const db = new KmerLevel(location, { threads })
  await db.open()
  for (const kmer of kmers.slice(0, 1000)) db.count(kmer)
  let training = true
  const serve = async (): Promise<void> => {
    for (let i = 0; training; i = (i + 1) % kmers.length) {
      await db.append(kmers[i], [i], { class: 'live' })
      assert.ok(db.count(kmers[i]) > 1)
      await setTimeout(1)
    }
  }
  const retrain = (): Promise<unknown> => db.retrain({ backend: 'wasm' }).finally(() => (training = false))
  const seconds = await longestHold(() => Promise.all([retrain(), serve()]))
  await db.close()
  return 1000 * seconds
}
