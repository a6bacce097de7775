import { ByteBuffer } from '../../codec/bytes.js'
import type { Leaf } from './leaf.js'
import { LEAF_BYTES } from './leaf-format.js'
import { CACHE_NOTE, type LeafIndex } from './leaf-index.js'
import { loadLongLeaf, MAX_SHORT_LEAF } from './long-leaf.js'
import type { Table } from './table.js'

const SEGMENT_BYTES = MAX_SHORT_LEAF
/** About what comes before a leaf's keys. */
const TYPICAL_HEADER = 56
/** Indexes and filters may fill this much of the budget. The rest is kept for leaves. */
const FILTER_SHARE = 0.9
/** Indexes may always take this much. Reading one again costs as much as a thousand lookups. */
const MIN_INDEX_BYTES = 32 << 20

/** Somewhere to get checked leaves from. A leaf stays valid until the source's next `load`. */
export interface LeafSource {
  load(table: Table, number: number, leaf: Leaf): void
}

/**
 * A store's memory for reading. Indexes come first, then filters, and leaves get what is left: a ring of segments, of
 * which the oldest is reused whole. A leaf's place is noted in its table's index, as a segment's serial, an offset,
 * and the sizes of its keys and of its values.
 */
export class Cache implements LeafSource {
  /** How many leaves have been read from disk. */
  reads = 0
  readonly budget: number
  private readonly leafBudget: number
  private readonly indexBudget: number
  private reserved = 0
  /** The tables whose indexes are loaded, in the order of loading. */
  private readonly indexed = new Set<Table>()
  private indexBytes = 0
  private runs = 0
  /** `segments[i]` has the serial `oldest + i`. Serials start at 1, so a zero means "never read". */
  private readonly segments: ByteBuffer[] = []
  private oldest = 1

  constructor(budget: number, leafBudget = budget) {
    this.budget = budget
    this.leafBudget = leafBudget
    // A budget of nothing is for a pass in key order, which never comes back to a table.
    this.indexBudget = budget === 0 ? 0 : Math.max(MIN_INDEX_BYTES, budget * FILTER_SHARE)
  }

  /** The least budget with which no index of these tables is ever dropped. */
  static budgetToIndex(tables: readonly Table[]): number {
    return Math.ceil(tables.reduce((sum, table) => sum + table.indexBytes, 1) / FILTER_SHARE)
  }

  get holdsAllIndexes(): boolean {
    return this.reserved <= this.indexBudget
  }

  /** A pass in key order needs two neighbouring indexes of each run at once, whatever the budget. */
  expectRuns(runs: number): void {
    this.runs = Math.max(this.runs, runs)
  }

  /** Makes room for an index that is about to be loaded, by dropping the oldest. */
  admitIndex(table: Table): void {
    this.indexBytes += table.indexBytes
    for (const oldest of this.indexed) {
      if (this.indexBytes <= this.indexBudget || this.indexed.size < 2 * this.runs) break
      this.dropIndex(oldest)
    }
    this.indexed.add(table)
  }

  dropIndex(table: Table): void {
    if (!this.indexed.delete(table)) return
    this.indexBytes -= table.indexBytes
    table.unloadIndex()
  }

  reserve(bytes: number): void {
    this.reserved += bytes
  }

  hasRoomFor(filterBytes: number): boolean {
    return this.reserved + filterBytes <= this.budget * FILTER_SHARE
  }

  holds(table: Table, number: number): boolean {
    return table.index.cached[CACHE_NOTE * number] >= this.oldest
  }

  load(table: Table, number: number, leaf: Leaf): void {
    const { cached } = table.index
    const place = cached[CACHE_NOTE * number] - this.oldest
    if (place >= 0) leaf.open(this.segments[place], cached[CACHE_NOTE * number + 1])
    else this.read(table, number, leaf)
  }

  /**
   * Starts to fetch from memory what a search of a cached leaf will need, so that those misses overlap instead of
   * following one another: its header, and the keys and values about `share` 256ths of the way through it.
   * Use the result, or the compiler drops the loads.
   */
  touch({ cached }: LeafIndex, number: number, share: number): number {
    const note = CACHE_NOTE * number
    const place = cached[note] - this.oldest
    if (place < 0) return 0
    const { bytes } = this.segments[place]
    const keys = cached[note + 1] + TYPICAL_HEADER
    const keyBytes = cached[note + 2] & 0xffff
    const key = keys + ((keyBytes * share) >> 8)
    const value = keys + keyBytes + (((cached[note + 2] >> 16) * share) >> 8)
    return bytes[keys - TYPICAL_HEADER] ^ bytes[keys] ^ around(bytes, key) ^ around(bytes, value)
  }

  private read(table: Table, number: number, leaf: Leaf): void {
    const { cached } = table.index
    const length = table.index.lengthOf(number)
    this.reads++
    if (length > MAX_SHORT_LEAF) return loadLongLeaf(table, number, leaf)
    const segment = this.segmentWithRoom(length)
    const at = segment.length
    table.readLeaf(number, segment, at)
    leaf.open(segment, at)
    segment.length = (at + length) | 0
    const values = leaf.valueStart(0)
    const keyBytes = Math.max(0, Math.min(LEAF_BYTES, values - at - TYPICAL_HEADER))
    cached[CACHE_NOTE * number] = this.oldest + this.segments.length - 1
    cached[CACHE_NOTE * number + 1] = at
    cached[CACHE_NOTE * number + 2] = keyBytes | (Math.min(LEAF_BYTES, segment.length - values) << 16)
  }

  private segmentWithRoom(length: number): ByteBuffer {
    const { segments } = this
    const newest = segments.at(-1)
    if (newest && newest.length + length <= SEGMENT_BYTES) return newest
    const allowed = Math.max(2, Math.min(this.leafBudget, this.budget - this.reserved) / SEGMENT_BYTES)
    let segment: ByteBuffer | undefined
    for (; segments.length + 1 > allowed; this.oldest++) segment = segments.shift()
    segment ??= new ByteBuffer(SEGMENT_BYTES + 2 * TYPICAL_HEADER)
    segment.length = 0
    segments.push(segment)
    return segment
  }
}

/** A guess at a row is usually within half a cache line of it. */
function around(bytes: Uint8Array, at: number): number {
  return bytes[at - 28] ^ bytes[at + 36]
}
