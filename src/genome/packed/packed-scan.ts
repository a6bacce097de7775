import { ByteBuffer } from '../../codec/bytes.js'
import {
  type KeyRange,
  Rows,
  type RowStream,
  type ScanOptions,
  type Selection,
  type Snapshot,
} from '../../engine/index.js'
import { boundOfHead, hasHead, headOfBound, HEADS, type Slab, type SortedKmers } from './slabs.js'
import { interleave } from './stamps.js'

/** About a millisecond's sorting. */
const BATCH_RECORDS = 1 << 13
/** A loop over entries takes about a millisecond for so many. */
const SLICE_ROWS = 1 << 11
/** Nothing says how many written rows a range of heads has, so it is kept this narrow where there are any. */
const MAX_WRITTEN_HEADS = 16

/** The rows that users see, in key order: those derived from packed sequence, and those written. Keys are whole. */
export class PackedScan implements RowStream {
  rows = new Rows()
  from = 0
  to = 0
  readonly omitted = undefined
  private readonly range: KeyRange
  private readonly selection: Selection
  private readonly derived = new Rows()
  private readonly written = new Rows()
  private readonly merged = new Rows()
  private readonly reversed = new Rows()
  private readonly steps = this.travel()
  /** Batches start small, so that a seek sorts little. */
  private wanted = 1
  /** The heads that are left. */
  private firstHead: number
  private endHead: number

  constructor(
    private readonly snapshot: Snapshot,
    private readonly options: ScanOptions,
    private readonly kmers: SortedKmers,
  ) {
    const { from, to } = (this.range = options.range ?? {})
    this.selection = options.selection ?? snapshot.classes.all
    this.firstHead = from ? headOfBound(from) : 0
    this.endHead = to
      ? headOfBound(to) + +(Buffer.compare(to, boundOfHead(headOfBound(to)) ?? new Uint8Array()) > 0)
      : HEADS
  }

  next(): boolean {
    do {
      this.from = this.to = 0
      if (this.steps.next().done) return false
    } while (this.from === this.to && !this.options.mayPause)
    return true
  }

  close(): void {
    this.steps.return()
  }

  /** Pauses with each batch, and in the long work between them. */
  private *travel(): Generator<void, void> {
    const { kmers, snapshot, range, derived } = this
    for (let slab: Slab | undefined; this.firstHead < this.endHead;) {
      const head = this.options.reverse ? this.endHead - 1 : this.firstHead
      slab ??= yield* kmers.firstSlabWith(head, snapshot.memory)
      if (!hasHead(slab, head)) slab = yield* kmers.slabWith(head, snapshot.memory)
      const [from, to] = this.takeHeads(slab, head)
      derived.clear()
      yield* kmers.addRows(slab, from, to, derived)
      this.rows = snapshot.isEmpty ? derived : this.withWritten({ from: boundOfHead(from), to: boundOfHead(to) })
      this.from = range.from ? firstRowFrom(this.rows, range.from) : 0
      this.to = Math.max(this.from, range.to ? firstRowFrom(this.rows, range.to) : this.rows.count)
      if (this.options.reverse) this.reverse()
      yield* this.slices(this.from, this.to)
    }
  }

  /** A reader gives turns between batches, so many rows go out in several. */
  private *slices(from: number, end: number): Generator<void, void> {
    do {
      this.from = from
      this.to = from = end - from > SLICE_ROWS ? this.rows.keyEnd(from + SLICE_ROWS, end) : end
      yield
    } while (from < end)
  }

  /** The next range of heads in the order of travel, which begins at `head` and is all in the slab. */
  private takeHeads({ firstHead, starts }: Slab, head: number): [from: number, to: number] {
    const { reverse } = this.options
    const low = Math.max(this.firstHead, firstHead)
    const high = Math.min(this.endHead, firstHead + starts.length - 1)
    const most = this.snapshot.isEmpty ? HEADS : MAX_WRITTEN_HEADS
    const wanted = Math.min(BATCH_RECORDS, this.wanted)
    let [from, to] = [head, head + 1]
    while (
      to - from < most &&
      starts[to - firstHead] - starts[from - firstHead] < wanted &&
      (reverse ? from > low : to < high)
    ) {
      if (reverse) from--
      else to++
    }
    this.wanted *= 2
    if (reverse) this.endHead = from
    else this.firstHead = to
    return [from, to]
  }

  private withWritten(range: KeyRange): Rows {
    const { derived, written, merged, selection } = this
    const scan = this.snapshot.scan({ range })
    written.clear()
    while (scan.next()) written.pushRange(scan.rows, scan.from, scan.to)
    scan.close()
    if (written.count === 0) return derived
    merged.clear()
    let next = 0
    for (let row = 0, end = 0; row < written.count; row = end) {
      end = written.keyEnd(row, written.count)
      const before = next
      while (next < derived.count && derived.keys.compare(next, written.keys, row) < 0) next++
      merged.pushRange(derived, before, next)
      const first = next
      while (next < derived.count && derived.keys.compare(next, written.keys, row) === 0) next++
      interleave(
        { parts: derived, from: first, to: next },
        { parts: written, from: row, to: end },
        this.snapshot.classes,
        (tag, source, start, stop) => {
          if (!selection.shows(tag)) return
          merged.keys.data.append(written.keys.data, written.keys.starts[row], written.keys.starts[row + 1])
          merged.values.data.append(source, start, stop)
          merged.endRow(tag)
        },
      )
    }
    merged.pushRange(derived, next, derived.count)
    return merged
  }

  private reverse(): void {
    const { reversed } = this
    reversed.clear()
    for (let row = this.to - 1; row >= this.from; row--) reversed.pushFrom(this.rows, row)
    this.rows = reversed
    this.from = 0
    this.to = reversed.count
  }
}

/** The first row whose key is not below this one. */
function firstRowFrom({ keys, count }: Rows, key: Uint8Array): number {
  const { view } = ByteBuffer.from(key)
  let low = 0
  for (let high = count; low < high;) {
    const middle = (low + high) >> 1
    if (keys.compareTo(middle, view, 0, key.length) < 0) low = middle + 1
    else high = middle
  }
  return low
}
