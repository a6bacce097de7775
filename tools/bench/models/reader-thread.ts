// The other end of `readers.ts`.
import { parentPort, workerData } from 'node:worker_threads'
import { KmerLevel, LearnedLevel } from 'learned-level'
import type { Reading, ReaderSetup, Request } from './readers.js'
import { storeOf, useSearch } from './searches.js'

const { locations, holdsKmers, search } = workerData as ReaderSetup
const stores = locations.map((location) => new (holdsKmers ? KmerLevel : LearnedLevel)(location, { readOnly: true }))
for (const db of stores) {
  await db.open()
  useSearch(db, search)
}

function countAll(db: KmerLevel, kmers: string[]): number {
  let total = 0
  for (const kmer of kmers) total += db.count(kmer)
  return total
}

function getAll(db: LearnedLevel, keys: string[]): number {
  let total = 0
  for (const key of keys) total += db.getSync(key)!.length
  return total
}

parentPort!.on('message', ({ store, keys }: Request) => {
  const start = performance.now()
  const total = holdsKmers ? countAll(stores[store] as KmerLevel, keys) : getAll(stores[store] as LearnedLevel, keys)
  const seconds = (performance.now() - start) / 1000
  parentPort!.postMessage({
    seconds,
    total,
    leafReads: storeOf(stores[store]).versions.current.cache.leaves.reads,
  } satisfies Reading)
})
