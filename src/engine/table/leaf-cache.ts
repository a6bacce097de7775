import { ByteBuffer } from '../../codec/bytes.js'
import type { MemoryBudget } from '../../runtime/memory-budget.js'
import type { Leaf } from './leaf.js'
import { entryOf, type LeafIndex, OFFSET, OUTLINE, outlineOf, SEGMENT } from './leaf-index.js'
import { type LeafSource, type Leaves, loadLongLeaf, MAX_SHORT_LEAF } from './leaf-source.js'

const SEGMENT_BYTES = MAX_SHORT_LEAF
/** Fetching ahead may read this far past a leaf. */
const MARGIN = 256
/** Once this share of a table's leaves have been missed, the rest are likely to be, and are read in stretches. */
const BUSY_SHARE = 1 / 32
const STRETCH_LEAVES = 64
const MAX_STRETCH_BYTES = SEGMENT_BYTES / 4
/** After so many misses in a table, one that waits for the disk has its surroundings read too. */
const FEW_MISSES = 64
/** Leaves keep this much of the budget, whatever else wants it: with none, each lookup would be a system call. */
export const LEAST_LEAF_SHARE = 0.1

/**
 * Leaves, in whatever memory is free: a ring of segments, of which the oldest is reused whole. A leaf's place is noted
 * in its entry in its table's index, as a segment's serial, an offset and an outline.
 */
export class LeafCache implements LeafSource {
  /** How many times a leaf was not here, and had to be read from disk. */
  reads = 0
  /** `segments[i]` has the serial `oldest + i`. Serials start at 1, so a zero means "never read". */
  readonly segments: ByteBuffer[] = []
  oldest = 1
  /** What the open tables take on disk. Beyond our own budget, the system's cache may have no room for them. */
  tableBytes = 0

  constructor(
    private readonly memory: MemoryBudget,
    private readonly limit: number,
  ) {
    memory.onLease = () => void this.trim()
  }

  holds(table: Leaves, number: number): boolean {
    return table.index.entries[entryOf(number) + SEGMENT] >= this.oldest
  }

  load(table: Leaves, number: number, leaf: Leaf): void {
    const { entries } = table.index
    const entry = entryOf(number)
    const segment = entries[entry + SEGMENT] - this.oldest
    if (segment >= 0) leaf.open(this.segments[segment], entries[entry + OFFSET])
    else this.read(table, number, leaf)
  }

  private read(table: Leaves, number: number, leaf: Leaf): void {
    const { index, file } = table
    this.reads++
    if (index.lengthOf(number) > MAX_SHORT_LEAF) return loadLongLeaf(table, number, leaf)
    // Once the cache has had to drop leaves, it has no room for any that nobody has asked for.
    const misses = this.oldest === 1 ? ++index.misses : 0
    // Expanding packs costs the same, however many are read at once.
    const isBusy = misses > FEW_MISSES + BUSY_SHARE * index.leaves && !index.hasPacks
    if (!isBusy || !this.readStretch(table, number - (number % STRETCH_LEAVES), leaf)) {
      this.readPack(table, number, leaf)
      const wantsMore = misses > FEW_MISSES && this.tableBytes < this.memory.total
      if (wantsMore && file.waitedForDisk) file.readAround(index.positions[number])
    }
    this.load(table, number, leaf)
  }

  private readPack({ index, file }: Leaves, number: number, leaf: Leaf): void {
    const from = index.packStart(number)
    const to = index.packEnd(number)
    const segment = this.segmentWithRoom(index.offsets[to] - index.offsets[from])
    file.readPack(index, from, segment, segment.length)
    for (let each = from; each < to; each++) this.admit(index, each, segment, leaf)
  }

  /** One system call and one checksum serve them all. Returns false if they are too long, or any cannot be read. */
  private readStretch({ index, file }: Leaves, from: number, leaf: Leaf): boolean {
    const to = Math.min(index.leaves, from + STRETCH_LEAVES)
    const length = index.offsets[to] - index.offsets[from]
    if (length > MAX_STRETCH_BYTES) return false
    const segment = this.segmentWithRoom(length)
    try {
      if (!file.readLeaves(index, from, to, segment, segment.length)) return false
    } catch {
      // A bad sector must fail only those who ask for its leaves.
      return false
    }
    for (let number = from; number < to; number++) this.admit(index, number, segment, leaf)
    return true
  }

  /** Takes in the leaf that has been read to the end of the newest segment. */
  private admit(index: LeafIndex, number: number, segment: ByteBuffer, leaf: Leaf): void {
    const { entries } = index
    const entry = entryOf(number)
    const start = segment.length
    leaf.open(segment, start)
    segment.length = (start + index.lengthOf(number)) | 0
    entries[entry + SEGMENT] = this.oldest + this.segments.length - 1
    entries[entry + OFFSET] = start
    entries[entry + OUTLINE] = outlineOf(leaf.keyStart(0) - start, leaf.valueStart(0) - start, segment.length - start)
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
    const segment = this.trim(1) ?? new ByteBuffer(SEGMENT_BYTES + MARGIN)
    segment.length = 0
    this.segments.push(segment)
    return segment
  }
}
