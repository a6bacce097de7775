import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { cacheFolder } from './cache.js'

/** One contender's time in a race: medians over the rounds. */
export interface Finish {
  /** For one operation, where the race counts operations. */
  seconds: number
  peakBytes?: number
}

export interface RaceTargets {
  /** By peer: we are at least this many times as fast. */
  targets?: Record<string, number>
  /** By baseline, a contender that is a yardstick and no rival: we take at most this many times as long. */
  within?: Record<string, number>
  peakBytesAtMost?: number
}

export interface Race extends RaceTargets {
  kind: 'race'
  name: string
  rounds: number
  ours: Finish
  /** `speedup` is the median, over the rounds, of that contender's time divided by ours. */
  others: Record<string, Finish & { speedup: number }>
}

export interface Bounds {
  atLeast?: number
  atMost?: number
}

/** A measured quantity that is not a time. */
export interface Figure extends Bounds {
  kind: 'figure'
  name: string
  unit: string
  ours: number
  peers?: Record<string, number>
}

/** A table that a suite lays out itself. The first row is the header. */
export interface Table {
  kind: 'table'
  name: string
  cells: string[][]
}

export type Row = Race | Figure | Table

export interface Results {
  hardware: string
  threads: number
  rows: Row[]
}

/** The conditions that the docs take for granted. */
export const DEFAULTS = { rounds: 3, threads: 2 }

const folder = join(cacheFolder, 'results')

export function loadResults(suite: string): Results | undefined {
  const path = join(folder, `${suite}.json`)
  return existsSync(path) ? (JSON.parse(readFileSync(path, 'utf8')) as Results) : undefined
}

/** After a partial run, the saved rows that it did not measure stay, if they were taken under the same conditions. */
export function saveResults(suite: string, results: Results, partial: boolean): void {
  const saved = partial ? loadResults(suite) : undefined
  const earlier = saved?.hardware === results.hardware && saved.threads === results.threads ? saved.rows : []
  const rows = [...new Map([...earlier, ...results.rows].map((row) => [row.name, row])).values()]
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, `${suite}.json`), JSON.stringify({ ...results, rows }, null, 2))
}
