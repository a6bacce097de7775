import { lesser } from '../../../codec/integers.js'
import { BIN_BITS, type Records } from '../../index/records.js'
import { copyRecord, distributeRange } from './distribute.js'

const INSERTION_LIMIT = 16
/** Two digits then cover what a bin leaves of the first word. */
const WIDEST_DIGIT = (32 - BIN_BITS) / 2

/**
 * A stable radix sort: by two digits, the lower first, and then in the same way among the records that tie. It moves the
 * records themselves, so that every pass, and whoever takes them next, reads memory in order however large the bin is.
 */
export class BinSorter {
  private readonly stride: number

  /** `spare` is overwritten at the same offsets as are sorted. */
  constructor(
    private readonly records: Records,
    private readonly spare: Int32Array,
    private readonly keyBits: number,
  ) {
    this.stride = records.keyWords + 1
  }

  /** Sorts the records in a range of words, whose keys agree in their first `depth` bits. */
  sort(from: number, to: number, depth = BIN_BITS): void {
    const { spare, stride } = this
    const { words } = this.records
    if (to - from <= INSERTION_LIMIT * stride) return this.insertionSort(from, to)
    // This also ends the descent into equal keys.
    if (this.isSorted(from, to)) return
    const word = depth >> 5
    const used = depth & 31
    // More counters than records would cost more than they save.
    const digitBits = lesser(WIDEST_DIGIT, 32 - Math.clz32((to - from) / stride))
    const bits = lesser(2 * digitBits, lesser(32 - used, this.keyBits - depth))
    const range = { from, to, stride }
    distributeRange(words, range, { word, depth: used + (bits >> 1), bits: bits - (bits >> 1) }, spare)
    distributeRange(spare, range, { word, depth: used, bits: bits >> 1 }, words)
    const mask = ((1 << bits) - 1) << (32 - used - bits)
    if (depth + bits < this.keyBits) this.sortTies(from, to, word, mask, depth + bits)
  }

  /** Sorts each group of records that agree in the masked bits of one word. */
  private sortTies(from: number, to: number, word: number, mask: number, depth: number): void {
    const { stride } = this
    const { words } = this.records
    for (let first = from, end = 0; first < to; first = end) {
      const digits = words[(first + word) | 0]
      end = (first + stride) | 0
      while (end < to && ((words[(end + word) | 0] ^ digits) & mask) === 0) end = (end + stride) | 0
      if (end - first > stride) this.sort(first, end, depth)
    }
  }

  private isSorted(from: number, to: number): boolean {
    const { records, stride } = this
    for (let at = from + stride; at < to; at += stride) if (records.compare(at - stride, at) > 0) return false
    return true
  }

  private insertionSort(from: number, to: number): void {
    const { records, spare, stride } = this
    const { words } = records
    for (let at = from + stride; at < to; at += stride) {
      let place = at
      while (place > from && records.compare(place - stride, at) > 0) place -= stride
      if (place === at) continue
      copyRecord(words, at, spare, at, stride)
      for (let moved = at; moved > place; moved -= stride) copyRecord(words, moved - stride, words, moved, stride)
      copyRecord(spare, at, words, place, stride)
    }
  }
}
