import { mix } from '../../../codec/hash.js'
import { type ClassSet, SetTable } from '../class-set.js'

/** A slot has a seed's key, the number of its set, and a place. The key's second word has only six bits, at the top. */
const HIGH = 0
const LOW_AND_NOTE = 1
const SET = 2
const OFFSET = 3
const SLOT_WORDS = 4
const NOTE_MASK = (1 << 26) - 1
const FIRST_SLOTS = 1 << 10

export const NO_PLACE = -1

/**
 * Remembers the classes of the seeds that many classes hold, whose rows are long. Strains have far fewer distinct sets
 * than seeds. It changes no answer.
 */
export class Crowds {
  readonly sets = new SetTable()
  count = 0
  private slots = new Int32Array(SLOT_WORDS * FIRST_SLOTS)
  private mask = FIRST_SLOTS - 1

  constructor(private readonly maxBytes: number) {}

  /** Forgets everything if it has outgrown its memory, which ends the life of the numbers given out. */
  trim(): void {
    if (this.hasRoomFor(1)) return
    this.sets.clear()
    this.slots.fill(0)
    this.count = 0
  }

  /** Whether so many times what it has would fit. While it grows, it has up to four slots for each seed. */
  hasRoomFor(times: number): boolean {
    return this.sets.bytes + times * 4 * SLOT_WORDS * 4 * this.count <= this.maxBytes
  }

  /** Starts to fetch a seed's slot. Use the result, or the compiler drops the load. */
  touch(high: number, low: number): number {
    return this.slots[SLOT_WORDS * (mix(high ^ (low >>> 7)) & this.mask)]
  }

  /** The seed's slot, or an empty one. It lasts until the next `add`. */
  slotOf(high: number, low: number): number {
    const { slots, mask } = this
    for (let slot = mix(high ^ (low >>> 7)); ; slot++) {
      const at = SLOT_WORDS * (slot & mask)
      if (slots[at + SET] === 0) return at
      if (slots[at + HIGH] === high && (slots[at + LOW_AND_NOTE] & ~NOTE_MASK) === low) return at
    }
  }

  /** The number of its set, or 0 if it is empty. */
  setAt(slot: number): number {
    return this.slots[slot + SET]
  }

  /** The seed's place in the first of its classes, as in `SeedPlaces`. The offset may be `NO_PLACE`. */
  offsetAt(slot: number): number {
    return this.slots[slot + OFFSET]
  }

  noteAt(slot: number): number {
    return this.slots[slot + LOW_AND_NOTE] & NOTE_MASK
  }

  /** Returns the slot. */
  add(high: number, low: number, classes: ClassSet, offset: number, note: number): number {
    if (4 * this.count > 3 * this.mask) this.grow()
    const { slots } = this
    const at = this.slotOf(high, low)
    const fits = offset < 2 ** 31 && note <= NOTE_MASK
    if (slots[at + SET] === 0) this.count++
    slots[at + HIGH] = high
    slots[at + LOW_AND_NOTE] = low | (note & NOTE_MASK)
    slots[at + SET] = this.sets.numberOf(classes)
    slots[at + OFFSET] = fits ? offset : NO_PLACE
    return at
  }

  private grow(): void {
    const old = this.slots
    const slots = (this.slots = new Int32Array(2 * old.length))
    this.mask = 2 * this.mask + 1
    for (let from = 0; from < old.length; from += SLOT_WORDS) {
      if (old[from + SET] === 0) continue
      const to = this.slotOf(old[from + HIGH], old[from + LOW_AND_NOTE] & ~NOTE_MASK)
      for (let word = 0; word < SLOT_WORDS; word++) slots[to + word] = old[from + word]
    }
  }
}
