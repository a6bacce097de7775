import { withRoom } from './column.js'

export const DIGIT_BITS = 24

/** Keys that a `Sorter` can order. Items are integers that mean something to the implementation alone. */
export interface SortableKeys {
  compare(a: number, b: number): number
  /**
   * For `items[from..to)`, which agree up to `depth`, writes their next `DIGIT_BITS` bits to the same places in
   * `digits`, and returns the depth after them.
   */
  loadDigits(items: Int32Array, from: number, to: number, depth: number, digits: Int32Array): number
}

const INSERTION_LIMIT = 20
/** Below this many items, clearing and summing 4,096 counters costs more than two more passes. */
const WIDE_PASS_MINIMUM = 700

/** A stable radix sort: least significant first within a digit, then digit by digit among the items that tie. */
export class Sorter {
  private digits: Int32Array = new Int32Array(0)
  private spareDigits: Int32Array = new Int32Array(0)
  private spareItems: Int32Array = new Int32Array(0)
  private counts: Int32Array = new Int32Array(0)

  sort(keys: SortableKeys, items: Int32Array, count: number, depth = 0): void {
    if (count <= INSERTION_LIMIT) return insertionSort(keys, items, 0, count)
    const digits = (this.digits = withRoom(this.digits, count))
    this.spareDigits = withRoom(this.spareDigits, count)
    this.spareItems = withRoom(this.spareItems, count)
    this.counts = withRoom(this.counts, 2 << (DIGIT_BITS / 2))
    const pending = [0, count, depth]
    while (pending.length > 0) {
      const sharedDepth = pending.pop()!
      const to = pending.pop()!
      const from = pending.pop()!
      // This also ends the descent into equal keys.
      if (isSorted(keys, items, from, to)) continue
      const nextDepth = keys.loadDigits(items, from, to, sharedDepth, digits)
      if (to - from >= WIDE_PASS_MINIMUM) this.sortByBits(items, from, to, 0, DIGIT_BITS / 2)
      else for (const shift of [0, DIGIT_BITS / 2]) this.sortByBits(items, from, to, shift, DIGIT_BITS / 4)
      settleTies(keys, items, digits, from, to, nextDepth, pending)
    }
  }

  /** Two counting passes of `bits` bits each, out to the spare arrays and back. */
  private sortByBits(items: Int32Array, from: number, to: number, shift: number, bits: number): void {
    const { digits, spareDigits, spareItems, counts } = this
    const size = 1 << bits
    counts.fill(0, 0, 2 * size)
    countHalves(digits, from, to, shift, bits, counts)
    toStarts(counts, size, from)
    distribute(digits, items, spareDigits, spareItems, from, to, shift, size - 1, counts, 0)
    distribute(spareDigits, spareItems, digits, items, from, to, shift + bits, size - 1, counts, size)
  }
}

// Each long loop has a function to itself. V8 compiles a function in the middle of its first loop, and what follows
// that loop, never having run, then throws it out of the compiled code on every call.

function countHalves(
  digits: Int32Array,
  from: number,
  to: number,
  shift: number,
  bits: number,
  counts: Int32Array,
): void {
  const size = 1 << bits
  for (let i = from; i < to; i++) {
    const digit = digits[i] >> shift
    counts[digit & (size - 1)]++
    counts[size + ((digit >> bits) & (size - 1))]++
  }
}

function toStarts(counts: Int32Array, size: number, first: number): void {
  for (let value = 0, low = first, high = first; value < size; value++) {
    const lowCount = counts[value]
    const highCount = counts[size + value]
    counts[value] = low
    counts[size + value] = high
    low += lowCount
    high += highCount
  }
}

function distribute(
  digits: Int32Array,
  items: Int32Array,
  outDigits: Int32Array,
  outItems: Int32Array,
  from: number,
  to: number,
  shift: number,
  mask: number,
  starts: Int32Array,
  firstStart: number,
): void {
  for (let i = from; i < to; i++) {
    const digit = digits[i]
    const at = starts[firstStart + ((digit >> shift) & mask)]++
    outDigits[at] = digit
    outItems[at] = items[i]
  }
}

/** Sorts each small group of equal digits, and leaves the large ones in `pending`. */
function settleTies(
  keys: SortableKeys,
  items: Int32Array,
  digits: Int32Array,
  from: number,
  to: number,
  depth: number,
  pending: number[],
): void {
  for (let i = from + 1; i < to; i++) {
    if (digits[i] !== digits[i - 1]) continue
    const start = i - 1
    while (i < to && digits[i] === digits[start]) i++
    if (i - start <= INSERTION_LIMIT) insertionSort(keys, items, start, i)
    else pending.push(start, i, depth)
  }
}

function isSorted(keys: SortableKeys, items: Int32Array, from: number, to: number): boolean {
  for (let i = from + 1; i < to; i++) if (keys.compare(items[i - 1], items[i]) > 0) return false
  return true
}

function insertionSort(keys: SortableKeys, items: Int32Array, from: number, to: number): void {
  for (let i = from + 1; i < to; i++) {
    const item = items[i]
    let at = i
    for (; at > from && keys.compare(items[at - 1], item) > 0; at--) items[at] = items[at - 1]
    items[at] = item
  }
}
