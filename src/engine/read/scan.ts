import type { Selection } from '../classes.js'
import type { KeyRange } from '../key-range.js'
import { DELETE, resets, type Rows } from '../rows.js'
import { LATEST, type Moment } from '../view.js'
import {
  Cursor,
  FIRST_BATCH_ROWS,
  MAX_BATCH_BYTES,
  MAX_BATCH_ROWS,
  returnBatch,
  Route,
  type RowSource,
  takeBatch,
} from './cursor.js'
import { MemtableSource } from './memtable-source.js'
import { RunSource } from './run-source.js'

const MAX_UNSPLIT_BYTES = 2 * MAX_BATCH_BYTES

export interface ScanOptions {
  range?: KeyRange
  reverse?: boolean
  /** How many keys the reader means to take, if it knows. */
  expectedKeys?: number
  /** All live classes by default. */
  selection?: Selection
  /** For rewriting: deletes that still hide something older are given too. */
  keepDeletes?: boolean
  /** A key's rows may span batches, so memory stays bounded whatever their size. */
  splitKeys?: boolean
}

/**
 * Merges the runs and memtables of a view into the rows that a reader should see. Iterators, flushes and compactions
 * all read through here. Each `next()` leaves a batch in `rows`, from `from` up to `to`, with whole keys in the order
 * of travel; in reverse, a key's rows come newest first.
 */
export class Scan {
  rows: Rows
  from = 0
  to = 0
  private readonly merged = takeBatch()
  private readonly selection: Selection
  private readonly route: Route
  private readonly reverse: boolean
  private readonly keepDeletes: boolean
  private readonly splitKeys: boolean
  private readonly opened: Cursor[] = []
  /** The cursors that have rows left, with the one whose row comes next in front. */
  private readonly cursors: Cursor[] = []
  private batchRows: number
  /** Whether no row has been hidden yet. While so, a lone cursor's batches are passed on without a copy. */
  private transparent = true

  constructor({ view, horizon }: Moment, options: ScanOptions = {}) {
    this.rows = this.merged
    this.selection = options.selection ?? view.classes.all
    this.reverse = options.reverse ?? false
    this.keepDeletes = options.keepDeletes ?? false
    this.splitKeys = options.splitKeys ?? false
    this.batchRows = Math.min(MAX_BATCH_ROWS, Math.max(FIRST_BATCH_ROWS, (options.expectedKeys ?? 0) + 1)) | 0
    const route = (this.route = new Route(options.range ?? {}, this.reverse))
    const { opened } = this
    const open = (source: RowSource): number => opened.push(new Cursor(source, route, opened.length, this.batchRows))
    for (const run of view.runs) open(new RunSource(run, view.cache, route))
    for (const memtable of view.memtables) {
      const visibleBytes = memtable === view.memtables.at(-1) ? horizon : LATEST
      for (const segment of memtable.sortedSegments()) open(new MemtableSource(memtable, segment, visibleBytes, route))
    }
    for (const cursor of opened) {
      if (!cursor.refill()) continue
      this.cursors.unshift(cursor)
      this.settle(0)
    }
  }

  /** Returns false at the end. */
  next(): boolean {
    if (this.cursors.length === 1 && this.transparent && this.passThrough(this.cursors[0])) return true
    const { merged } = this
    merged.clear()
    this.from = this.to = 0
    while (this.cursors.length > 0 && !this.batchIsComplete()) this.mergeRow()
    this.batchRows = Math.min(4 * this.batchRows, MAX_BATCH_ROWS)
    this.rows = merged
    this.to = merged.count
    return this.to > 0
  }

  /** With `splitKeys`: whether the batch's last key has more rows in the next. */
  get continues(): boolean {
    const [cursor] = this.cursors
    return cursor !== undefined && this.rows.keys.compare(this.to - 1, cursor.rows.keys, cursor.at) === 0
  }

  /** Hands the buffers on to the next scan. */
  close(): void {
    returnBatch(this.merged)
    returnBatch(this.route.batch)
    for (const cursor of this.opened) returnBatch(cursor.rows)
  }

  /** Gives the cursor's own rows, but for those of its last key, which may go on in its next batch. */
  private passThrough(cursor: Cursor): boolean {
    const { rows, at } = cursor
    let to = rows.count - 1
    while (to > at && rows.keys.compare(to - 1, rows.keys, to) === 0) to--
    for (let row = at, shown = -1; row < to; row++) {
      if (rows.tags[row] !== shown && !this.shows((shown = rows.tags[row]))) return (this.transparent = false)
    }
    this.rows = rows
    this.from = at
    this.to = cursor.at = to
    return to > at
  }

  private batchIsComplete(): boolean {
    const { merged, cursors } = this
    const full = merged.count >= this.batchRows || merged.bytes >= MAX_BATCH_BYTES
    if (this.splitKeys && merged.bytes >= MAX_UNSPLIT_BYTES) return true
    if (!full && !(cursors.length === 1 && this.transparent && merged.count > 0)) return false
    return merged.keys.compare(merged.count - 1, cursors[0].rows.keys, cursors[0].at) !== 0
  }

  private mergeRow(): void {
    const { cursors } = this
    const cursor = cursors[0]
    const tag = cursor.rows.tags[cursor.at]
    if (this.reverse && resets(tag)) {
      while (cursors.length > 1 && cursors[1].compare(cursor) === 0) this.advance(1)
    }
    if (this.shows(tag) && (this.reverse || !this.isReplaced(cursor))) this.merged.pushFrom(cursor.rows, cursor.at)
    this.advance(0)
  }

  /** Whether a newer source has a put or a delete of the cursor's key. That would be the first of its rows. */
  private isReplaced(cursor: Cursor): boolean {
    const { cursors } = this
    for (let i = 1; i < cursors.length && cursors[i].compare(cursor) === 0; i++) {
      if (resets(cursors[i].rows.tags[cursors[i].at])) return true
    }
    return false
  }

  private shows(tag: number): boolean {
    return tag === DELETE ? this.keepDeletes : this.selection.shows(tag)
  }

  private advance(place: number): void {
    if (this.cursors[place].advance()) this.settle(place)
    else this.cursors.splice(place, 1)
  }

  /** Moves a cursor back to where it belongs. Sources are few, so this beats a heap. */
  private settle(place: number): void {
    const { cursors } = this
    const cursor = cursors[place]
    for (; place + 1 < cursors.length; place++) {
      const next = cursors[place + 1]
      if ((cursor.compare(next) || cursor.age - next.age) < 0 !== this.reverse) break
      cursors[place] = next
    }
    cursors[place] = cursor
  }
}
