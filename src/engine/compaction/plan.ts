import { FORMAT_VERSION } from '../../codec/sealed.js'
import type { ClassList } from '../rows/classes.js'
import { contains, cut, type KeyRange } from '../rows/key-range.js'
import { APPEND } from '../rows/rows.js'
import { byKey, bytesOf, extentOf, type Run, splitKeys } from '../table/run.js'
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
      if (runs[start - 1].bytes > SIZE_RATIO * sizeOf(runs.slice(start, end))) break
      start--
    }
    if (end - start >= MIN_MERGE) return runs.slice(start, end)
    if (!cheapest || sizeOf(window) < sizeOf(cheapest)) cheapest = window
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

/** The rows that some runs, neighbours in age, have in a range. The range cuts no table of the oldest. */
export interface Merge {
  runs: readonly Run[]
  range: KeyRange
}

/** The merge of a range, widened to whole tables of the oldest run. */
export function mergeOf(runs: readonly Run[], { from, to }: KeyRange): Merge {
  const tables = runs[0].tablesIn({ from, to })
  if (tables.length === 0) return { runs, range: { from, to } }
  const [first, last] = [tables[0].span.from!, tables.at(-1)!.span.to!]
  const range = {
    from: from && (Buffer.compare(first, from) < 0 ? first : from),
    to: to && (Buffer.compare(last, to) > 0 ? last : to),
  }
  return { runs, range }
}

/** Divides a merge into steps, in key order. Each is about a table's worth, and there are some for all `threads`. */
export function planMerge({ runs, range }: Merge, isClean: (table: Table) => boolean, threads: number): Step[] {
  const tables = runs.flatMap((run) => run.tablesIn(range)).sort(byKey)
  const partlyCleared = new Set(runs.flatMap((run) => run.partlyCleared))
  const canKeep = (table: Table): boolean =>
    contains(range, table.entry.firstKey) &&
    contains(range, table.entry.lastKey) &&
    !partlyCleared.has(table) &&
    isClean(table)
  const keptBytes = Math.max(MIN_KEPT_BYTES, Math.min(TABLE_BYTES / 4, bytesOf(tables) / MAX_KEPT_TABLES))
  const steps: Step[] = []
  let pending: Table[] = []
  let { from } = range
  const mergePending = (to: Uint8Array | undefined): void => {
    if (pending.length === 1 && canKeep(pending[0])) steps.push({ keep: pending[0] })
    else if (pending.length > 0) steps.push(...divide(runs, { from, to }, threads))
    pending = []
  }
  for (const cluster of overlappingClusters(tables)) {
    const [table] = cluster
    if (cluster.length === 1 && bytesOf(cluster) >= keptBytes && canKeep(table)) {
      mergePending(table.entry.firstKey)
      steps.push({ keep: table })
      from = table.span.to
    } else {
      pending.push(...cluster)
    }
  }
  mergePending(range.to)
  return steps
}

/** The tables are in the order of their first keys. */
function overlappingClusters(tables: Table[]): Table[][] {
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

function divide(runs: readonly Run[], range: KeyRange, threads: number): Step[] {
  const { rows, bytes } = extentOf(runs, range)
  const parts = Math.max(rows / TABLE_ROWS, bytes / TABLE_BYTES, Math.min(threads, bytes / (4 * MIN_KEPT_BYTES)))
  const largest = runs.map((run) => run.tablesIn(range)).reduce((a, b) => (bytesOf(b) > bytesOf(a) ? b : a))
  const keys = parts > 1 ? splitKeys(largest, Math.ceil(parts)) : []
  const ranges = cut(
    range,
    keys.filter((key) => contains(range, key)),
  )
  return ranges.map((piece) => ({ range: piece, rows: Math.ceil(rows / ranges.length), bytes: bytes / ranges.length }))
}

function sizeOf(parts: readonly { bytes: number }[]): number {
  return parts.reduce((sum, { bytes }) => sum + bytes, 0)
}
