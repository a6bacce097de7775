import type { Column } from '../../codec/column.js'
import type { KeyRange } from '../rows/key-range.js'
import { Rows } from '../rows/rows.js'

/** Batches start small, so that a seek is cheap, and grow, so that a scan is. */
export const FIRST_SCAN_ROWS = 4
export const MAX_SCAN_ROWS = 2048
export const MAX_SCAN_BYTES = 1 << 18

/** A range and a direction, in the form that cursors compare against. Each bound is a column of one key, or of none. */
export class Route {
  readonly origin: Column
  readonly limit: Column
  /** Lends its two columns to the bounds. */
  readonly batch = takeBatch()

  constructor(
    readonly range: KeyRange,
    readonly reverse: boolean,
    readonly withValues: boolean,
  ) {
    const { from, to } = range
    this.origin = this.batch.keys
    this.limit = this.batch.values
    if (from) (reverse ? this.limit : this.origin).pushArray(from)
    if (to) (reverse ? this.origin : this.limit).pushArray(to)
  }

  /** Drops the rows that lie past the limit, and returns whether there were any. */
  cutAtLimit(rows: Rows): boolean {
    let { count } = rows
    while (count > 0 && this.isPast(rows.keys, count - 1)) count--
    if (count === rows.count) return false
    rows.setCount(count)
    return true
  }

  private isPast(keys: Column, item: number): boolean {
    return this.limit.count > 0 && keys.compare(item, this.limit, 0) >= 0 !== this.reverse
  }
}

const MAX_SPARE_BATCHES = 32
const spareBatches: Rows[] = []

/** Allocating a batch's buffers would cost more than the rest of a seek. */
export function takeBatch(): Rows {
  return spareBatches.pop() ?? new Rows()
}

export function returnBatch(rows: Rows): void {
  const small = rows.keys.data.bytes.length + rows.values.data.bytes.length <= 4 * MAX_SCAN_BYTES
  rows.clear()
  if (small && spareBatches.length < MAX_SPARE_BATCHES) spareBatches.push(rows)
}

/** Something that holds rows in key order. */
export interface RowSource {
  /** Appends about `count` more rows in the order of travel, or none if there are no more. */
  read(out: Rows, count: number): void
}

/** A place among the rows of one source. */
export class Cursor {
  readonly rows = takeBatch()
  at = 0
  private ended = false

  constructor(
    private readonly source: RowSource,
    private readonly route: Route,
    /** Sources with a higher age are newer. */
    readonly age: number,
    private batchRows: number,
  ) {}

  /** Returns whether there is a row at the new place. So does `refill`. */
  advance(): boolean {
    return ++this.at < this.rows.count || this.refill()
  }

  refill(): boolean {
    const { rows, route } = this
    rows.clear()
    this.at = 0
    if (this.ended) return false
    this.source.read(rows, this.batchRows)
    this.batchRows = Math.min(4 * this.batchRows, MAX_SCAN_ROWS)
    this.ended = route.cutAtLimit(rows)
    return rows.count > 0
  }

  compare(other: Cursor): number {
    return this.rows.keys.compare(this.at, other.rows.keys, other.at)
  }
}
