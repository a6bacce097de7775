import { isTurnDue } from '../../runtime/turns.js'
import type { Selection } from '../rows/classes.js'
import type { KeyRange } from '../rows/key-range.js'
import type { MergeOperator } from '../rows/merge-operator.js'
import { DELETE, resets, type Rows } from '../rows/rows.js'
import type { Version } from '../version/version.js'
import { type Cursor, FIRST_SCAN_ROWS, MAX_SCAN_BYTES, MAX_SCAN_ROWS, returnBatch, Route, takeBatch } from './cursor.js'
import { DEAD_STRIDE, DeadRows } from './dead-ranges.js'
import { addWeight, type Omitted } from './omitted.js'
import { checkJoinedSize } from './parts.js'
import { openCursors, sortMemtables } from './sources.js'

/** A key that carries its batch past this size is huge. */
const HUGE_BYTES = 2 * MAX_SCAN_BYTES

export interface ScanOptions {
  range?: KeyRange
  reverse?: boolean
  /** How many keys the reader means to take, if it knows. */
  expectedKeys?: number
  /** All live classes by default. */
  selection?: Selection
  /** For rewriting: deletes that still hide something older are given too. */
  keepDeletes?: boolean
  /**
   * How values are given. All but the default keep memory bounded, whatever a key's size.
   * - `whole`: a key's rows are all in one batch.
   * - `abridged`: so too, but a huge key ends its batch, and is abridged as `omitted.ts` says.
   * - `none`: as `abridged`, with every value empty.
   * - `streamed`: a huge key's rows span batches.
   */
  values?: 'whole' | 'abridged' | 'none' | 'streamed'
  /** After about a millisecond's work a batch may be given empty, so that the reader can let the event loop go round. */
  mayPause?: boolean
}

/**
 * Merges the runs and memtables of a version into the rows that a reader should see. Iterators, flushes and compactions
 * all read through here. Each `next()` leaves a batch in `rows`, from `from` up to `to`, with whole keys in the order
 * of travel; in reverse, a key's rows come newest first.
 */
export class Scan {
  rows: Rows
  from = 0
  to = 0
  /** What was left out of the batch's last key, if anything. */
  omitted: Omitted | undefined = undefined
  private readonly operator: MergeOperator
  private readonly merged = takeBatch()
  private readonly selection: Selection
  private readonly range: KeyRange
  private readonly reverse: boolean
  private readonly keepDeletes: boolean
  private readonly mayPause: boolean
  private readonly values: ScanOptions['values']
  private readonly horizon: number
  /** Undefined unless a row that this scan passes over is dead to every reader. */
  private readonly dead: DeadRows | undefined
  private route: Route | undefined = undefined
  private opened: Cursor[] = []
  /** The cursors that have rows left, with the one whose row comes next in front. */
  private readonly cursors: Cursor[] = []
  private batchRows: number
  /** Whether no row has been hidden yet. While so, a lone cursor's batches are passed on without a copy. */
  private transparent = true
  private hasStarted = false
  private hasGiven = false
  private isPausing = false
  /** How many rows have been passed over since the last that was given. */
  private hidden = 0

  constructor(
    private readonly version: Version,
    horizon: number,
    options: ScanOptions = {},
  ) {
    this.rows = this.merged
    this.selection = options.selection ?? version.classes.all
    this.range = options.range ?? {}
    this.reverse = options.reverse ?? false
    this.keepDeletes = options.keepDeletes ?? false
    this.mayPause = options.mayPause ?? false
    this.values = options.values ?? 'whole'
    this.horizon = Math.min(horizon, version.horizon)
    this.operator = version.operator
    this.batchRows = Math.min(MAX_SCAN_ROWS, Math.max(FIRST_SCAN_ROWS, (options.expectedKeys ?? 0) + 1)) | 0
    const seesAll = this.selection === version.classes.all && !this.keepDeletes
    this.dead = seesAll ? new DeadRows(version, this.horizon, this.range, this.reverse) : undefined
  }

  /** Returns false at the end. */
  next(): boolean {
    if (!this.hasStarted && !this.start()) return true
    const { merged, cursors } = this
    this.omitted = undefined
    if (cursors.length === 1 && this.transparent && this.passThrough(cursors[0])) return true
    merged.clear()
    this.from = this.to = 0
    this.isPausing = false
    while (cursors.length > 0 && !this.batchIsComplete()) {
      const cursor = cursors[0]
      if (merged.bytes >= HUGE_BYTES && !this.goesOnWithHugeKey(cursor)) break
      if (this.isVisible(cursor)) {
        merged.pushFrom(cursor.rows, cursor.at)
        this.endHiddenRows()
      } else if (++this.hidden % DEAD_STRIDE === 0 && this.leapsFrom(cursor)) {
        continue
      }
      this.advance(0)
    }
    this.batchRows = Math.min(4 * this.batchRows, MAX_SCAN_ROWS)
    this.rows = merged
    this.to = merged.count
    return this.to > 0 || cursors.length > 0
  }

  /** Hands the buffers on to the next scan. */
  close(): void {
    this.endHiddenRows()
    this.goTo(undefined)
    returnBatch(this.merged)
  }

  /** Returns false if it has paused. */
  private start(): boolean {
    if (!sortMemtables(this.version, this.horizon, this.mayPause)) return false
    this.goTo(this.dead ? this.dead.beyondDead(this.range) : this.range)
    return (this.hasStarted = true)
  }

  /** Replaces the cursors with those of a range, or with none. */
  private goTo(range: KeyRange | undefined): void {
    for (const cursor of this.opened) returnBatch(cursor.rows)
    if (this.route) returnBatch(this.route.batch)
    this.opened = []
    this.cursors.length = 0
    this.route = range && new Route(range, this.reverse, this.values !== 'none')
    if (this.route) this.opened = openCursors(this.version, this.horizon, this.route, this.batchRows)
    for (const cursor of this.opened) {
      if (!cursor.refill()) continue
      this.cursors.unshift(cursor)
      this.settle(0)
    }
  }

  /** For the end of a stride of hidden rows. Returns whether the cursors have leapt over some that are known to be dead. */
  private leapsFrom({ rows, at }: Cursor): boolean {
    this.isPausing = this.mayPause && isTurnDue()
    const rest = this.dead?.pass(rows.keys, at, !this.hasGiven)
    if (rest) this.goTo(this.dead!.beyondDead(rest))
    return rest !== undefined
  }

  private endHiddenRows(): void {
    if (this.hidden >= DEAD_STRIDE) this.dead?.endStretch()
    this.hidden = 0
    this.hasGiven = true
  }

  /** Gives the cursor's own rows, but for those of its last key, which may go on in its next batch. */
  private passThrough(cursor: Cursor): boolean {
    const { rows, at } = cursor
    let to = rows.count - 1
    while (to > at && rows.keys.compare(to - 1, rows.keys, to) === 0) to--
    for (let row = at, shown = -1; row < to; row++) {
      if (rows.tags[row] !== shown && !this.shows((shown = rows.tags[row]))) return (this.transparent = false)
    }
    this.endHiddenRows()
    this.rows = rows
    this.from = at
    this.to = cursor.at = to
    return to > at
  }

  private batchIsComplete(): boolean {
    const { merged, cursors } = this
    const full = merged.count >= this.batchRows || merged.bytes >= MAX_SCAN_BYTES
    if (merged.count === 0) return this.isPausing
    if (!full && !this.isPausing && !(cursors.length === 1 && this.transparent)) return false
    return merged.keys.compare(merged.count - 1, cursors[0].rows.keys, cursors[0].at) !== 0
  }

  /** Deals with a key that has more rows than a batch should hold. Returns whether they go in it all the same. */
  private goesOnWithHugeKey({ rows, at }: Cursor): boolean {
    if (this.values === 'whole') checkJoinedSize(this.merged.values.data.length + rows.values.width(at))
    else if (this.values !== 'streamed') this.omitRestOfKey()
    return this.values === 'whole'
  }

  private omitRestOfKey(): void {
    const { merged, cursors } = this
    const last = merged.count - 1
    const omitted: Omitted = (this.omitted = new Map())
    while (cursors.length > 0 && merged.keys.compare(last, cursors[0].rows.keys, cursors[0].at) === 0) {
      const { rows, at } = cursors[0]
      const { data, starts } = rows.values
      if (this.isVisible(cursors[0]))
        addWeight(omitted, rows.tags[at], this.operator.weigh(data, starts[at], starts[at + 1]))
      this.advance(0)
    }
    const key = merged.keys.copy(last)
    for (const tag of omitted.keys()) {
      merged.keys.data.appendArray(key)
      merged.endRow(tag)
    }
  }

  /** Whether the reader should see the row of the first cursor. In reverse, this passes over the rows that it hides. */
  private isVisible(cursor: Cursor): boolean {
    const { cursors } = this
    const tag = cursor.rows.tags[cursor.at]
    if (this.reverse && resets(tag)) {
      while (cursors.length > 1 && cursors[1].compare(cursor) === 0) this.advance(1)
    }
    return this.shows(tag) && (this.reverse || !this.isReplaced(cursor))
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
