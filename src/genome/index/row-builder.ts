import { APPEND, BATCH_BYTES, BATCH_ROWS, Rows } from '../../engine/index.js'
import { LOW_ENTRY_BITS, LOW_ENTRY_SPAN, writePadded } from './positions.js'
import { binOf, type Records, withTop } from './records.js'
import { TagFinder } from './tag-finder.js'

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
  private readonly finder: TagFinder
  /** The entry of the load's first base, in the two parts of `writePadded`. */
  private readonly firstHigh: number
  private readonly firstLow: number

  constructor(
    private readonly format: RowFormat,
    private readonly add: (rows: Rows) => void,
  ) {
    this.finder = new TagFinder(format.classStarts, format.classTags)
    this.firstHigh = Math.floor((2 * format.firstPosition) / LOW_ENTRY_SPAN) | 0
    this.firstLow = ((2 * format.firstPosition) % LOW_ENTRY_SPAN) | 0
    const valueBytes = BATCH_BYTES + MAX_ROW_POSITIONS * format.positionBytes
    this.rows.reserve(BATCH_ROWS, (BATCH_ROWS + 1) * format.keyBytes, valueBytes)
  }

  /** `order` lists `count` records of one bin, sorted by key and then by position. */
  addBin(bin: number, records: Records, order: Int32Array, count: number): void {
    const { rows, format } = this
    for (let from = 0, to = 0; from < count; from = to) {
      if (rows.count === BATCH_ROWS || rows.values.data.length >= BATCH_BYTES) this.flush()
      const first = rows.count
      to = this.addRows(bin, records, order, from, Math.min(count, from + MAX_ROW_POSITIONS))
      // Within one class, a key gets a second row only where the row before it was cut short.
      rows.mayRepeat = format.classTags.length > 1 || (first > 0 && (rows.mayRepeat || from > 0))
    }
  }

  flush(): void {
    this.add(this.rows)
    this.rows.clear()
  }

  /** Adds as many rows as the batch has room for. Returns the place in `order` after them. */
  private addRows(bin: number, records: Records, order: Int32Array, from: number, to: number): number {
    const { rows, finder, firstHigh, firstLow } = this
    const { keyBytes, positionBytes, classTags } = this.format
    const { words, keyWords } = records
    const { keys, values, tags } = rows
    const { view: keyView } = keys.data
    const { view: valueView } = values.data
    const { starts: keyStarts } = keys
    const { starts: valueStarts } = values
    const hasClasses = classTags.length > 1
    let row = rows.count
    let keyEnd = keyStarts[row]
    let valueEnd = valueStarts[row]
    let tag = classTags[0]
    // Whether a record begins a row is a coin toss. So each writes its key, and only such a one keeps it.
    for (let previous = order[from], difference = 1; from < to; from++, difference = 0) {
      const record = order[from]
      const head = words[record]
      const tail = words[(record + keyWords) | 0]
      keyView.setInt32(keyEnd, withTop(head, bin))
      difference |= withTop(head ^ words[previous], 0)
      for (let word = 1; word < keyWords; word++) {
        const bases = words[(record + word) | 0]
        keyView.setInt32((keyEnd + (word << 2)) | 0, bases)
        difference |= bases ^ words[(previous + word) | 0]
      }
      const ownTag = hasClasses ? finder.tagOf(records.entry(record)) : tag
      difference |= ownTag ^ tag
      // All ones if it does, and otherwise zero.
      const isNew = (difference | (~difference + 1)) >> 31
      if (row - isNew > BATCH_ROWS) break
      row = (row - isNew) | 0
      const low = (firstLow + (tail & (LOW_ENTRY_SPAN - 1))) | 0
      const high = (firstHigh + ((binOf(head) << 4) | (tail >>> LOW_ENTRY_BITS)) + (low >> LOW_ENTRY_BITS)) | 0
      writePadded(valueView, valueEnd, high, low, positionBytes)
      keyStarts[row] = keyEnd = (keyEnd + (keyBytes & isNew)) | 0
      valueStarts[row] = valueEnd = (valueEnd + positionBytes) | 0
      tags[(row - 1) | 0] = tag = ownTag
      previous = record
    }
    rows.setCount(row)
    return from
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
