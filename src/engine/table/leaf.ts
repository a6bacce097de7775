import { ByteBuffer, compareBytes, copyBytes, copyEight, maskOf, sharesBytes, SLACK } from '../../codec/bytes.js'
import type { Column } from '../../codec/column.js'
import { FEATURE_BITS, featureAt } from '../../models/features.js'
import type { Rows } from '../rows/rows.js'
import * as format from './leaf-format.js'

/** Where the items of one of a leaf's columns lie. */
class Extents {
  /** The offset of the first item. */
  base = 0
  total = 0
  /** The usual one, which is the least. */
  width = 0
  private restarts = 0
  private rows = 0
  private list = 0

  /** Returns the offset after the column's list of restarts or starts. */
  open(view: DataView, fields: number, list: number, rows: number): number {
    const restarts = view.getUint8(fields + format.RESTARTS)
    this.total = view.getInt32(fields + format.TOTAL_BYTES, true)
    this.width = view.getUint16(fields + format.USUAL_WIDTH, true)
    this.restarts = restarts
    this.rows = rows
    this.list = list
    return list + (restarts === format.LISTED ? 2 * rows : format.RESTART_BYTES * restarts)
  }

  startOf(view: DataView, row: number): number {
    if (row === this.rows) return this.base + this.total
    return this.base + (this.restarts === 0 ? row * this.width : this.irregularStart(view, row))
  }

  private irregularStart(view: DataView, row: number): number {
    if (this.restarts === format.LISTED) return view.getUint16(this.list + 2 * row, true)
    for (let i = this.restarts - 1; i >= 0; i--) {
      const at = this.list + format.RESTART_BYTES * i
      const rowsSince = row - view.getUint8(at)
      if (rowsSince >= 0) return view.getUint16(at + 1, true) + rowsSince * this.width
    }
    return row * this.width
  }

  /** Writes to `out[at]` onwards the ends of rows `from` to `to`, each moved by `shift`. */
  copyEnds(view: DataView, from: number, to: number, shift: number, out: Int32Array, at: number): void {
    const { width, restarts, list } = this
    if (restarts === format.LISTED) {
      for (let row = from + 1; row <= to; row++) out[at++] = this.startOf(view, row) + shift
      return
    }
    let end = this.startOf(view, from) + shift
    let row = from + 1
    for (let i = 0; i <= restarts; i++) {
      const restart = i < restarts ? Math.min(to, view.getUint8(list + format.RESTART_BYTES * i)) : to
      for (; row < restart; row++) out[at++] = end += width
      if (row === restart) out[at++] = end = this.startOf(view, row++) + shift
    }
  }
}

/** Moves `low` past so many keys of one width, if they lie below `high` and the last has a lesser feature. */
function skip(
  view: DataView,
  base: number,
  width: number,
  feature: number,
  low: number,
  high: number,
  rows: number,
): number {
  const fits = (low + rows - 1 - high) >> 31
  const word = view.getInt32((base + Math.imul(low + ((rows - 1) & fits), width)) | 0) & maskOf(width)
  return (low + (rows & fits & (((word >>> (32 - FEATURE_BITS)) - feature) >> 31))) | 0
}

function bucketOf(view: DataView, leaf: number, feature: number): number {
  return (feature - view.getInt32(leaf + format.BASE_FEATURE, true)) >> view.getUint8(leaf + format.BUCKET_SHIFT)
}

/** The row at which a bucket starts, plus 256 times that at which it ends. */
function rowsOf(view: DataView, bucketsAt: number, bucket: number): number {
  // The first has no other before it, and starts at 0.
  return view.getUint16(bucketsAt + bucket - 1, true) & (((0 - bucket) >> 31) | 0xff00)
}

/** As `rowsOf`, for the bucket that `find` will search if the key is in the leaf that starts at `leaf`. */
export function rowsToSearch(view: DataView, leaf: number, key: DataView, start: number, end: number): number {
  const prefixLength = view.getUint16(leaf + format.PREFIX_LENGTH, true)
  const bucket = bucketOf(view, leaf, featureAt(key, start + prefixLength, end))
  if (bucket >>> 0 >= view.getUint8(leaf + format.BUCKETS)) return 0
  return rowsOf(view, leaf + format.HEADER_BYTES + prefixLength, bucket)
}

/** Reads a leaf where it lies. One object is pointed at leaf after leaf. */
export class Leaf {
  buffer = new ByteBuffer(0)
  rows = 0
  /** How many rows `find` has compared so far. */
  comparisons = 0
  private start = 0
  private flags = 0
  private prefixLength = 0
  private tagsAt = 0
  private readonly keys = new Extents()
  private readonly values = new Extents()

  open(buffer: ByteBuffer, start: number): void {
    const { view } = buffer
    const { keys, values } = this
    const rows = view.getUint8(start + format.ROWS)
    const flags = view.getUint8(start + format.FLAGS)
    const prefixLength = view.getUint16(start + format.PREFIX_LENGTH, true)
    let at = start + format.HEADER_BYTES + prefixLength + view.getUint8(start + format.BUCKETS)
    at = keys.open(view, start + format.KEY_EXTENTS, at, rows)
    at = values.open(view, start + format.VALUE_EXTENTS, at, rows)
    keys.base = at + (rows * (flags & format.TAG_WIDTH_MASK) || 4)
    values.base = keys.base + keys.total
    this.buffer = buffer
    this.start = start
    this.rows = rows
    this.flags = flags
    this.prefixLength = prefixLength
    this.tagsAt = at
  }

  /** The row at which each bucket ends. */
  get bucketEnds(): Uint8Array {
    const at = this.start + format.HEADER_BYTES + this.prefixLength
    return this.buffer.bytes.subarray(at, at + this.buffer.bytes[this.start + format.BUCKETS])
  }

  /** The offset in `buffer` at which the leaf ends. */
  get end(): number {
    return this.valueStart(this.rows) + format.CHECKSUM_BYTES
  }

  /** The first row of the key or, if there is none, `~row` of the first row above it. */
  find(key: DataView, start: number, end: number): number {
    const { view } = this.buffer
    const { prefixLength } = this
    const prefixAt = this.start + format.HEADER_BYTES
    const bucketsAt = prefixAt + prefixLength
    if (end - start < prefixLength || !sharesBytes(view, prefixAt, key, start, prefixLength)) {
      return compareBytes(view, prefixAt, bucketsAt, key, start, end) > 0 ? ~0 : ~this.rows
    }
    start += prefixLength
    const feature = featureAt(key, start, end)
    const bucket = bucketOf(view, this.start, feature)
    if (bucket < 0) return ~0
    if (bucket >= view.getUint8(this.start + format.BUCKETS)) return ~this.rows
    const rows = rowsOf(view, bucketsAt, bucket)
    const low = rows & 0xff
    const high = rows >> 8
    const { base, width, total } = this.keys
    if (total !== Math.imul(this.rows, width) || width !== end - start) return this.search(low, high, key, start, end)
    const row = this.skipLesser(low, high, feature)
    if (row < high && sharesBytes(view, base + Math.imul(row, width), key, start, width)) return row
    return this.search(row, high, key, start, end)
  }

  /** As `find`, by a binary search among some of the rows, for a key that has the leaf's prefix before `start`. */
  search(low: number, high: number, key: DataView, start: number, end: number): number {
    let matched = false
    while (low < high) {
      const middle = (low + high) >> 1
      const order = this.compareSuffix(middle, key, start, end)
      this.comparisons++
      if (order < 0) low = middle + 1
      else high = middle
      if (order !== 0) continue
      matched = true
      if ((this.flags & format.REPEATS) === 0) return middle
    }
    return matched ? low : ~low
  }

  /** Whether a row has the same key as the one before it. */
  repeatsKey(row: number): boolean {
    if ((this.flags & format.REPEATS) === 0) return false
    const { view } = this.buffer
    return this.compareSuffix(row, view, this.keys.startOf(view, row - 1), this.keys.startOf(view, row)) === 0
  }

  tag(row: number): number {
    const width = this.flags & format.TAG_WIDTH_MASK
    return this.buffer.view.getInt32(this.tagsAt + row * width, true) & (-1 >>> (-8 * width))
  }

  /** The offset in `buffer` of what follows the prefix in a row's key. */
  keyStart(row: number): number {
    return this.keys.startOf(this.buffer.view, row)
  }

  /** The offset in `buffer` of a row's value, which is also where the value before it ends. */
  valueStart(row: number): number {
    return this.values.startOf(this.buffer.view, row)
  }

  /** Appends rows `from` to `to` to `out`: with their values, or with empty ones. */
  decode(from: number, to: number, out: Rows, withValues = true): void {
    const { buffer, prefixLength, keys, values } = this
    const { view } = buffer
    const count = to - from
    const first = out.count
    const valueStart = values.startOf(view, from)
    const valueEnd = withValues ? values.startOf(view, to) : valueStart
    out.reserve(count, count * prefixLength + keys.startOf(view, to) - keys.startOf(view, from), valueEnd - valueStart)

    if (withValues) values.copyEnds(view, from, to, out.values.data.length - valueStart, out.values.starts, first + 1)
    else out.values.starts.fill(out.values.data.length, first + 1, first + count + 1)
    out.values.data.append(buffer, valueStart, valueEnd)

    keys.copyEnds(view, from, to, 0, out.keys.starts, first + 1)
    this.expandKeys(keys.startOf(view, from), count, out.keys)

    const { tags } = out
    if ((this.flags & format.TAG_WIDTH_MASK) === 0) {
      for (let row = first, tag = this.tag(0); row < first + count; row++) tags[row] = tag
    } else {
      for (let i = 0; i < count; i++) tags[first + i] = this.tag(from + i)
    }
    out.keys.count = out.values.count = first + count
    out.mayRepeat =
      (this.flags & format.REPEATS) !== 0 ||
      (first > 0 && (out.mayRepeat || out.keys.compare(first - 1, out.keys, first) === 0))
  }

  /** Appends `count` whole keys. On entry, the places for their ends hold the ends of their suffixes in the leaf. */
  private expandKeys(suffix: number, count: number, { starts, data, count: first }: Column): void {
    const { buffer, prefixLength } = this
    const source = buffer.view
    const target = data.view
    const prefixAt = this.start + format.HEADER_BYTES
    const shortPrefix = prefixLength <= 4 ? source.getInt32(prefixAt, true) : 0
    let at = data.length
    for (let row = first + 1; row <= first + count; row++) {
      const suffixEnd = starts[row]
      if (prefixLength <= 4) target.setInt32(at, shortPrefix, true)
      else copyBytes(buffer, prefixAt, prefixAt + prefixLength, data, at)
      at += prefixLength
      if (suffixEnd - suffix <= SLACK) copyEight(source, suffix, target, at)
      else copyBytes(buffer, suffix, suffixEnd, data, at)
      starts[row] = at += suffixEnd - suffix
      suffix = suffixEnd
    }
    data.length = at
  }

  /**
   * The first of some rows, all of one width, whose feature is not below this one. Which way each step goes cannot be
   * predicted, so it takes no branch on that, and takes as many steps for a bucket of one row as for one of fifteen.
   */
  private skipLesser(low: number, high: number, feature: number): number {
    const { view } = this.buffer
    const { base, width } = this.keys
    this.comparisons += 32 - Math.clz32(high - low)
    for (let rows = format.MAX_LEAF_ROWS; high - low > 15 && rows > 8; rows >>= 1) {
      low = skip(view, base, width, feature, low, high, rows)
    }
    low = skip(view, base, width, feature, low, high, 8)
    low = skip(view, base, width, feature, low, high, 4)
    low = skip(view, base, width, feature, low, high, 2)
    return skip(view, base, width, feature, low, high, 1)
  }

  private compareSuffix(row: number, key: DataView, start: number, end: number): number {
    const { view } = this.buffer
    return compareBytes(view, this.keys.startOf(view, row), this.keys.startOf(view, row + 1), key, start, end)
  }
}
