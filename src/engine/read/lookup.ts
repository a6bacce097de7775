import { hashBytes } from '../../codec/hash.js'
import type { Selection } from '../classes.js'
import { contains, type KeyRange, outOfShard } from '../key-range.js'
import type { Memtable } from '../memtable.js'
import { ROW_HEADER, rowEndAt, tagAt } from '../row-log.js'
import { resets, UNNAMED_CLASS } from '../rows.js'
import type { LeafSource } from '../table/cache.js'
import { UNION_LANE } from '../table/filter-builder.js'
import { Leaf } from '../table/leaf.js'
import type { Table } from '../table/table.js'
import { LATEST, type Moment } from '../view.js'
import { isLong, type Tail, tailOf } from './long-key.js'
import { Parts } from './parts.js'

/** As `keepBytes`: all of the value. */
export const WHOLE = 2 ** 31 - 1

/** Finds the parts of one key after another. It allocates nothing, so a result lasts until the next `find`. */
export class Lookup {
  readonly parts = new Parts()
  readonly leaf = new Leaf()
  /** How many times the filters have let a key through to a table's rows. */
  rowSearches = 0
  /** One source for each run, to be used instead of the view's cache. */
  sources: LeafSource[] | undefined = undefined
  /** How many varints the last `find` left out of the value. */
  skipped = 0
  private keepBytes = WHOLE
  private readonly hash = new Int32Array(2)

  /**
   * Returns whether the key is present, and leaves its value in `parts`. Of a very long list of varints only the first
   * `keepBytes` are sure to be there: later parts may have their tags alone.
   */
  find(
    { view, horizon }: Moment,
    selection: Selection,
    key: DataView,
    start: number,
    end: number,
    keepBytes = WHOLE,
  ): boolean {
    const { memtables, runs } = view
    const { parts, hash, sources } = this
    if (view.schema.shard !== undefined) checkInShard(view.schema.shard, key, start, end)
    hashBytes(key, start, end, hash, 0)
    parts.clear()
    this.skipped = 0
    this.keepBytes = keepBytes
    let complete = false
    for (let i = memtables.length - 1; i >= 0 && !complete; i--, horizon = LATEST) {
      complete = this.searchMemtable(memtables[i], horizon, selection, key, start, end)
    }
    for (let i = runs.length - 1; i >= 0 && !complete; i--) {
      const table = runs[i].tableFor(key, start, end)
      if (!this.passesFilter(table, selection.classId)) continue
      complete = this.searchTable(table, sources === undefined ? view.cache : sources[i], selection, key, start, end)
      parts.endLayer()
    }
    return parts.finish()
  }

  /** Returns whether it met a put or a delete, which ends the search. So does `searchTable`. */
  private searchMemtable(
    memtable: Memtable,
    horizon: number,
    selection: Selection,
    key: DataView,
    start: number,
    end: number,
  ): boolean {
    const { log } = memtable
    for (let entry = memtable.newest(this.hash[0], key, start, end); entry >= 0; entry = memtable.older[entry]) {
      const row = memtable.keyStarts[entry] - ROW_HEADER
      if (row >= horizon) continue
      const tag = tagAt(log.view, row)
      if (selection.shows(tag)) this.parts.add(tag, log, memtable.keyEnds[entry], rowEndAt(log.view, row))
      this.parts.endLayer()
      if (resets(tag)) return true
    }
    return false
  }

  /** A read of one class must also see the puts and deletes that hide it, and they are in the unnamed class. */
  private passesFilter(table: Table, classId: number): boolean {
    if (classId < 0) return this.passesLane(table, UNION_LANE)
    return this.passesLane(table, table.laneOf(classId)) || this.passesLane(table, table.laneOf(UNNAMED_CLASS))
  }

  private passesLane(table: Table, lane: number): boolean {
    if (lane < 0) return false
    const { filter } = table
    return filter === undefined || filter.has(this.hash[0], this.hash[1], lane)
  }

  private searchTable(
    table: Table,
    source: LeafSource,
    selection: Selection,
    key: DataView,
    start: number,
    end: number,
  ): boolean {
    const { leaf, parts } = this
    let reset = false
    const newerBytes = parts.values.data.length
    this.rowSearches++
    for (let number = Math.max(0, table.leafOf(key, start, end)); ; number++) {
      source.load(table, number, leaf)
      let row = leaf.lowerBound(key, start, end)
      if (!leaf.matched) break
      do {
        const tag = leaf.tag(row)
        if (resets(tag)) reset = true
        if (selection.shows(tag)) parts.add(tag, leaf.buffer, leaf.valueStart(row), leaf.valueStart(row + 1))
      } while (++row < leaf.rows && leaf.repeatsKey(row))
      if (row < leaf.rows || !table.index.mayContinue(number, end - start)) break
      if (parts.values.data.length - newerBytes < this.keepBytes || !isLong(table, number + 1)) continue
      this.skip(tailOf(table, number + 1, key, start, end), selection)
      break
    }
    return reset
  }

  private skip(tail: Tail, selection: Selection): void {
    for (const [tag, count] of tail) {
      if (!selection.shows(tag)) continue
      this.parts.add(tag, this.leaf.buffer, 0, 0)
      this.skipped += count
    }
  }
}

/** A shard knows nothing of the keys outside its range, so it must not call them absent, nor take them. */
export function checkInShard(shard: KeyRange, key: DataView, start: number, end: number): void {
  if (!contains(shard, new Uint8Array(key.buffer, start, end - start))) throw outOfShard()
}
