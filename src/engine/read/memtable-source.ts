import { compareBytes } from '../../codec/bytes.js'
import type { Entries } from '../memtable/entries.js'
import { ROW_HEADER, rowEndAt, tagAt } from '../rows/row-log.js'
import { resets, type Rows } from '../rows/rows.js'
import { MAX_SCAN_BYTES, type Route, type RowSource } from './cursor.js'

const TOUCH_BATCH = 256

/** The rows of one sorted segment of a memtable, less those beyond the horizon and those that a later row hides. */
export class MemtableSource implements RowSource {
  private readonly reverse: boolean
  private readonly withValues: boolean
  /** The gap between entries at which reading goes on. */
  private gap: number
  /** The gap up to which rows have been fetched. */
  private touchedTo: number
  /** Only keeps the compiler from dropping those loads. */
  touched = 0

  constructor(
    private readonly entries: Entries,
    private readonly segment: Int32Array,
    private readonly horizon: number,
    { origin, reverse, withValues }: Route,
  ) {
    this.reverse = reverse
    this.withValues = withValues
    let low = origin.count === 0 && reverse ? segment.length : 0
    for (let high = origin.count === 0 ? low : segment.length; low < high;) {
      const middle = (low + high) >> 1
      const entry = segment[middle]
      if (origin.compareTo(0, entries.log.view, entries.keyStarts[entry], entries.keyEnds[entry]) > 0) low = middle + 1
      else high = middle
    }
    this.gap = this.touchedTo = low
  }

  read(out: Rows, count: number): void {
    const { length } = this.segment
    while (out.count < count && out.bytes < MAX_SCAN_BYTES && this.gap !== (this.reverse ? 0 : length)) {
      if (this.reverse ? this.gap <= this.touchedTo : this.gap >= this.touchedTo) this.touchAhead(count - out.count)
      const from = this.reverse ? this.farEnd(this.gap - 1, -1) : this.gap
      const to = this.reverse ? this.gap : this.farEnd(this.gap, 1) + 1
      this.gap = this.reverse ? from : to
      this.readKey(from, to, out)
    }
  }

  /** The last place in a direction that has the key of this one. Steps double, as a busy key may fill the memtable. */
  private farEnd(place: number, direction: number): number {
    let stride = direction
    for (; this.sameKey(place, place + stride); stride *= 2) place += stride
    while ((stride = (stride / 2) | 0) !== 0) if (this.sameKey(place, place + stride)) place += stride
    return place
  }

  /** In key order the rows are scattered over the log. Fetching many in a bare loop lets their cache misses overlap. */
  private touchAhead(wanted: number): void {
    const { log, keyStarts, keyEnds } = this.entries
    const { segment, gap, reverse } = this
    const { bytes } = log
    const span = Math.min(wanted + 1, TOUCH_BATCH)
    const from = reverse ? Math.max(0, gap - span) : gap
    const to = reverse ? gap : Math.min(segment.length, gap + span)
    let touched = 0
    for (let i = from; i < to; i++) touched ^= keyStarts[segment[i]] ^ keyEnds[segment[i]]
    for (let i = from; i < to; i++)
      touched ^= bytes[keyStarts[segment[i]] - ROW_HEADER] ^ bytes[keyEnds[segment[i]] + 7]
    this.touched = touched
    this.touchedTo = reverse ? from : to
  }

  private readKey(from: number, to: number, out: Rows): void {
    const { log, keyStarts, keyEnds } = this.entries
    const { segment } = this
    while (to > from && keyStarts[segment[to - 1]] - ROW_HEADER >= this.horizon) to--
    if (to === from) return
    let oldest = to - 1
    while (oldest > from && !resets(tagAt(log.view, keyStarts[segment[oldest]] - ROW_HEADER))) oldest--
    for (let i = 0; i < to - oldest; i++) {
      const entry = segment[this.reverse ? to - 1 - i : oldest + i]
      const row = keyStarts[entry] - ROW_HEADER
      out.keys.data.append(log, keyStarts[entry], keyEnds[entry])
      if (this.withValues) out.values.data.append(log, keyEnds[entry], rowEndAt(log.view, row))
      out.endRow(tagAt(log.view, row))
    }
  }

  private sameKey(a: number, b: number): boolean {
    if (b < 0 || b >= this.segment.length) return false
    const { log, keyStarts, keyEnds } = this.entries
    const first = this.segment[a]
    const second = this.segment[b]
    return compareBytes(log.view, keyStarts[first], keyEnds[first], log.view, keyStarts[second], keyEnds[second]) === 0
  }
}
