import { LATEST, type Version } from '../version/version.js'
import { Cursor, type Route, type RowSource } from './cursor.js'
import { MemtableSource } from './memtable-source.js'
import { RunSource } from './run-source.js'
import { UnclearedSource } from './uncleared-source.js'

/** Puts in order what a scan will read of the memtables. Returns false if it has paused. */
export function sortMemtables({ memtables }: Version, horizon: number, mayPause: boolean): boolean {
  return memtables.every(({ order, log }, age) =>
    order.catchUp(age + 1 < memtables.length ? log.length : horizon, mayPause),
  )
}

/** A cursor, not filled yet, on each run and on each sorted segment of the memtables, from oldest to newest. */
export function openCursors(
  { runs, memtables, cache }: Version,
  horizon: number,
  route: Route,
  batchRows: number,
): Cursor[] {
  const cursors: Cursor[] = []
  const open = (source: RowSource): number => cursors.push(new Cursor(source, route, cursors.length, batchRows))
  for (const run of runs) open(new (run.cleared ? UnclearedSource : RunSource)(run, cache.leaves, route))
  for (const memtable of memtables) {
    const visibleBytes = memtable === memtables.at(-1) ? horizon : LATEST
    for (const segment of memtable.order.segments)
      open(new MemtableSource(memtable.entries, segment, visibleBytes, route))
  }
  return cursors
}
