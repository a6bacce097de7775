import { FORMAT_VERSION } from '../../codec/sealed.js'
import type { ClassList } from '../rows/classes.js'
import { cut, type KeyRange } from '../rows/key-range.js'
import { APPEND } from '../rows/rows.js'
import { type Run, splitKeys } from '../table/run.js'
import { TABLE_BYTES, TABLE_ROWS } from '../table/run-writer.js'
import type { Table } from '../table/table.js'

/** Past this many runs, some are merged whatever their sizes. */
export const MAX_RUNS = 12
/** Merging fewer at a time rewrites each row more often, and more leaves lookups more runs to probe. */
const MIN_MERGE = 4
/** A run joins a merge if it is at most this many times the newer runs in it, so a row is rewritten O(log n) times. */
const SIZE_RATIO = 1.25
/** A smaller table is rewritten even if it overlaps nothing, which keeps the number of files in step with the data. */
const MIN_KEPT_BYTES = 4 << 20
/** In a large merge the bar rises, so that it keeps about this many tables at most, unless they are full. */
const MAX_KEPT_TABLES = 32

/** Chooses runs to merge: neighbours in age, none of them `busy`. */
export function pickRuns<T extends { bytes: number }>(runs: readonly T[], busy: ReadonlySet<T>): T[] | undefined {
  let cheapest: T[] | undefined
  for (let end = runs.length; end >= MIN_MERGE; end--) {
    const window = runs.slice(end - MIN_MERGE, end)
    if (window.some((run) => busy.has(run))) continue
    let start = end - 1
    while (start > 0 && !busy.has(runs[start - 1])) {
      if (runs[start - 1].bytes > SIZE_RATIO * bytesOf(runs.slice(start, end))) break
      start--
    }
    if (end - start >= MIN_MERGE) return runs.slice(start, end)
    if (!cheapest || bytesOf(window) < bytesOf(cheapest)) cheapest = window
  }
  return runs.length > MAX_RUNS ? cheapest : undefined
}

/** A range of the runs to be merged. */
export interface MergeStep {
  range: KeyRange
  rows: number
  bytes: number
}

/** Or a table that moves to the new run as it is. */
export type Step = MergeStep | { keep: Table }

/** Whether a table has nothing that merging would drop or renew. */
export function isCleanTable({ footer }: Table, classes: ClassList, keepDeletes: boolean): boolean {
  const allLive = footer.classIds.every((id) => classes.all.shows(APPEND + id))
  return footer.formatVersion === FORMAT_VERSION && (keepDeletes || footer.deletes === 0) && allLive
}

/** Divides a merge into steps, in key order. Each is about a table's worth, and there are some for all `threads`. */
export function planMerge(runs: readonly Run[], isClean: (table: Table) => boolean, threads: number): Step[] {
  const keptBytes = Math.max(MIN_KEPT_BYTES, Math.min(TABLE_BYTES / 4, bytesOf(runs) / MAX_KEPT_TABLES))
  const steps: Step[] = []
  let pending: Table[] = []
  const mergePending = (to?: Uint8Array): void => {
    if (pending.length === 1 && isClean(pending[0])) steps.push({ keep: pending[0] })
    else if (pending.length > 0) steps.push(...divide(runs, pending, { from: pending[0].entry.firstKey, to }, threads))
    pending = []
  }
  for (const cluster of overlappingClusters(runs)) {
    const [table] = cluster
    if (cluster.length === 1 && table.entry.bytes >= keptBytes && isClean(table)) {
      mergePending(table.entry.firstKey)
      steps.push({ keep: table })
    } else {
      pending.push(...cluster)
    }
  }
  mergePending()
  return steps
}

function overlappingClusters(runs: readonly Run[]): Table[][] {
  const tables = runs.flatMap((run) => run.tables).sort((a, b) => Buffer.compare(a.entry.firstKey, b.entry.firstKey))
  const clusters: Table[][] = []
  let reach: Uint8Array | undefined
  for (const table of tables) {
    const { firstKey, lastKey } = table.entry
    if (!reach || Buffer.compare(firstKey, reach) > 0) clusters.push([])
    if (!reach || Buffer.compare(lastKey, reach) > 0) reach = lastKey
    clusters.at(-1)!.push(table)
  }
  return clusters
}

function divide(runs: readonly Run[], tables: Table[], range: KeyRange, threads: number): Step[] {
  const entries = tables.map(({ entry }) => entry)
  const rows = entries.reduce((sum, entry) => sum + entry.rows, 0)
  const bytes = bytesOf(entries)
  const parts = Math.max(rows / TABLE_ROWS, bytes / TABLE_BYTES, Math.min(threads, bytes / (4 * MIN_KEPT_BYTES)))
  const shares = runs.map((run) => run.tablesIn(range))
  const sizes = shares.map((share) => bytesOf(share.map(({ entry }) => entry)))
  const ranges = cut(range, splitKeys(shares[sizes.indexOf(Math.max(...sizes))], Math.ceil(parts)))
  return ranges.map((piece) => ({ range: piece, rows: Math.ceil(rows / ranges.length), bytes: bytes / ranges.length }))
}

function bytesOf(parts: readonly { bytes: number }[]): number {
  return parts.reduce((sum, { bytes }) => sum + bytes, 0)
}
