// Ways to drive a store that k-mer and text workloads share.
import { seededRandom } from '../../../src/models/random.js'
import { cached, remove, scratch } from '../cache.js'
import { timeCall, type Timing } from '../timing.js'
import { compactAll, type Level, LONG_SCAN, type Range, type Store, type Trial, type Write } from './store.js'

export type Opener<V> = (trial: Trial, path: string) => Promise<Store<V>>

let seeds = 0

/** Random numbers under `limit`. Each call gives others, so that no round finds the last one's keys in a cache. */
export function picks(count: number, limit: number): number[] {
  const random = seededRandom(++seeds)
  return Array.from({ length: count }, () => Math.floor(random() * limit))
}

export function chunks<T>(items: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size))
}

export async function writeBatches<V>(db: Store<V>, batches: Write<V>[][]): Promise<void> {
  for (const batch of batches) await db.batch(batch)
}

export function putAlone<V>(db: Store<V>, key: string, value: V): Promise<unknown> {
  return db.putAlone ? db.putAlone(key, value) : db.put(key, value)
}

/** Calls `act` for each number under `count`, with `width` calls always in flight. */
export async function inFlight(count: number, width: number, act: (i: number) => Promise<unknown>): Promise<void> {
  let next = 0
  const lane = async (): Promise<void> => {
    while (next < count) await act(next++)
  }
  await Promise.all(Array.from({ length: width }, lane))
}

/** Reads a range by `nextv(1000)`. */
export async function scanRange<V>(db: Store<V>, range: Range, visit: (key: string, value: V) => void): Promise<void> {
  const cursor = db.iterator({ ...LONG_SCAN, ...range })
  for (let entries; (entries = await cursor.nextv(1000)).length > 0;) {
    for (const [key, value] of entries) visit(key, value)
  }
  await cursor.close()
}

export interface Writing<V> {
  /** Fills the store beforehand, untimed. */
  prepare?: (db: Store<V>) => Promise<void>
  write: (db: Store<V>) => Promise<unknown>
  /** Reads the reopened store. */
  check: (db: Store<V>) => unknown
}

/** Times writes to a new store through `close()`, so that background work counts. */
export async function timeWrites<V>(trial: Trial, open: Opener<V>, writing: Writing<V>): Promise<Timing> {
  const path = scratch('store')
  if (writing.prepare) await fillSettled(trial, open, path, writing.prepare)
  const db = await open(trial, path)
  const timing = await timeCall(
    () => writing.write(db).then(() => db.close()),
    () => session(trial, open, path, writing.check),
  )
  remove(path)
  return timing
}

export async function session<V, T>(
  trial: Trial,
  open: Opener<V>,
  path: string,
  use: (db: Store<V>) => T,
): Promise<Awaited<T>> {
  const db = await open(trial, path)
  try {
    return await use(db)
  } finally {
    await db.close()
  }
}

async function fillSettled<V>(
  trial: Trial,
  open: Opener<V>,
  path: string,
  fill: (db: Store<V>) => Promise<unknown>,
): Promise<void> {
  await session(trial, open, path, async (db) => {
    await fill(db)
    if (trial.engine !== 'lmdb') await compactAll(db as unknown as Level)
  })
}

/** A store that is only read. */
export interface Fixture<V> {
  name: string
  open: Opener<V>
  fill: (db: Store<V>) => Promise<unknown>
}

const settledPaths = new Map<string, Promise<string>>()
const settledStores = new Map<string, Promise<unknown>>()

/** Where it lies, compacted and closed. A peer's is kept for later runs. */
export function settledPath<V>(trial: Trial, { name, open, fill }: Fixture<V>): Promise<string> {
  const build = (path: string): Promise<string> => fillSettled(trial, open, path, fill).then(() => path)
  if (!settledPaths.has(name)) {
    const path =
      trial.engine === 'ours' ? build(scratch(name)) : cached(`${name}-${trial.scale}.${trial.engine}`, build)
    settledPaths.set(name, path)
  }
  return settledPaths.get(name)!
}

/** The store itself, warmed up. It stays open for the whole suite. */
export function settledStore<V>(trial: Trial, fixture: Fixture<V>, warm: (db: Store<V>) => unknown): Promise<Store<V>> {
  const make = async (): Promise<Store<V>> => {
    const db = await fixture.open(trial, await settledPath(trial, fixture))
    await warm(db)
    return db
  }
  if (!settledStores.has(fixture.name)) settledStores.set(fixture.name, make())
  return settledStores.get(fixture.name) as Promise<Store<V>>
}
