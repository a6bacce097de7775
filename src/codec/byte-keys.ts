import { compareBytes, sharedLength, wordAt } from './bytes.js'
import { DIGIT_BITS, type SortableKeys } from './sort.js'

/** So many keys still fit the L2 cache. */
const MAX_TOUCHED = 4096

/** Byte strings in one buffer, for the sorter: item `i` spans `starts[i]` to `ends[i]`. Depth counts bytes. */
export class ByteKeys implements SortableKeys {
  /** Only keeps the compiler from dropping the loads that fetch keys ahead. */
  touched = 0

  constructor(
    private readonly view: DataView,
    private readonly starts: Int32Array,
    private readonly ends: Int32Array,
  ) {}

  compare(a: number, b: number): number {
    const { view, starts, ends } = this
    return compareBytes(view, starts[a], ends[a], view, starts[b], ends[b])
  }

  loadDigits(items: Int32Array, from: number, to: number, depth: number, digits: Int32Array): number {
    const { starts, ends } = this
    if (to - from <= MAX_TOUCHED) this.touch(items, from, to, depth)
    depth += this.sharedAfter(items, from, to, depth)
    const longest = this.readDigits(items, from, to, depth, digits)
    // Keys that have all ended differ only in how many zero bytes they end with.
    if (longest <= depth) for (let i = from; i < to; i++) digits[i] = ends[items[i]] - starts[items[i]]
    return depth + DIGIT_BITS / 8
  }

  /** Returns the length of the longest key. */
  private readDigits(items: Int32Array, from: number, to: number, depth: number, digits: Int32Array): number {
    const { view, starts, ends } = this
    let longest = 0
    for (let i = from; i < to; i++) {
      const start = starts[items[i]]
      const end = ends[items[i]]
      digits[i] = wordAt(view, start + depth, end) >>> (32 - DIGIT_BITS)
      longest = Math.max(longest, end - start)
    }
    return longest
  }

  /** Keys that are neighbours in order are scattered in memory. Fetching them in a bare loop lets their cache misses overlap. */
  touch(items: Int32Array, from: number, to: number, depth: number): void {
    const { view, starts, ends } = this
    let touched = 0
    for (let i = from; i < to; i++) touched ^= starts[items[i]] ^ ends[items[i]]
    for (let i = from; i < to; i++) touched ^= view.getUint8(Math.min(starts[items[i]] + depth, ends[items[i]]))
    this.touched = touched
  }

  private sharedAfter(items: Int32Array, from: number, to: number, depth: number): number {
    const { view, starts, ends } = this
    const first = starts[items[from]] + depth
    let shared = ends[items[from]] - first
    for (let i = from + 1; i < to && shared > 0; i++) {
      const start = starts[items[i]] + depth
      shared = sharedLength(view, first, view, start, Math.min(shared, ends[items[i]] - start))
    }
    return Math.max(0, shared)
  }
}
