import { withRoom } from '../../codec/column.js'

/** Tallies a few keys of `width` words each. */
export class WordTally {
  /** Key `i` of `size` has the words from `i * width`, the count `counts[i]`, and all its marks in `marks[i]`. */
  size = 0
  words: Int32Array = new Int32Array(0)
  counts: Int32Array = new Int32Array(0)
  marks: Int32Array = new Int32Array(0)
  /** A hash table of the keys' numbers, each one higher than it is. */
  private slots: Int32Array = new Int32Array(0)
  private slotBits = 0

  constructor(readonly width: number) {}

  /** Starts anew, with room for so many keys. */
  begin(most: number): void {
    this.size = 0
    this.counts = withRoom(this.counts, most)
    this.marks = withRoom(this.marks, most)
    this.words = withRoom(this.words, most * this.width)
    this.slotBits = 33 - Math.clz32(most)
    const slots = (this.slots = withRoom(this.slots, 1 << this.slotBits))
    // A call of `fill` costs more than so few stores.
    for (let slot = 0, end = 1 << this.slotBits; slot < end; slot++) slots[slot] = 0
  }

  /** Adds the key that was written after the last one in `words`, and returns its number. */
  add(count: number, mark: number): number {
    const { words, slots, size, width } = this
    let hash = 0
    for (let at = size * width, end = at + width; at < end; at++)
      hash = Math.imul(hash ^ words[at] ^ (words[at] >>> 15), 0x9e3779b1)
    let slot = hash >>> (32 - this.slotBits)
    while (slots[slot] !== 0 && !this.areEqual(slots[slot] - 1, size)) slot = (slot + 1) & ((1 << this.slotBits) - 1)
    if (slots[slot] === 0) {
      slots[slot] = ++this.size
      this.counts[size] = this.marks[size] = 0
    }
    const key = slots[slot] - 1
    this.counts[key] += count
    this.marks[key] |= mark
    return key
  }

  private areEqual(a: number, b: number): boolean {
    const { words, width } = this
    for (let i = 0; i < width; i++) if (words[a * width + i] !== words[b * width + i]) return false
    return true
  }
}
