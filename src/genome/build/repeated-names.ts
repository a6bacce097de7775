import type { Column } from '../../codec/column.js'
import { hashBytes } from '../../codec/hash.js'

/** Later names are still checked against these, but are not remembered, so memory stays bounded. */
const MAX_REMEMBERED = 1 << 18
const SLOTS = 2 * MAX_REMEMBERED

/** Notices sequences that share both name and class, by their 64-bit hashes. */
export class RepeatedNames {
  private readonly slots = new Int32Array(2 * SLOTS)
  private readonly hash = new Int32Array(2)
  private remembered = 0

  /** Returns whether the name was seen before in this class. */
  see(names: Column, item: number, classId: number): boolean {
    const { slots, hash } = this
    hashBytes(names.data.view, names.starts[item], names.starts[item + 1], hash, 0)
    const low = hash[0] ^ Math.imul(classId, 0x9e3779b1)
    const high = hash[1] || 1
    let slot = low & (SLOTS - 1)
    for (; slots[2 * slot + 1] !== 0; slot = (slot + 1) & (SLOTS - 1)) {
      if (slots[2 * slot] === low && slots[2 * slot + 1] === high) return true
    }
    if (this.remembered++ < MAX_REMEMBERED) slots.set([low, high], 2 * slot)
    return false
  }
}
