import { ByteBuffer } from '../../codec/bytes.js'
import type { MemoryBudget } from '../../runtime/memory-budget.js'
import type { Leaf } from './leaf.js'
import { LEAF_BYTES } from './leaf-format.js'
import { CACHE_NOTE, type LeafIndex } from './leaf-index.js'
import { type LeafSource, type Leaves, loadLongLeaf, MAX_SHORT_LEAF } from './leaf-source.js'

const SEGMENT_BYTES = MAX_SHORT_LEAF
/** About what comes before a leaf's keys. */
const TYPICAL_HEADER = 56
/** Leaves keep this much of the budget, whatever else wants it: with none, each lookup would be a system call. */
export const LEAST_LEAF_SHARE = 0.1

/**
 * Leaves, in whatever memory is free: a ring of segments, of which the oldest is reused whole. A leaf's place is noted
 * in its table's index, as a segment's serial, an offset, and the sizes of its keys and of its values.
 */
export class LeafCache implements LeafSource {
  /** How many leaves have been read from disk. */
  reads = 0
  /** `segments[i]` has the serial `oldest + i`. Serials start at 1, so a zero means "never read". */
  private readonly segments: ByteBuffer[] = []
  private oldest = 1

  constructor(
    private readonly memory: MemoryBudget,
    private readonly limit: number,
  ) {
    memory.onLease = () => void this.trim()
  }

  holds(table: Leaves, number: number): boolean {
    return table.index.cached[CACHE_NOTE * number] >= this.oldest
  }

  load(table: Leaves, number: number, leaf: Leaf): void {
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

  private read(table: Leaves, number: number, leaf: Leaf): void {
    const { cached } = table.index
    const length = table.index.lengthOf(number)
    this.reads++
    if (length > MAX_SHORT_LEAF) return loadLongLeaf(table, number, leaf)
    const segment = this.segmentWithRoom(length)
    const at = segment.length
    table.file.readLeaf(table.index, number, segment, at)
    leaf.open(segment, at)
    segment.length = (at + length) | 0
    const values = leaf.valueStart(0)
    const keyBytes = Math.max(0, Math.min(LEAF_BYTES, values - at - TYPICAL_HEADER))
    cached[CACHE_NOTE * number] = this.oldest + this.segments.length - 1
    cached[CACHE_NOTE * number + 1] = at
    cached[CACHE_NOTE * number + 2] = keyBytes | (Math.min(LEAF_BYTES, segment.length - values) << 16)
  }

  /** Drops the oldest segments until the rest, and `more` new ones, fit. Returns one that can be used again. */
  trim(more = 0): ByteBuffer | undefined {
    const { segments, memory } = this
    const bytes = Math.min(this.limit, Math.max(memory.free, memory.total * LEAST_LEAF_SHARE))
    let dropped: ByteBuffer | undefined
    for (; segments.length + more > Math.max(2, bytes / SEGMENT_BYTES); this.oldest++) dropped = segments.shift()
    return dropped
  }

  private segmentWithRoom(length: number): ByteBuffer {
    const newest = this.segments.at(-1)
    if (newest && newest.length + length <= SEGMENT_BYTES) return newest
    const segment = this.trim(1) ?? new ByteBuffer(SEGMENT_BYTES + 2 * TYPICAL_HEADER)
    segment.length = 0
    this.segments.push(segment)
    return segment
  }
}

/** A guess at a row is usually within half a cache line of it. */
function around(bytes: Uint8Array, at: number): number {
  return bytes[at - 28] ^ bytes[at + 36]
}
