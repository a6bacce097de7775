// The bins of a large load outgrow the L2 cache. Sorting one, and reading it in sorted order, would miss on each record.
import { withRoom } from '../../../codec/column.js'
import { BIN_BITS, Records } from '../../index/records.js'

/** With the sorter's arrays, a part of about this many records fits the L2 cache. */
const PART_RECORDS = 1 << 13
const MAX_SPLIT_BITS = 10
/** Below this many records, the copy costs more than it saves. */
export const MIN_SPLIT_RECORDS = 8 * PART_RECORDS

/** Copies a bin into parts by the next bits of its keys, keeping the order of the records within each part. */
export class Splitter {
  records = new Records(new Int32Array(0), 0)
  /** The bits of a key, counting those of its bin, that the records of a part share. */
  depth = 0
  parts = 0
  /** Part `p` ends before record `ends[p]`. */
  private readonly ends = new Int32Array((1 << MAX_SPLIT_BITS) + 1)

  reserve(words: number): void {
    if (this.records.words.length < words) this.records = new Records(new Int32Array(words), 0)
  }

  /** `order` lists the `count` records of a bin. */
  split({ words, keyWords }: Records, order: Int32Array, count: number): void {
    const { ends } = this
    const bits = Math.min(MAX_SPLIT_BITS, 31 - Math.clz32(count / PART_RECORDS))
    const shift = 32 - BIN_BITS - bits
    const mask = (1 << bits) - 1
    const stride = keyWords + 1
    const copy = withRoom(this.records.words, count * stride)
    ends.fill(0)
    for (let i = 0; i < count; i++) ends[((words[order[i]] >> shift) & mask) + 1]++
    for (let part = 1; part <= mask; part++) ends[part] += ends[part - 1]
    for (let i = 0; i < count; i++) {
      const record = order[i]
      const at = stride * ends[(words[record] >> shift) & mask]++
      for (let word = 0; word < stride; word++) copy[at + word] = words[record + word]
    }
    this.records = new Records(copy, keyWords)
    this.depth = BIN_BITS + bits
    this.parts = mask + 1
  }

  /** Fills `order` with a part's records, and returns how many there are. */
  list(part: number, order: Int32Array): number {
    const first = part === 0 ? 0 : this.ends[part - 1]
    const count = this.ends[part] - first
    const stride = this.records.keyWords + 1
    for (let i = 0; i < count; i++) order[i] = (first + i) * stride
    return count
  }
}
