import { ByteKeys } from '../../codec/byte-keys.js'
import { type ByteBuffer, compareBytes } from '../../codec/bytes.js'
import { withRoom } from '../../codec/column.js'
import { hashBytes } from '../../codec/hash.js'
import { Sorter } from '../../codec/sort.js'
import { RefCounted } from '../../runtime/ref-counted.js'
import { keyEndAt, ROW_HEADER, rowEndAt } from '../rows/row-log.js'

/** A sorted segment absorbs newer ones until it is this many times their size. */
const SEGMENT_RATIO = 4
/** Keys are hashed this many at a time before any is inserted, so that the table's cache misses overlap. */
const HASH_BATCH = 256
/** A hash's top bits pick a part of the table. Parts grow one by one, where the whole would hold a call for 60 ms. */
const PART_SHIFT = 28
const PARTS = 2 ** (32 - PART_SHIFT)

/**
 * Committed rows that are not in a table yet: an append-only log in shared memory, so a snapshot is just its length.
 * Its two indexes, by hash and by order, catch up when a read needs them. Writes alone pay for neither.
 */
export class Memtable extends RefCounted {
  /** Entry `i` has its key from `keyStarts[i]` to `keyEnds[i]` of the log. */
  keyStarts: Int32Array = new Int32Array(16)
  keyEnds: Int32Array = new Int32Array(16)
  /** The previous entry with the same key, or -1. */
  older: Int32Array = new Int32Array(16)
  private entries = 0
  private listedBytes = 0
  /** Open addressing: pairs of a hash and its key's newest entry plus one. */
  private readonly parts = Array.from({ length: PARTS }, (): Int32Array => new Int32Array(16))
  private readonly keysInPart = new Int32Array(PARTS)
  private hashedEntries = 0
  private segments: Int32Array[] = []
  private sortedEntries = 0
  private readonly recycle: ((log: ByteBuffer) => void) | undefined

  constructor(
    readonly log: ByteBuffer,
    recycle?: (log: ByteBuffer) => void,
  ) {
    super()
    this.recycle = recycle
  }

  /** The newest entry of the key, or -1. `hash` is the first word of its `hashBytes`. */
  newest(hash: number, key: DataView, start: number, end: number): number {
    if (this.listedBytes < this.log.length || this.hashedEntries < this.entries) this.hashNewEntries()
    const slots = this.parts[hash >>> PART_SHIFT]
    return slots[this.slotOf(slots, hash, key, start, end) + 1] - 1
  }

  /** All entries, as lists that are each in key order and that run from oldest to newest. They never change. */
  sortedSegments(): readonly Int32Array[] {
    this.listEntries()
    let count = this.entries - this.sortedEntries
    if (count === 0) return this.segments
    const segments = [...this.segments]
    while (segments.length > 0 && segments.at(-1)!.length < SEGMENT_RATIO * count) count += segments.pop()!.length
    this.sortedEntries = this.entries
    return (this.segments = [...segments, this.inKeyOrder(this.entries - count, this.entries)])
  }

  /** Sorts the new entries as a segment that absorbs no other. */
  addSegment(): void {
    if (this.listEntries() === this.sortedEntries) return
    this.segments = [...this.segments, this.inKeyOrder(this.sortedEntries, this.entries)]
    this.sortedEntries = this.entries
  }

  /** Sorts a range of the listed entries. */
  inKeyOrder(from: number, to: number): Int32Array {
    const segment = new Int32Array(to - from)
    for (let i = 0; i < segment.length; i++) segment[i] = from + i
    new Sorter().sort(new ByteKeys(this.log.view, this.keyStarts, this.keyEnds), segment, segment.length)
    return segment
  }

  /** Finds where each new entry begins, and returns how many there are in all. */
  listEntries(): number {
    const { view, length } = this.log
    let row = this.listedBytes
    for (; row < length; row = rowEndAt(view, row)) {
      if (this.entries === this.keyStarts.length) {
        this.keyStarts = withRoom(this.keyStarts, this.entries + 1)
        this.keyEnds = withRoom(this.keyEnds, this.entries + 1)
      }
      this.keyStarts[this.entries] = row + ROW_HEADER
      this.keyEnds[this.entries++] = keyEndAt(view, row)
    }
    this.listedBytes = row
    return this.entries
  }

  protected dispose(): void {
    this.recycle?.(this.log)
  }

  private hashNewEntries(): void {
    const entries = this.listEntries()
    const { keyStarts, keyEnds, parts, keysInPart } = this
    const { view } = this.log
    const older = (this.older = withRoom(this.older, entries))
    for (let first = this.hashedEntries; first < entries; first += HASH_BATCH) {
      const count = Math.min(HASH_BATCH, entries - first)
      for (let i = 0; i < count; i++) hashBytes(view, keyStarts[first + i], keyEnds[first + i], hashes, 2 * i)
      for (let i = 0, entry = first; i < count; i++, entry++) {
        const hash = hashes[2 * i]
        const part = hash >>> PART_SHIFT
        const slots = parts[part]
        const slot = this.slotOf(slots, hash, view, keyStarts[entry], keyEnds[entry])
        older[entry] = slots[slot + 1] - 1
        slots[slot] = hash
        slots[slot + 1] = entry + 1
        if (older[entry] >= 0 || 4 * ++keysInPart[part] <= slots.length) continue
        parts[part] = withRoomForKeys(slots, keysInPart[part] + (entries - entry) / PARTS)
      }
    }
    this.hashedEntries = entries
  }

  /** The slot that holds the key, or the empty one where it would go. */
  private slotOf(slots: Int32Array, hash: number, key: DataView, start: number, end: number): number {
    const mask = slots.length - 1
    for (let slot = (hash << 1) & mask; ; slot = (slot + 2) & mask) {
      const entry = slots[slot + 1] - 1
      if (entry < 0) return slot
      if (slots[slot] !== hash) continue
      if (compareBytes(this.log.view, this.keyStarts[entry], this.keyEnds[entry], key, start, end) === 0) return slot
    }
  }
}

function withRoomForKeys(old: Int32Array, keys: number): Int32Array {
  const slots = new Int32Array(2 ** Math.ceil(Math.log2(4 * keys)))
  const mask = slots.length - 1
  for (let from = 0; from < old.length; from += 2) {
    if (old[from + 1] === 0) continue
    let slot = (old[from] << 1) & mask
    while (slots[slot + 1] !== 0) slot = (slot + 2) & mask
    slots[slot] = old[from]
    slots[slot + 1] = old[from + 1]
  }
  return slots
}

const hashes = new Int32Array(2 * HASH_BATCH)
