// Random gets where most must go to a file, which the system has cached. The genome is as large as classic-level can
// load in a minute. Each engine has a fifth of the size of our index: as `memory`, or as `cacheSize` besides its indexes.
import assert from 'node:assert/strict'
import type { Bench } from '../bench.js'
import { cached, scratch } from '../cache.js'
import { bytesOf } from '../commands/large-index.js'
import { humanStretch } from '../data/genomes.js'
import { Windows } from '../data/kmers.js'
import { picks, session } from '../stores/driving.js'
import { raceEngines, type Workload, type Workloads } from '../stores/isolate.js'
import { type KmerStore, openKmerLevel, openKmers } from '../stores/kmer-store.js'
import { compactAll, type Level, LEVELS, type Trial } from '../stores/store.js'
import { timeCall, type Timing } from '../timing.js'

/** In units of 5 Mb. */
const STRETCH = 2

let prepared: Promise<{ db: KmerStore; windows: Windows }> | undefined

async function prepare(trial: Trial): Promise<{ db: KmerStore; windows: Windows }> {
  const fasta = await humanStretch(STRETCH * trial.scale)
  const ours = scratch('store')
  const source = await openKmerLevel(ours, trial.threads)
  await source.index([fasta], { layout: 'rows' })
  const fillPeer = async (peer: KmerStore): Promise<void> => {
    const cursor = source.iterator()
    for (let entries; (entries = await cursor.nextv(10_000)).length > 0;) {
      await peer.batch(entries.map(([key, value]) => ({ type: 'put', key, value })))
    }
    await compactAll(peer as unknown as Level)
  }
  const name = `human-${STRETCH * trial.scale}.${trial.engine}`
  const path = trial.engine === 'ours' ? ours : await cached(name, (to) => session(trial, openKmers, to, fillPeer))
  await source.close()
  return { db: await openKmers(trial, path, Math.ceil(bytesOf(ours) / 5)), windows: new Windows(fasta) }
}

/** `count` says for how many of the k-mers the answer has the position that they were taken from. */
function workload(count: (db: KmerStore, kmers: string[], starts: number[]) => number | Promise<number>): Workload {
  const run = async (trial: Trial): Promise<Timing> => {
    const { db, windows } = await (prepared ??= prepare(trial))
    const pass = (): Promise<Timing> => {
      const starts = picks(trial.count, windows.count).filter((start) => !windows.at(start).includes('N'))
      const kmers = starts.map((start) => windows.at(start))
      return timeCall(
        () => count(db, kmers, starts),
        (right) => assert.equal(right, kmers.length),
      ).then((timing) => ({ ...timing, operations: kmers.length }))
    }
    await pass()
    return await pass()
  }
  return { count: 100_000, engines: LEVELS, targets: { 'classic-level': 2 }, run }
}

export const workloads: Workloads = {
  '`getSync`, memory a fifth of the index': workload(
    (db, kmers, starts) => kmers.filter((kmer, i) => db.getSync(kmer)?.includes(starts[i])).length,
  ),
  '`get`, memory a fifth of the index': workload(async (db, kmers, starts) => {
    let right = 0
    for (const [i, kmer] of kmers.entries()) if ((await db.get(kmer))?.includes(starts[i])) right++
    return right
  }),
}

export default (bench: Bench): Promise<void> => raceEngines(bench, import.meta.url)
