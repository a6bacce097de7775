const SLOT = 4

/** Room for the words of a few thousand texts. Growing would cost a small file more than the untouched pages do. */
const FIRST_BITS = 16

/** What `get` returns for a key that was never set. */
export const MISSING = 0

/** A hash table from three 32-bit words to a non-zero integer. A slot holds both, so a lookup touches one cache line. */
export class WordTable {
  size = 0
  private shift = 32 - FIRST_BITS
  private slots = new Int32Array(SLOT << FIRST_BITS)

  get(a: number, b: number, c: number): number {
    return this.slots[this.find(a, b, c) + 3]
  }

  /** The key must be new. */
  set(a: number, b: number, c: number, value: number): void {
    if (++this.size * SLOT > this.slots.length * 0.6) this.grow()
    this.place(a, b, c, value)
  }

  clear(): void {
    this.slots.fill(0)
    this.size = 0
  }

  /** The key's slot, or the empty one where it belongs. */
  private find(a: number, b: number, c: number): number {
    const { slots } = this
    const hash = (Math.imul(a, 0x9e3779b1) + Math.imul(b, 0x85ebca77) + Math.imul(c, 0xc2b2ae3d)) | 0
    let at = (Math.imul(hash ^ (hash >>> 15), 0x27d4eb2f) >>> this.shift) * SLOT
    while (((slots[at] ^ a) | (slots[at + 1] ^ b) | (slots[at + 2] ^ c)) !== 0 && slots[at + 3] !== MISSING) {
      at = (at + SLOT) & (slots.length - 1)
    }
    return at
  }

  private place(a: number, b: number, c: number, value: number): void {
    const { slots } = this
    const at = this.find(a, b, c)
    slots[at] = a
    slots[at + 1] = b
    slots[at + 2] = c
    slots[at + 3] = value
  }

  private grow(): void {
    const old = this.slots
    // Growing is most of the cost of a new word, so small tables skip every other size.
    const doublings = old.length < SLOT << 18 ? 2 : 1
    this.slots = new Int32Array(old.length << doublings)
    this.shift -= doublings
    for (let at = 0; at < old.length; at += SLOT) {
      if (old[at + 3] !== MISSING) this.place(old[at], old[at + 1], old[at + 2], old[at + 3])
    }
  }
}
