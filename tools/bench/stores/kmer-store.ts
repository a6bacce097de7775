// A store from k-mer strings to arrays of numbers, on each engine.
import type { KmerLevel } from 'learned-level'
import { tally, type Truth, type Windows } from '../data/kmers.js'
import { chunks, type Fixture, writeBatches } from './driving.js'
import { K, KEY_BYTES, packKmer, packPositions, unpackKmer, unpackPositions } from './packing.js'
import { CLASSIC_SETTINGS, type Store, type Trial } from './store.js'

export type KmerStore = Store<number[]>

/** The calls that `KmerLevel` adds. */
export interface KmerCalls {
  count(kmer: string): number
  counts(read: string): Iterable<number>
  scan(read: string): { positions: Iterable<number> }
  neighbors(kmer: string): { next: string[]; previous: string[] }
  locate(kmer: string): { offset: number }[]
}

export async function openKmerLevel(path: string, threads: number, memory?: number): Promise<KmerLevel> {
  const db = new (await import('learned-level')).KmerLevel(path, { k: K, threads, memory })
  await db.open()
  return db
}

export async function openKmers({ engine, threads }: Trial, path: string, memory?: number): Promise<KmerStore> {
  if (engine === 'ours') return await openKmerLevel(path, threads, memory)
  if (engine === 'lmdb') return new (await import('./lmdb.js')).LmdbKmers(path)
  const db = new (await import('classic-level')).ClassicLevel<string, number[]>(path, {
    ...CLASSIC_SETTINGS,
    cacheSize: memory ?? CLASSIC_SETTINGS.cacheSize,
    keyEncoding: {
      name: 'kmer',
      format: 'buffer',
      encode: (kmer: string) => packKmer(kmer, Buffer.allocUnsafe(KEY_BYTES), 0),
      decode: (bytes: Buffer) => unpackKmer(bytes, 0),
    },
    valueEncoding: { name: 'positions', format: 'buffer', encode: packPositions, decode: unpackPositions },
  })
  await db.open()
  return db
}

export function ecoliFixture({ engine, layout }: Trial, { fasta, windows }: Truth): Fixture<number[]> {
  if (engine !== 'ours') return peerFixture('ecoli', windows)
  return { name: `ecoli-${layout}`, open: openKmers, fill: (db) => (db as KmerLevel).index([fasta], { layout }) }
}

/** A peer cannot index a genome, so it is given each k-mer's positions, in key order. */
export function peerFixture(name: string, windows: Windows): Fixture<number[]> {
  const fill = (db: KmerStore): Promise<void> => {
    const positions = windows.positionsByKmer()
    const puts = [...positions.keys()].sort().map((key) => ({ type: 'put' as const, key, value: positions.get(key)! }))
    return writeBatches(db, chunks(puts, 10_000))
  }
  return { name, open: openKmers, fill }
}

export function tallyEach(db: KmerStore, kmers: string[]): number {
  let sum = 0
  for (const kmer of kmers) sum += tally(db.getSync(kmer))
  return sum
}

/** Ours has these calls built in. For a peer they are what its user would write, on its fastest read. */
export function kmerCalls({ engine }: Trial, db: KmerStore): KmerCalls {
  if (engine === 'ours') return db as KmerLevel
  const count = (kmer: string): number => db.getSync(kmer)?.length ?? 0
  const windows = (read: string): string[] =>
    Array.from({ length: read.length - K + 1 }, (_, i) => read.slice(i, i + K))
  const stored = (extend: (base: string) => string): string[] => ['A', 'C', 'G', 'T'].map(extend).filter(count)
  return {
    count,
    counts: (read) => windows(read).map(count),
    scan(read) {
      const positions: number[] = []
      for (const kmer of windows(read)) positions.push(...(db.getSync(kmer) ?? []))
      return { positions }
    },
    neighbors: (kmer) => ({
      next: stored((base) => kmer.slice(1) + base),
      previous: stored((base) => base + kmer.slice(0, -1)),
    }),
    locate: (kmer) => (db.getSync(kmer) ?? []).map((offset) => ({ offset })),
  }
}
