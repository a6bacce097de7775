import { type ByteBuffer, compareBytes } from '../../codec/bytes.js'
import { withRoom } from '../../codec/column.js'
import { hashBytes } from '../../codec/hash.js'
import { RefCounted } from '../../runtime/ref-counted.js'
import { Entries, ENTRIES_A_STEP } from './entries.js'
import { EntryOrder } from './entry-order.js'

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
  readonly entries: Entries
  readonly order: EntryOrder
  /** The previous entry with the same key, or -1. */
  older: Int32Array = new Int32Array(16)
  /** Open addressing: pairs of a hash and its key's newest entry plus one. */
  private readonly parts = Array.from({ length: PARTS }, (): Int32Array => new Int32Array(16))
  private readonly keysInPart = new Int32Array(PARTS)
  private hashedEntries = 0
  private readonly recycle: ((log: ByteBuffer) => void) | undefined

  constructor(
    readonly log: ByteBuffer,
    recycle?: (log: ByteBuffer) => void,
  ) {
    super()
    this.entries = new Entries(log)
    this.order = new EntryOrder(this.entries)
    this.recycle = recycle
  }

  /** The newest entry of the key, or -1. `hash` is the first word of its `hashBytes`. */
  newest(hash: number, key: DataView, start: number, end: number): number {
    if (!this.isHashed) this.hashNewEntries(Infinity)
    const slots = this.parts[hash >>> PART_SHIFT]
    return slots[this.slotOf(slots, hash, key, start, end) + 1] - 1
  }

  /** Does a step of what `newest` would have to. Returns whether it has caught up. */
  hashSome(): boolean {
    if (!this.isHashed) this.hashNewEntries(ENTRIES_A_STEP)
    return this.isHashed
  }

  protected dispose(): void {
    this.recycle?.(this.log)
  }

  private get isHashed(): boolean {
    const { entries } = this
    return entries.listedBytes === this.log.length && this.hashedEntries === entries.count
  }

  private hashNewEntries(most: number): void {
    // Listing is quick, and tells the table how far to grow.
    this.entries.list(8 * most)
    const { parts, keysInPart } = this
    const { keyStarts, keyEnds, count: entries } = this.entries
    const end = Math.min(entries, this.hashedEntries + most) | 0
    const { view } = this.log
    const older = (this.older = withRoom(this.older, entries))
    for (let first = this.hashedEntries; first < end; first += HASH_BATCH) {
      const count = Math.min(HASH_BATCH, end - first)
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
    this.hashedEntries = end
  }

  /** The slot that holds the key, or the empty one where it would go. */
  private slotOf(slots: Int32Array, hash: number, key: DataView, start: number, end: number): number {
    const mask = slots.length - 1
    for (let slot = (hash << 1) & mask; ; slot = (slot + 2) & mask) {
      const entry = slots[slot + 1] - 1
      if (entry < 0) return slot
      if (slots[slot] !== hash) continue
      const { keyStarts, keyEnds } = this.entries
      if (compareBytes(this.log.view, keyStarts[entry], keyEnds[entry], key, start, end) === 0) return slot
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
