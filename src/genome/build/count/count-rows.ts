import { MAX_VARINT, writeVarint } from '../../../codec/varint.js'
import { BATCH_ROWS, Rows } from '../../../engine/index.js'
import type { Records } from '../../index/records.js'

/** A counted k-mer's record has the words of its key, and then one with a count above its tag less `firstTag`. */
export interface CountFormat {
  keyBytes: number
  classTags: Int32Array
  firstTag: number
  classBits: number
  /** K-mers with less, in all classes together, get no rows. */
  minCount: number
}

export function countFormat(keyBytes: number, classTags: Int32Array, minCount: number): CountFormat {
  const firstTag = classTags.reduce((a, b) => Math.min(a, b))
  const classBits = 32 - Math.clz32(classTags.reduce((a, b) => Math.max(a, b)) - firstTag)
  return { keyBytes, classTags, firstTag, classBits, minCount }
}

/** Adds up sorted records into one row for each k-mer and class, and passes the rows on in batches. */
export class CountRowBuilder {
  private readonly rows = new Rows()
  private count = 0

  constructor(
    private readonly format: CountFormat,
    private readonly add: (rows: Rows) => void,
  ) {
    this.rows.reserve(BATCH_ROWS, BATCH_ROWS * format.keyBytes, BATCH_ROWS * MAX_VARINT)
  }

  /** `order` lists `count` records, sorted by key. */
  addBin(_bin: number, records: Records, order: Int32Array, count: number): void {
    if (this.format.classBits > 0) sortClasses(records, order, count, (1 << this.format.classBits) - 1)
    for (let from = 0; from < count; from = this.addRows(records, order, from, count)) {
      if (this.count === BATCH_ROWS) this.flush()
    }
  }

  flush(): void {
    this.rows.setCount(this.count)
    this.rows.mayRepeat = this.format.classBits > 0
    this.add(this.rows)
    this.count = 0
  }

  /** Adds as many rows as the batch has room for. Returns the place in `order` after them. */
  private addRows({ words, keyWords }: Records, order: Int32Array, from: number, to: number): number {
    const { keyBytes, firstTag, classBits } = this.format
    const { keys, values, tags } = this.rows
    const { view } = keys.data
    const { bytes } = values.data
    const classMask = (1 << classBits) - 1
    let row = this.count
    for (let keyEnd = keys.starts[row], valueEnd = values.starts[row]; from < to && row < BATCH_ROWS; row++) {
      const record = order[from++]
      const head = words[record]
      const tail = words[record + keyWords]
      let total = tail >> classBits
      for (; from < to && words[order[from]] === head; from++) {
        const next = order[from]
        let difference = (words[next + keyWords] ^ tail) & classMask
        for (let word = 1; word < keyWords; word++) difference |= words[next + word] ^ words[record + word]
        if (difference !== 0) break
        total += words[next + keyWords] >> classBits
      }
      view.setInt32(keyEnd, head)
      for (let word = 1; word < keyWords; word++) view.setInt32(keyEnd + 4 * word, words[record + word])
      keys.starts[row + 1] = keyEnd += keyBytes
      values.starts[row + 1] = valueEnd = writeVarint(bytes, valueEnd, total)
      tags[row] = firstTag + (tail & classMask)
    }
    this.count = row
    return from
  }
}

/** Threads cut blocks in any order, so the records of one key may not be in that of their classes. */
function sortClasses(records: Records, order: Int32Array, count: number, classMask: number): void {
  const classOf = (record: number): number => records.words[record + records.keyWords] & classMask
  for (let from = 0, to = 1; from < count; from = to++) {
    let isSorted = true
    for (; to < count && records.compare(order[from], order[to]) === 0; to++)
      isSorted &&= classOf(order[to - 1]) <= classOf(order[to])
    if (!isSorted) order.subarray(from, to).sort((a, b) => classOf(a) - classOf(b))
  }
}
