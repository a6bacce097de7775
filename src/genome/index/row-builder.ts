import { lastAtMost } from '../../codec/search.js'
import { APPEND, BATCH_BYTES, BATCH_ROWS, Rows } from '../../engine/index.js'
import { LOW_ENTRY_BITS, LOW_ENTRY_SPAN, writePadded } from './positions.js'
import { binOf, type Records, withTop } from './records.js'

/** A k-mer with more positions gets further rows, so that no leaf has to be huge. */
const MAX_ROW_POSITIONS = 1 << 15

/** Entries from `classStarts[i]` on, counted from the start of the load, are tagged `classTags[i]`. */
export interface ClassRanges {
  classStarts: Float64Array
  classTags: Int32Array
}

/** What turns the records of a load into rows. */
export interface RowFormat extends ClassRanges {
  keyBytes: number
  positionBytes: number
  /** The coordinate of the load's first base. */
  firstPosition: number
}

/** Gathers sorted records into one row for each k-mer and class, and passes the rows on in batches. */
export class RowBuilder {
  private readonly rows = new Rows()
  /** Row `i` of those being added has the records from `bounds[i]` up to `bounds[i + 1]` of the order. */
  private readonly bounds = new Int32Array(BATCH_ROWS + 1)
  /** The entry of the load's first base, in the two parts of `writePadded`. */
  private readonly firstHigh: number
  private readonly firstLow: number

  constructor(
    private readonly format: RowFormat,
    private readonly add: (rows: Rows) => void,
  ) {
    this.firstHigh = Math.floor((2 * format.firstPosition) / LOW_ENTRY_SPAN) | 0
    this.firstLow = ((2 * format.firstPosition) % LOW_ENTRY_SPAN) | 0
    const valueBytes = BATCH_BYTES + MAX_ROW_POSITIONS * format.positionBytes
    this.rows.reserve(BATCH_ROWS, BATCH_ROWS * format.keyBytes, valueBytes)
  }

  /** `order` lists `count` records of one bin, sorted by key and then by position. */
  addBin(bin: number, records: Records, order: Int32Array, count: number): void {
    const { rows, format } = this
    for (let from = 0, to = 0; from < count; from = to) {
      if (rows.count === BATCH_ROWS || rows.values.data.length >= BATCH_BYTES) this.flush()
      const first = rows.count
      const added = this.findRows(records, order, from, count)
      to = this.bounds[added]
      this.writeKeys(bin, records, order, added)
      this.placePositions(added)
      this.writePositions(records, order, added)
      rows.setCount(first + added)
      // Within one class, a key gets a second row only where the row before it was cut short.
      rows.mayRepeat = format.classTags.length > 1 || (first > 0 && (rows.mayRepeat || from > 0))
    }
  }

  flush(): void {
    this.add(this.rows)
    this.rows.clear()
  }

  /** Divides records into as many rows as the batch has room for, and tags them. Returns how many. */
  private findRows(records: Records, order: Int32Array, from: number, count: number): number {
    const { classStarts, classTags } = this.format
    const { bounds } = this
    const { tags, count: first } = this.rows
    const room = BATCH_ROWS - first
    const limit = Math.min(count, from + MAX_ROW_POSITIONS)
    const oneClass = classTags.length === 1
    let added = 0
    for (bounds[0] = from; from < limit && added < room; bounds[++added] = from) {
      const record = order[from++]
      const place = oneClass ? 0 : lastAtMost(classStarts, records.entry(record))
      const lastClass = place + 1 === classTags.length
      while (from < limit && records.compare(record, order[from]) === 0) {
        if (!lastClass && records.entry(order[from]) >= classStarts[place + 1]) break
        from++
      }
      tags[first + added] = classTags[place]
    }
    return added
  }

  private writeKeys(bin: number, { words, keyWords }: Records, order: Int32Array, added: number): void {
    const { bounds } = this
    const { keyBytes } = this.format
    const { data, starts, count: first } = this.rows.keys
    const { view } = data
    let at = data.length
    for (let row = 0; row < added; row++) {
      const record = order[bounds[row]]
      view.setInt32(at, withTop(words[record], bin))
      for (let word = 1; word < keyWords; word++) view.setInt32(at + 4 * word, words[record + word])
      starts[first + row + 1] = at += keyBytes
    }
  }

  private placePositions(added: number): void {
    const { bounds } = this
    const { positionBytes: width } = this.format
    const { data, starts, count: first } = this.rows.values
    const base = data.length - bounds[0] * width
    for (let row = 1; row <= added; row++) starts[first + row] = base + bounds[row] * width
  }

  private writePositions({ words, keyWords }: Records, order: Int32Array, added: number): void {
    const { bounds, firstHigh, firstLow } = this
    const { positionBytes: width } = this.format
    const { data } = this.rows.values
    const { view } = data
    const base = data.length - bounds[0] * width
    for (let i = bounds[0], end = bounds[added]; i < end; i++) {
      const lowWord = words[order[i] + keyWords]
      const low = firstLow + (lowWord & (LOW_ENTRY_SPAN - 1))
      const high =
        width > 4
          ? firstHigh + ((binOf(words[order[i]]) << 4) | (lowWord >>> LOW_ENTRY_BITS)) + (low >> LOW_ENTRY_BITS)
          : 0
      writePadded(view, base + i * width, high, low, width)
    }
  }
}

/** The class ranges of consecutive stretches of coordinates, counted from `firstPosition`. */
export function classRangesOf(
  stretches: readonly { start: number; classId: number }[],
  firstPosition: number,
): ClassRanges {
  const changes = stretches.filter(({ classId }, i) => classId !== stretches[i - 1]?.classId)
  return {
    classStarts: Float64Array.from(changes, ({ start }) => 2 * (start - firstPosition)),
    classTags: Int32Array.from(changes, ({ classId }) => APPEND + classId),
  }
}
