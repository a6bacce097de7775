import { ByteBuffer, compareBytes, sharedLength, sharesBytes } from './bytes.js'

/** Returns `array`, or a longer copy of it if it has fewer than `length` elements. */
export function withRoom(array: Int32Array, length: number): Int32Array {
  if (length <= array.length) return array
  const longer = new Int32Array(Math.max(length, 2 * array.length))
  longer.set(array)
  return longer
}

/** A list of byte strings, packed end to end: item `i` spans `starts[i]` to `starts[i + 1]` of `data`. */
export class Column {
  count = 0
  starts: Int32Array
  readonly data: ByteBuffer

  constructor(data = new ByteBuffer(), starts: Int32Array = new Int32Array(16)) {
    this.data = data
    this.starts = starts
  }

  static of(items: Iterable<Uint8Array>): Column {
    const column = new Column()
    for (const item of items) column.pushArray(item)
    return column
  }

  clear(): void {
    this.count = 0
    this.data.length = 0
  }

  /** Makes room for loops that fill `data` and `starts` themselves. */
  reserve(items: number, bytes: number): void {
    this.starts = withRoom(this.starts, this.count + items + 1)
    this.data.reserve(bytes)
  }

  /** Makes an item of whatever was appended to `data` since the last one. */
  endItem(): void {
    if (++this.count === this.starts.length) this.starts = withRoom(this.starts, this.count + 1)
    this.starts[this.count] = this.data.length
  }

  push(source: ByteBuffer, start: number, end: number): void {
    this.data.append(source, start, end)
    this.endItem()
  }

  pushArray(item: Uint8Array): void {
    this.data.appendArray(item)
    this.endItem()
  }

  pushFrom(source: Column, item: number): void {
    this.push(source.data, source.starts[item], source.starts[item + 1])
  }

  pushRange(source: Column, from: number, to: number): void {
    const starts = (this.starts = withRoom(this.starts, this.count + to - from + 1))
    const shift = this.data.length - source.starts[from]
    for (let item = from + 1, at = this.count + 1; item <= to; item++) starts[at++] = source.starts[item] + shift
    this.data.append(source.data, source.starts[from], source.starts[to])
    this.count += to - from
  }

  /** A view of up to `count` items, from `first` on. */
  slice(first: number, count: number): Column {
    const part = new Column(this.data, this.starts.subarray(first))
    part.count = Math.min(count, this.count - first)
    return part
  }

  width(item: number): number {
    return this.starts[item + 1] - this.starts[item]
  }

  copy(item: number): Buffer {
    return this.data.copy(this.starts[item], this.starts[item + 1])
  }

  compare(item: number, other: Column, otherItem: number): number {
    const { starts } = other
    return this.compareTo(item, other.data.view, starts[otherItem], starts[otherItem + 1])
  }

  compareTo(item: number, key: DataView, start: number, end: number): number {
    return compareBytes(this.data.view, this.starts[item], this.starts[item + 1], key, start, end)
  }

  equals(item: number, key: DataView, start: number, end: number): boolean {
    return this.width(item) === end - start && sharesBytes(this.data.view, this.starts[item], key, start, end - start)
  }

  /** The length of the prefix that two items share, which is known to be at least `known`. */
  shared(item: number, other: Column, otherItem: number, known = 0): number {
    const limit = Math.min(this.width(item), other.width(otherItem)) - known
    const start = this.starts[item] + known
    return known + sharedLength(this.data.view, start, other.data.view, other.starts[otherItem] + known, limit)
  }
}
