import { type ByteBuffer, copyBytes, copyEight, SLACK } from '../../codec/bytes.js'
import type { Column } from '../../codec/column.js'
import { featureAt } from '../../models/features.js'
import type { Rows } from '../rows/rows.js'
import * as format from './leaf-format.js'

/** Ending a leaf early for a longer shared prefix pays once it saves a byte on this many rows. */
const ROWS_WORTH_A_CUT = 56
const MAX_OVERHEAD = format.HEADER_BYTES + format.MAX_BUCKETS + 8 * format.MAX_LEAF_ROWS + format.CHECKSUM_BYTES + 4

/** Where the leaf that starts at row `from` should end. */
export function leafEnd(rows: Rows, from: number): number {
  const { keys, values } = rows
  const limit = keys.starts[from] + values.starts[from] + format.LEAF_BYTES
  let to = Math.min(rows.count, from + format.MAX_LEAF_ROWS)
  if (keys.starts[to] + values.starts[to] > limit) {
    for (to = from + 1; to < rows.count && keys.starts[to + 1] + values.starts[to + 1] <= limit;) to++
  }
  let low = from + ROWS_WORTH_A_CUT
  if (low >= to) return to
  const prefix = keys.shared(from, keys, low - 1)
  if (keys.shared(from, keys, to - 1) === prefix) return to
  while (low < to) {
    const middle = (low + to) >> 1
    if (keys.shared(from, keys, middle) === prefix) low = middle + 1
    else to = middle
  }
  return to
}

/** Appends rows `from` to `to` to `out`, as a leaf with a blank checksum. */
export function writeLeaf(rows: Rows, from: number, to: number, out: ByteBuffer): void {
  const { keys, values } = rows
  const prefix = Math.min(keys.shared(from, keys, to - 1), format.MAX_PREFIX)
  out.reserve(MAX_OVERHEAD + keys.starts[to] - keys.starts[from] + values.starts[to] - values.starts[from])
  const start = out.length
  out.bytes[start + format.ROWS] = to - from
  out.view.setUint16(start + format.PREFIX_LENGTH, prefix, true)
  out.length += format.HEADER_BYTES
  out.append(keys.data, keys.starts[from], keys.starts[from] + prefix)
  const repeats = writeBuckets(keys, from, to, prefix, out, start)
  writeExtents(keys.starts, from, to, prefix, out, start + format.KEY_EXTENTS)
  writeExtents(values.starts, from, to, 0, out, start + format.VALUE_EXTENTS)
  const tagWidth = writeTags(rows.tags, from, to, out)
  out.bytes[start + format.FLAGS] = tagWidth | (repeats ? format.REPEATS : 0)
  writeSuffixes(keys, from, to, prefix, out)
  out.append(values.data, values.starts[from], values.starts[to])
  out.view.setInt32(out.length, 0)
  out.length += format.CHECKSUM_BYTES
}

/** Fits the leaf's linear model, and lists the row at which each bucket ends. Returns whether any key repeats. */
function writeBuckets(keys: Column, from: number, to: number, prefix: number, out: ByteBuffer, start: number): boolean {
  const { starts } = keys
  const { view } = keys.data
  const { bytes, length: at } = out
  const base = featureAt(view, starts[from] + prefix, starts[from + 1])
  const span = featureAt(view, starts[to - 1] + prefix, starts[to]) - base
  const maxBuckets = Math.min(format.MAX_BUCKETS, to - from)
  let shift = Math.max(0, Math.clz32(format.MAX_BUCKETS) - Math.clz32(span))
  while (span >> shift >= maxBuckets) shift++
  const buckets = (span >> shift) + 1
  for (let bucket = 0; bucket < buckets; bucket++) bytes[at + bucket] = 0
  let repeats = false
  for (let row = from, previous = -1; row < to; row++) {
    const feature = featureAt(view, starts[row] + prefix, starts[row + 1])
    bytes[at + ((feature - base) >> shift)] = row - from + 1
    if (!repeats && feature === previous) repeats = keys.compare(row, keys, row - 1) === 0
    previous = feature
  }
  for (let i = at + 1; i < at + buckets; i++) if (bytes[i] === 0) bytes[i] = bytes[i - 1]
  bytes[start + format.BUCKET_SHIFT] = shift
  bytes[start + format.BUCKETS] = buckets
  out.view.setInt32(start + format.BASE_FEATURE, base, true)
  out.length += buckets
  return repeats
}

/** Records where each item lies once `stripped` bytes are taken from all. The narrowest counts as the usual. */
function writeExtents(
  starts: Int32Array,
  from: number,
  to: number,
  stripped: number,
  out: ByteBuffer,
  fields: number,
): void {
  const { bytes, view } = out
  const first = starts[from]
  let width = stripped + format.LEAF_BYTES
  for (let row = from; row < to; row++) width = Math.min(width, starts[row + 1] - starts[row])
  let at = out.length
  let restarts = 0
  if (starts[to] - first !== width * (to - from)) {
    for (let row = from + 1; row < to && restarts <= format.MAX_RESTARTS; row++) {
      if (starts[row] - starts[row - 1] === width) continue
      bytes[at] = row - from
      view.setUint16(at + 1, starts[row] - first - (row - from) * stripped, true)
      at += format.RESTART_BYTES
      restarts++
    }
  }
  if (restarts > format.MAX_RESTARTS) {
    restarts = format.LISTED
    at = out.length
    for (let row = from; row < to; row++, at += 2)
      view.setUint16(at, starts[row] - first - (row - from) * stripped, true)
  }
  view.setInt32(fields + format.TOTAL_BYTES, starts[to] - first - (to - from) * stripped, true)
  view.setUint16(fields + format.USUAL_WIDTH, width - stripped, true)
  bytes[fields + format.RESTARTS] = restarts
  out.length = at
}

/** Returns the width of a row's tag. */
function writeTags(tags: Int32Array, from: number, to: number, out: ByteBuffer): number {
  let differing = 0
  for (let row = from + 1; row < to; row++) differing |= tags[row] ^ tags[from]
  if (differing === 0) {
    out.view.setInt32(out.length, tags[from], true)
    out.length += 4
    return 0
  }
  const width = 4 - (Math.clz32(differing | tags[from]) >> 3)
  for (let row = from; row < to; row++, out.length += width) out.view.setInt32(out.length, tags[row], true)
  return width
}

function writeSuffixes({ starts, data }: Column, from: number, to: number, prefix: number, out: ByteBuffer): void {
  const source = data.view
  const target = out.view
  let at = out.length
  for (let row = from; row < to; row++) {
    const start = starts[row] + prefix
    const end = starts[row + 1]
    if (end - start <= SLACK) copyEight(source, start, target, at)
    else copyBytes(data, start, end, out, at)
    at += end - start
  }
  out.length = at
}
