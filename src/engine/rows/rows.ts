import { Column, withRoom } from '../../codec/column.js'

// A row's tag says what it does to its key. Appends to class `n` have the tag `APPEND + n`.
export const PUT = 0
export const DELETE = 1
export const APPEND = 2

export const UNNAMED_CLASS = 0

/** Whether the row hides all older rows of its key. */
export function resets(tag: number): boolean {
  return tag < APPEND
}

export function classOf(tag: number): number {
  return tag < APPEND ? UNNAMED_CLASS : tag - APPEND
}

/**
 * Rows in columns: the unit in which sorted data moves between sorters, tables and readers. Within one source, a key's
 * rows run from oldest to newest, and only the oldest may be a put or a delete.
 */
export class Rows {
  readonly keys = new Column()
  readonly values = new Column()
  tags: Int32Array = new Int32Array(16)
  /** False only where the rows are known to have a key each, which spares comparing them. */
  mayRepeat = true

  get count(): number {
    return this.keys.count
  }

  get bytes(): number {
    return this.keys.data.length + this.values.data.length
  }

  clear(): void {
    this.keys.clear()
    this.values.clear()
    this.mayRepeat = true
  }

  /** Makes room for loops that fill the columns themselves. */
  reserve(rows: number, keyBytes: number, valueBytes: number): void {
    this.keys.reserve(rows, keyBytes)
    this.values.reserve(rows, valueBytes)
    this.tags = withRoom(this.tags, this.count + rows)
  }

  /** Makes a row of whatever was appended to the two columns' data since the last one. */
  endRow(tag: number): void {
    const row = this.count
    if (row === this.tags.length) this.tags = withRoom(this.tags, row + 1)
    this.tags[row] = tag
    this.keys.endItem()
    this.values.endItem()
  }

  pushFrom(source: Rows, row: number): void {
    const { keys, values } = source
    this.keys.data.append(keys.data, keys.starts[row], keys.starts[row + 1])
    this.values.data.append(values.data, values.starts[row], values.starts[row + 1])
    this.endRow(source.tags[row])
  }

  pushRange(source: Rows, from: number, to: number): void {
    const tags = (this.tags = withRoom(this.tags, this.count + to - from))
    for (let row = from, at = this.count; row < to; row++) tags[at++] = source.tags[row]
    this.keys.pushRange(source.keys, from, to)
    this.values.pushRange(source.values, from, to)
  }

  /** Ends the columns at a row whose starts are written: an earlier one, or the last of a loop that filled them. */
  setCount(count: number): void {
    for (const column of [this.keys, this.values]) {
      column.count = count
      column.data.length = column.starts[count]
    }
  }

  /** The first row after `row`, and before `limit`, that has another key. */
  keyEnd(row: number, limit: number): number {
    let end = row + 1
    if (this.mayRepeat) while (end < limit && this.keys.compare(row, this.keys, end) === 0) end++
    return end
  }
}
