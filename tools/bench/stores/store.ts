// The three engines behind one interface. Ours runs on its defaults, and the peers on their best settings.
import type { ClassicLevel } from 'classic-level'

export const ENGINES = ['ours', 'classic-level', 'lmdb'] as const
export type Engine = (typeof ENGINES)[number]

export interface Trial {
  engine: Engine
  threads: number
  scale: number
  /** How many operations to time. */
  count: number
  /** For ours, where it is not to use its default. */
  layout?: 'rows'
}

export type Write<V> = { type: 'put'; key: string; value: V } | { type: 'del'; key: string }

export interface Range {
  gte?: string
  lt?: string
  limit?: number
  reverse?: boolean
  highWaterMarkBytes?: number
}

export interface Cursor<V> {
  nextv(size: number): Promise<[string, V][]>
  all(): Promise<[string, V][]>
  close(): Promise<void>
}

/** The part of abstract-level that lmdb can do too. */
export interface Store<V> {
  getSync(key: string): V | undefined
  get(key: string): Promise<V | undefined>
  getMany(keys: string[]): Promise<(V | undefined)[]>
  has(key: string): Promise<boolean>
  put(key: string, value: V): Promise<unknown>
  /** An engine's faster `put` for a caller who awaits each, if it has one. */
  putAlone?(key: string, value: V): Promise<unknown>
  del(key: string): Promise<unknown>
  batch(writes: Write<V>[]): Promise<unknown>
  iterator(range: Range): Cursor<V>
  clear(range: Range): Promise<void>
  close(): Promise<void>
}

/** For workloads that leave lmdb out. Ours stands in for classic-level, so one type serves both. */
export type Level = ClassicLevel
export const LEVELS: Engine[] = ['ours', 'classic-level']

export const CLASSIC_SETTINGS = { cacheSize: 512 << 20, writeBufferSize: 64 << 20 }

/** By default classic-level fetches only 16 kB a call. */
export const LONG_SCAN: Range = { highWaterMarkBytes: 1 << 20 }

export async function openText(trial: Trial, path: string): Promise<Store<string>> {
  if (trial.engine !== 'lmdb') return await openLevel(trial, path)
  const { LmdbText } = await import('./lmdb.js')
  return new LmdbText(path)
}

export async function openLevel(
  { engine, threads }: Trial,
  path: string,
  peerSettings: object = CLASSIC_SETTINGS,
): Promise<Level> {
  const db =
    engine === 'ours'
      ? (new (await import('learned-level')).LearnedLevel(path, { threads }) as unknown as Level)
      : new (await import('classic-level')).ClassicLevel(path, peerSettings)
  await db.open()
  return db
}

/** As an application that has tuned nothing has it. */
export function openUntuned(trial: Trial, path: string): Promise<Level> {
  return openLevel(trial, path, {})
}

export async function compactAll(db: Level): Promise<void> {
  await db.compactRange(Buffer.alloc(0), Buffer.alloc(9, 0xff), { keyEncoding: 'buffer' })
}
