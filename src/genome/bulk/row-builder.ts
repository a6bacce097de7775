import { writePadded } from '../../codec/positions.js'
import { MAX_VARINT, writeVarint } from '../../codec/varint.js'
import { Rows } from '../../engine/rows.js'
import { BATCH_BYTES, BATCH_ROWS } from '../../engine/table/run-writer.js'
import { lastAtMost } from '../catalog.js'
import { type Records, withTop } from './records.js'

/** A k-mer with more positions gets further rows, so that no leaf has to be huge. */
const MAX_ROW_POSITIONS = 1 << 15

/** What turns the records of a load into rows. */
export interface RowFormat {
  keyBytes: number
  /** The bytes of each position, or 0 to keep counts instead. */
  positionBytes: number
  /** The coordinate of the load's first base. */
  firstPosition: number
  /** Entries from `classStarts[i]` on, counted from the start of the load, are tagged `classTags[i]`. */
  classStarts: Float64Array
  classTags: Int32Array
}

/** Gathers sorted records into one row for each k-mer and class, and passes the rows on in batches. */
export class RowBuilder {
  private readonly rows = new Rows()
  private readonly format: RowFormat
  private readonly add: (rows: Rows) => void

  constructor(format: RowFormat, add: (rows: Rows) => void) {
    this.format = format
    this.add = add
    const valueBytes = BATCH_BYTES + MAX_ROW_POSITIONS * format.positionBytes + MAX_VARINT
    this.rows.reserve(BATCH_ROWS, BATCH_ROWS * format.keyBytes, valueBytes)
  }

  /** `order` lists `count` records of one bin, sorted by key and then by position. */
  addBin(bin: number, records: Records, order: Int32Array, count: number): void {
    for (let from = 0; from < count;) {
      from = this.fill(bin, records, order, from, count)
      if (from < count) this.flush()
    }
  }

  flush(): void {
    this.add(this.rows)
    this.rows.clear()
  }

  /** Adds rows until the batch is full, and returns the place in `order` that it reached. */
  private fill(bin: number, records: Records, order: Int32Array, from: number, count: number): number {
    const { keyBytes, positionBytes, firstPosition, classStarts, classTags } = this.format
    const { keys, values, tags } = this.rows
    const { words, keyWords } = records
    const keyView = keys.data.view
    const { view: valueView, bytes: valueBytes } = values.data
    const maxRecords = positionBytes === 0 ? count : MAX_ROW_POSITIONS
    const firstEntry = 2 * firstPosition
    let row = keys.count
    let valueEnd = values.data.length
    while (from < count && row < BATCH_ROWS && valueEnd < BATCH_BYTES) {
      const record = order[from]
      const entry = records.entry(record)
      const place = lastAtMost(classStarts, entry)
      let to = from + 1
      while (to < count && records.compare(record, order[to]) === 0 && to - from < maxRecords) {
        if (place + 1 < classStarts.length && records.entry(order[to]) >= classStarts[place + 1]) break
        to++
      }

      keyView.setInt32(row * keyBytes, withTop(words[record], bin))
      for (let word = 1; word < keyWords; word++) keyView.setInt32(row * keyBytes + 4 * word, words[record + word])
      if (positionBytes === 0) {
        valueEnd = writeVarint(valueBytes, valueEnd, to - from)
      } else {
        for (let i = from; i < to; i++, valueEnd += positionBytes) {
          writePadded(valueView, valueEnd, firstEntry + records.entry(order[i]), positionBytes)
        }
      }
      tags[row++] = classTags[place]
      keys.starts[row] = row * keyBytes
      values.starts[row] = valueEnd
      from = to
    }
    keys.count = values.count = row
    keys.data.length = row * keyBytes
    values.data.length = valueEnd
    return from
  }
}
