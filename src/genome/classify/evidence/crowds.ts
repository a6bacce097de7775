import { withRoom } from '../../../codec/column.js'
import { mix } from '../../../codec/hash.js'
import { lesser } from '../../../codec/integers.js'
import type { ClassSet } from '../class-set.js'
import { sum } from '../output/tally.js'
import { SetTable } from '../set-table.js'

/** A slot has a seed's key, the number of its set, and a place. The key's second word has only six bits, at the top. */
const HIGH = 0
const LOW_AND_NOTE = 1
const SET = 2
const OFFSET = 3
const SLOT_WORDS = 4
const NOTE_MASK = (1 << 26) - 1
const FIRST_SLOTS = 1 << 10
const MAX_LOAD = 3 / 4
/** How far a search, and a set, mostly reach. */
const PROBED_WORDS = 3 * SLOT_WORDS
const TYPICAL_SET_WORDS = 8

export const NO_PLACE = -1

/** What some `Crowds` hold, in shared memory. */
export interface CrowdTable {
  slots: Int32Array
  pool: Int32Array
  count: number
}

/**
 * Remembers the classes of the seeds that many classes hold, whose rows are long. Strains have far fewer distinct sets
 * than seeds. It changes no answer.
 */
export class Crowds {
  readonly sets = new SetTable()
  count = 0
  /** The size of the crowded rows that have been looked up. */
  lookedUpBytes = 0
  /** Only keeps the compiler from dropping the loads that fetch memory ahead. */
  touched = 0
  private found: Int32Array = new Int32Array(0)
  private isComplete = false
  private slots: Int32Array = new Int32Array(SLOT_WORDS * FIRST_SLOTS)
  private mask = FIRST_SLOTS - 1

  constructor(private readonly maxBytes: number) {}

  /** Forgets everything if it has outgrown its memory, which ends the life of the numbers given out. */
  trim(): void {
    if (!this.isFull) return
    this.sets.clear()
    this.slots.fill(0)
    this.count = 0
  }

  /** While it grows, it has up to four slots for each seed. */
  get isFull(): boolean {
    return !this.isComplete && this.sets.bytes + 4 * SLOT_WORDS * 4 * this.count > this.maxBytes
  }

  get table(): CrowdTable {
    return { slots: sharedCopy(this.slots), pool: sharedCopy(this.sets.contents), count: this.count }
  }

  /** Takes a table of every crowd in place of its own, and so will have none to add. */
  adopt({ slots, pool, count }: CrowdTable): void {
    if (this.isComplete) return
    this.isComplete = true
    this.useSlots(slots)
    this.sets.pool = pool
    this.count = count
  }

  /** One table for the seeds of several. Equal sets in two of them stay apart. */
  static join(parts: CrowdTable[]): CrowdTable {
    const count = sum(parts.map((part) => part.count))
    const pool = sharedWords(sum(parts.map((part) => part.pool.length)))
    const joined = new Crowds(Infinity)
    joined.useSlots(sharedWords(SLOT_WORDS * 2 ** Math.ceil(Math.log2(count / MAX_LOAD + 1))))
    let firstSet = 0
    for (const part of parts) {
      pool.set(part.pool, firstSet)
      joined.copySlots(part.slots, firstSet)
      firstSet += part.pool.length
    }
    return { slots: joined.slots, pool, count }
  }

  /**
   * The slot of each of some seeds, or an empty one, given the words of all seeds. They last until the next `add`. Each
   * step has a loop of its own, since only a short one lets many cache misses overlap.
   */
  slotsOf(words: Int32Array, seeds: Int32Array, count: number): Int32Array {
    const found = (this.found = withRoom(this.found, count))
    for (let i = 0; i < count; i++) found[i] = this.homeOf(words[2 * seeds[i]], words[2 * seeds[i] + 1])
    this.touched = touch(this.slots, found, count, PROBED_WORDS)
    for (let i = 0; i < count; i++) found[i] = this.slotFrom(found[i], words[2 * seeds[i]], words[2 * seeds[i] + 1])
    return found
  }

  /** Starts to fetch the sets of the slots that `slotsOf` gave, and overwrites their list. */
  touchSets(count: number): void {
    const { found } = this
    for (let i = 0; i < count; i++) found[i] = this.setAt(found[i])
    this.touched = touch(this.sets.pool, found, count, TYPICAL_SET_WORDS)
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
    if (this.count > MAX_LOAD * this.mask) this.grow()
    const { slots } = this
    const at = this.slotFrom(this.homeOf(high, low), high, low)
    const fits = offset < 2 ** 31 && note <= NOTE_MASK
    if (slots[at + SET] === 0) this.count++
    slots[at + HIGH] = high
    slots[at + LOW_AND_NOTE] = low | (note & NOTE_MASK)
    slots[at + SET] = this.sets.numberOf(classes)
    slots[at + OFFSET] = fits ? offset : NO_PLACE
    return at
  }

  private homeOf(high: number, low: number): number {
    return SLOT_WORDS * (mix(high ^ (low >>> 7)) & this.mask)
  }

  private slotFrom(at: number, high: number, low: number): number {
    const { slots } = this
    while (slots[at + SET] !== 0 && (slots[at + HIGH] !== high || (slots[at + LOW_AND_NOTE] & ~NOTE_MASK) !== low))
      at = (at + SLOT_WORDS) & (SLOT_WORDS * this.mask)
    return at
  }

  private grow(): void {
    const old = this.slots
    this.useSlots(new Int32Array(2 * old.length))
    this.copySlots(old, 0)
  }

  private useSlots(slots: Int32Array): void {
    this.slots = slots
    this.mask = (slots.length / SLOT_WORDS - 1) | 0
  }

  /** The numbers of their sets rise by `firstSet`. */
  private copySlots(source: Int32Array, firstSet: number): void {
    const { slots } = this
    for (let from = 0; from < source.length; from += SLOT_WORDS) {
      if (source[from + SET] === 0) continue
      const high = source[from + HIGH]
      const low = source[from + LOW_AND_NOTE] & ~NOTE_MASK
      const to = this.slotFrom(this.homeOf(high, low), high, low)
      for (let word = 0; word < SLOT_WORDS; word++) slots[to + word] = source[from + word]
      slots[to + SET] += firstSet
    }
  }
}

function sharedWords(length: number): Int32Array {
  return new Int32Array(new SharedArrayBuffer(4 * length))
}

function sharedCopy(words: Int32Array): Int32Array {
  const copy = sharedWords(words.length)
  copy.set(words)
  return copy
}

/** Loads the word at each of some places, and the one `reach` further on. */
function touch(words: Int32Array, places: Int32Array, count: number, reach: number): number {
  const last = (words.length - 1) | 0
  let touched = 0
  for (let i = 0; i < count; i++) touched ^= words[places[i]] ^ words[lesser(last, (places[i] + reach) | 0)]
  return touched
}
