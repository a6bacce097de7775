import { hashBytes } from '../../codec/hash.js'
import { UNNAMED_CLASS } from '../rows/rows.js'
import type { LeafCache } from '../table/leaf-cache.js'
import type { Run } from '../table/run.js'
import type { Table } from '../table/table.js'

/** After this many hits in a row, a table's filter is a cache miss that saves nothing. The next miss brings it back. */
export const TRUSTED_STREAK = 32

/**
 * One key on its way down the runs, from the newest. Its steps are separate so that many keys can take each together,
 * and wait for memory at the same time.
 */
export class Probe {
  key: DataView = new DataView(new ArrayBuffer(0))
  /** Which of many keys it is. */
  item = 0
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
    if (!this.hashed) this.makeHash()
    return this.words
  }

  findTables(runs: readonly Run[]): void {
    for (let run = 0; run < runs.length; run++) this.tables[run] = runs[run].tableFor(this.key, this.start, this.end)
    this.run = runs.length
  }

  /** Hashes the key now if a filter will be asked, which keeps that work out of a loop of `touchFilters`. */
  hashForFilters(): void {
    for (let run = 0; run < this.run && !this.hashed; run++) {
      if (this.tables[run].hitStreak < TRUSTED_STREAK) this.makeHash()
    }
  }

  /** After that, starts to fetch the key's block of each filter. Like `touchLeaf`, it returns something to keep. */
  touchFilters(): number {
    let touched = 0
    for (let run = 0; run < this.run; run++) {
      const { hitStreak, loadedFilter } = this.tables[run]
      if (hitStreak < TRUSTED_STREAK && loadedFilter !== undefined) touched ^= loadedFilter.touch(this.words)
    }
    return touched
  }

  /** Moves on to the next older run whose filter lets the key through, if any. `classId` is as in `Selection`. */
  passRuns(classId: number): boolean {
    let run = this.run - 1
    while (run >= 0 && !this.passesFilter(this.tables[run], classId)) this.tables[run--].hitStreak = 0
    this.run = run
    return run >= 0
  }

  /** Finds the leaf to search in that run. */
  findLeaf(): void {
    const { run, key, start, end } = this
    if (run < 0) return
    const table = this.tables[run]
    this.leaf = Math.max(0, table.leafOf(key, start, end))
    this.share = table.index.fences.shareOf(this.leaf, key, start, end)
  }

  nextRun(classId: number): void {
    if (this.passRuns(classId)) this.findLeaf()
  }

  touchLeaf(cache: LeafCache): number {
    return this.run < 0 ? 0 : cache.touch(this.tables[this.run].index, this.leaf, this.share)
  }

  private makeHash(): void {
    hashBytes(this.key, this.start, this.end, this.words, 0)
    this.hashed = true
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
