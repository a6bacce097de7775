import { hashBytes } from '../../codec/hash.js'
import { UNNAMED_CLASS } from '../rows/rows.js'
import type { LeafCache } from '../table/leaf-cache.js'
import type { Run } from '../table/run.js'
import type { Table } from '../table/table.js'
import { ANY_CLASS, eitherClass, NO_CLASS } from '../table/table-filter.js'

/** After this many hits in a row, a table's filter is a cache miss that saves nothing. The next miss brings it back. */
export const TRUSTED_STREAK = 32

/**
 * One key on its way down the runs, from the newest. Its steps are separate so that many keys can take each together,
 * and wait for memory at the same time.
 */
export class Probe {
  key: DataView = new DataView(new ArrayBuffer(0))
  start = 0
  end = 0
  /** After `nextRun`: the run whose filter let the key through, or -1 if none is left, and the leaf to search there. */
  run = 0
  leaf = 0
  /** For each run, the table that could hold the key. */
  readonly tables: Table[] = []
  private readonly words = new Int32Array(2)
  private hashed = false
  private share = 0

  begin(key: DataView, start: number, end: number): void {
    this.key = key
    this.start = start
    this.end = end
    this.hashed = false
  }

  get hash(): Int32Array {
    if (!this.hashed) hashBytes(this.key, this.start, this.end, this.words, 0)
    this.hashed = true
    return this.words
  }

  findTables(runs: readonly Run[]): void {
    for (let run = 0; run < runs.length; run++) this.tables[run] = runs[run].tableFor(this.key, this.start, this.end)
    this.run = runs.length
  }

  /** Starts to fetch the key's block of each filter. Like `touchLeaf`, it returns something for the caller to keep. */
  touchFilters(evenIfTrusted = false): number {
    let touched = 0
    for (let run = 0; run < this.run; run++) {
      const table = this.tables[run]
      if (evenIfTrusted || table.hitStreak < TRUSTED_STREAK) touched ^= table.loadedFilter?.touch(this.hash) ?? 0
    }
    return touched
  }

  /** The next older run whose filter lets the key through, or -1. `classId` is as in `Selection`. */
  passingRun(classId: number): number {
    let run = this.run - 1
    while (run >= 0 && !this.passesFilter(this.tables[run], classId)) this.tables[run--].hitStreak = 0
    return run
  }

  /** Moves on to that run, and finds the leaf to search there. */
  nextRun(classId: number): void {
    const run = (this.run = this.passingRun(classId))
    if (run < 0) return
    const { key, start, end } = this
    const table = this.tables[run]
    this.leaf = Math.max(0, table.leafOf(key, start, end))
    this.share = table.index.fences.shareOf(this.leaf, key, start, end)
  }

  touchLeaf(cache: LeafCache): number {
    return this.run < 0 ? 0 : cache.touch(this.tables[this.run].index, this.leaf, this.share)
  }

  /** What the filters of all runs say of the key, as `TableFilter.soleClass`. Call `findTables` first. */
  soleClass(wanted: Uint8Array): number {
    let sole = NO_CLASS
    for (let run = 0; run < this.run; run++) {
      sole = eitherClass(sole, this.tables[run].filter?.soleClass(this.hash, wanted) ?? ANY_CLASS)
    }
    return sole
  }

  /** A read of one class must also see the puts and deletes that hide it, and they are in the unnamed class. */
  private passesFilter(table: Table, classId: number): boolean {
    if (classId < 0 && table.hitStreak >= TRUSTED_STREAK) return true
    const { filter } = table
    if (filter === undefined) return true
    const { hash } = this
    return classId < 0 ? filter.mayHold(hash) : filter.mayHoldIn(hash, classId) || filter.mayHoldIn(hash, UNNAMED_CLASS)
  }
}
