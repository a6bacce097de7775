// Packed sequence has no k-mer order. To get it, all the sequence is read for the k-mers of one range of heads, their
// first 16 bits, and those are sorted in memory: a read-only opener has no scratch space.
import { withRoom } from '../../codec/column.js'
import { Sorter } from '../../codec/sort.js'
import { Rows, type Snapshot } from '../../engine/index.js'
import { paddedWidth } from '../index/positions.js'
import { BIN_BITS, Records, RecordWriter } from '../index/records.js'
import { classRangesOf, RowBuilder, type RowFormat } from '../index/row-builder.js'
import { type Settings, settingsOf } from '../index/settings.js'
import { HEAD_BITS, Strands } from '../sequence/strands.js'
import { type Extent, Extents, ofClass, totalOf } from './extents.js'
import { MAX_SORTED_RECORDS, partsOf } from './head-parts.js'
import { COMPARED_BASES, GROUP_WINDOWS, nextGroupWith } from './head-windows.js'
import { PAGE_BASES } from './page.js'
import { PagePass, type PageWindows, type StretchVisitor, windowsIn } from './page-pass.js'

export const HEADS = 1 << HEAD_BITS

/** With more slabs than this, reading the sequence for each costs more than sorting does. */
const USUAL_SLABS = 8
/** A slab takes this share of the store's memory at most. A report has up to four at once. */
const SLAB_SHARE = 1 / 8
/** A bacterium fits in one slab if memory allows, and its later seeks are cheap. */
const MIN_USEFUL_RECORDS = 1 << 23
const MIN_SLAB_BYTES = 4 << 20
/** Offsets of words stay small integers. */
const MAX_SLAB_BYTES = 1 << 30
/** Scans that begin this near one another are likely to be followed by more, which one slab will serve. */
const NEAR_HEADS = HEADS / 64
/** The counts of a class's heads take a megabyte, so only those of the classes last scanned are kept. */
const KEPT_CLASSES = 4

/** A range of heads, and how many k-mers have each. */
export interface SlabPlan {
  firstHead: number
  counts: Float64Array
}

/** The records of those k-mers, by head and then by position. Threads may share it. */
export interface Slab {
  firstHead: number
  /** Head `firstHead + i` has the records from `starts[i]` up to `starts[i + 1]`. */
  starts: Int32Array
  words: Int32Array
}

type RecordSink = Pick<RowBuilder, 'addBin'>

/** The lowest key that has this head. Undefined past either end. */
export function boundOfHead(head: number): Uint8Array | undefined {
  if (head === 0 || head === HEADS) return undefined
  // The key of a short k-mer is one byte, and sorts before itself with a zero.
  return head % 256 === 0 ? Uint8Array.of(head >> 8) : Uint8Array.of(head >> 8, head % 256)
}

export function headOfBound(key: Uint8Array): number {
  return ((key[0] ?? 0) << 8) | (key[1] ?? 0)
}

const sortedKmers = new WeakMap<Extents, Map<number, SortedKmers>>()

/** The k-mers of some packed sequence, as rows in key order. */
export class SortedKmers {
  /** How many, with repeats. */
  readonly total: number
  private readonly strands: Strands
  private readonly format: RowFormat
  private counting: PagePass<Float64Array> | undefined
  private plans: SlabPlan[] | undefined
  /** Scans that wait for the same slab fill it together. */
  private readonly fillings = new Map<SlabPlan, WeakRef<PagePass<Slab>>>()
  /** Kept for the next seek, if memory allows. */
  private lastSlab: WeakRef<Slab> | undefined
  private lastStart = -Infinity
  private readonly sorter = new Sorter()
  private order: Int32Array = new Int32Array(0)
  private builder: RowBuilder | undefined
  private out = new Rows()

  constructor(
    private readonly extents: readonly Extent[],
    { k, canonical }: Settings,
    private readonly chosen?: PageWindows,
  ) {
    const firstPosition = extents.at(0)?.start ?? 0
    const last = extents.at(-1)
    this.total = chosen ? windowsIn(chosen) : totalOf(extents, 'kmers')
    this.strands = new Strands(k, canonical)
    this.format = {
      keyBytes: this.strands.keyBytes,
      positionBytes: paddedWidth(last ? last.start + last.length : 0),
      firstPosition,
      ...classRangesOf(extents, firstPosition),
    }
  }

  /** Those of one class, or of all for -1. */
  static of(snapshot: Snapshot, classId = -1): SortedKmers {
    const extents = Extents.of(snapshot)
    if (!sortedKmers.has(extents)) sortedKmers.set(extents, new Map())
    const byClass = sortedKmers.get(extents)!
    const kmers =
      byClass.get(classId) ?? new SortedKmers(ofClass(extents.indexed, classId), settingsOf(snapshot.schema))
    byClass.delete(classId)
    byClass.set(classId, kmers)
    if (byClass.size > KEPT_CLASSES) byClass.delete(byClass.keys().next().value!)
    return kmers
  }

  /** Consecutive slabs that cover all heads. One head is never divided, however many k-mers it has. */
  *planSlabs(memory: number): Generator<void, SlabPlan[]> {
    const counts = yield* (this.counting ??= this.startCounting()).steps()
    return (this.plans ??= this.divide(counts, memory))
  }

  bytesFor({ counts }: SlabPlan): number {
    return 4 * this.wordsFor(counts.reduce((sum, count) => sum + count, 0))
  }

  startFilling(plan: SlabPlan, memory: ArrayBufferLike = new ArrayBuffer(this.bytesFor(plan))): PagePass<Slab> {
    const { extents, strands, format } = this
    const { firstHead, counts } = plan
    const starts = new Int32Array(counts.length + 1)
    for (let i = 0; i < counts.length; i++) starts[i + 1] = starts[i] + counts[i]
    const words = new Int32Array(memory)
    const next = { firstHead, starts: starts.slice(0, -1), words }
    const add: StretchVisitor = (from, to, start) => addRecords(strands, from, to, start - format.firstPosition, next)
    return new PagePass(extents, strands, add, { firstHead, starts, words }, this.chosen)
  }

  /** Makes a slab that another thread has filled the one to use. The caller keeps it alive. */
  adopt(slab: Slab): void {
    this.lastSlab = new WeakRef(slab)
  }

  /** For the start of a scan, which often goes no further. Finding one head takes a sixth of the time that a slab does. */
  *firstSlabWith(head: number, memory: number): Generator<void, Slab> {
    const isAlone = Math.abs(head - this.lastStart) > NEAR_HEADS
    const needsManySlabs = this.total > this.slabRecords(memory) && this.strands.k >= COMPARED_BASES
    this.lastStart = head
    if (isAlone && needsManySlabs && !this.keptSlabWith(head)) return yield* this.startFinding(head).steps()
    return yield* this.slabWith(head, memory)
  }

  /** Pauses after each page that it has to read. */
  *slabWith(head: number, memory: number): Generator<void, Slab> {
    const kept = this.keptSlabWith(head)
    if (kept) return kept
    const plan = (yield* this.planSlabs(memory)).findLast(({ firstHead }) => firstHead <= head)!
    const filling = this.fillings.get(plan)?.deref() ?? this.startFilling(plan)
    this.fillings.set(plan, new WeakRef(filling))
    const slab = yield* filling.steps()
    this.adopt(slab)
    return slab
  }

  /** Appends to `out` the rows of the heads from `from` up to `to`, which are all in the slab. */
  *addRows(slab: Slab, from: number, to: number, out: Rows): Generator<void, void> {
    const builder = (this.builder ??= new RowBuilder(this.format, (rows) => this.out.pushRange(rows, 0, rows.count)))
    // Other scans use the builder during a pause.
    for (const steps = this.sortHeads(slab, from, to, builder); ; yield) {
      this.out = out
      const { done } = steps.next()
      builder.flush()
      if (done) return
    }
  }

  /** Gives `sink` the sorted records of each head from `from` up to `to`. It pauses within one that has many. */
  *sortHeads({ firstHead, starts, words }: Slab, from: number, to: number, sink: RecordSink): Generator<void, void> {
    const { keyWords } = this.strands
    const records = new Records(words, keyWords)
    for (let head = from; head < to; head++) {
      const bin = head >> (HEAD_BITS - BIN_BITS)
      const first = starts[head - firstHead]
      const count = starts[head - firstHead + 1] - first
      const order = (this.order = withRoom(this.order, count))
      listRecords(first, count, keyWords + 1, order)
      if (count <= MAX_SORTED_RECORDS) {
        this.sorter.sort(records, order, count, HEAD_BITS)
        sink.addBin(bin, records, order, count)
        continue
      }
      for (const { items, depth } of partsOf(records, order.subarray(0, count), HEAD_BITS)) {
        this.sorter.sort(records, items, items.length, depth)
        sink.addBin(bin, records, items, items.length)
        yield
      }
    }
  }

  private keptSlabWith(head: number): Slab | undefined {
    const last = this.lastSlab?.deref()
    return last && hasHead(last, head) ? last : undefined
  }

  /** A slab of one head needs no counting, since its records come in order. */
  private startFinding(head: number): PagePass<Slab> {
    const { extents, strands, format } = this
    const slab: Slab = { firstHead: head, starts: new Int32Array(2), words: new Int32Array(1) }
    const next = { ...slab, starts: slab.starts.subarray(1) }
    const add: StretchVisitor = (from, to, start) => {
      for (let group = from; (group = nextGroupWith(head, strands, group, to)) < to; group += GROUP_WINDOWS) {
        next.words = slab.words = withRoom(slab.words, this.wordsFor(next.starts[0] + GROUP_WINDOWS))
        addRecords(strands, group, Math.min(to, group + GROUP_WINDOWS), start - format.firstPosition, next)
      }
    }
    return new PagePass(extents, strands, add, slab, this.chosen)
  }

  private startCounting(): PagePass<Float64Array> {
    const { extents, strands } = this
    const counts = new Float64Array(HEADS)
    return new PagePass(extents, strands, (from, to) => countHeads(strands, from, to, counts), counts, this.chosen)
  }

  private divide(counts: Float64Array, memory: number): SlabPlan[] {
    const bounds = divideHeads(counts, this.slabRecords(memory))
    return bounds.slice(1).map((end, i) => ({ firstHead: bounds[i], counts: counts.slice(bounds[i], end) }))
  }

  private slabRecords(memory: number): number {
    const useful = Math.max(MIN_USEFUL_RECORDS, this.total / USUAL_SLABS)
    const bytes = Math.min(MAX_SLAB_BYTES, Math.max(MIN_SLAB_BYTES, memory * SLAB_SHARE))
    return Math.min(useful, bytes / (4 * (this.strands.keyWords + 1)))
  }

  /** The sorter reads a word past the last record. */
  private wordsFor(records: number): number {
    return (this.strands.keyWords + 1) * records + 1
  }
}

function listRecords(first: number, count: number, stride: number, order: Int32Array): void {
  for (let i = 0; i < count; i++) order[i] = (first + i) * stride
}

export function hasHead({ firstHead, starts }: Slab, head: number): boolean {
  return head >= firstHead && head < firstHead + starts.length - 1
}

/** The bounds of consecutive ranges of `counts` that each come to at most `most`, or are one head. */
export function divideHeads(counts: ArrayLike<number>, most: number): number[] {
  const bounds = [0]
  for (let head = 0, sum = 0; head < counts.length; sum += counts[head++]) {
    if (sum === 0 || sum + counts[head] <= most) continue
    bounds.push(head)
    sum = 0
  }
  return [...bounds, counts.length]
}

/** The head of each window of the stretch in hand, and then of those chosen from them. */
const heads = new Int32Array(PAGE_BASES + 1)
const chosen = new Int32Array(PAGE_BASES + 1)

function countHeads(strands: Strands, from: number, to: number, counts: Float64Array): void {
  strands.headsOf(from, to, heads)
  for (let i = 0; i < to - from; i++) counts[heads[i]]++
}

/** Adds the windows whose heads are in the slab, whose `starts` here say where each head's next record goes. */
function addRecords(strands: Strands, from: number, to: number, start: number, slab: Slab): void {
  const { starts, words } = slab
  const writer = new RecordWriter(strands, start)
  const stride = strands.keyWords + 1
  strands.headsOf(from, to, heads)
  const count = chooseWindows(from, to, slab.firstHead, starts.length)
  for (let i = 0; i < count; i++) writer.write(chosen[i], words, starts[heads[i]]++ * stride)
}

/** Without a branch, which would be mispredicted for every window chosen. */
function chooseWindows(from: number, to: number, firstHead: number, slabHeads: number): number {
  let count = 0
  for (let window = from; window < to; window++) {
    const place = heads[window - from] - firstHead
    chosen[count] = window
    heads[count] = place
    count += (~place & (place - slabHeads)) >>> 31
  }
  return count
}
