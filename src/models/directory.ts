import type { Root } from './root.js'

/** Two slots a fence leave about half of all lookups with nothing to compare. */
export const SLOTS_PER_FENCE = 2

/**
 * The hash table that a root addresses: `slot = floor(F(key) * slots)`. The fences that hash to slot `s` are
 * `firstFence[s]` up to `firstFence[s + 1]`, and a key in that slot needs comparing with those alone.
 */
export class Directory {
  readonly slots: number
  readonly firstFence: Int32Array

  /** `fences` are the sorted features of the first keys of the leaves. */
  constructor(
    readonly root: Root,
    fences: Int32Array,
    slotsPerFence = SLOTS_PER_FENCE,
  ) {
    this.slots = fences.length * slotsPerFence
    // The CDF reaches 1, so there is one slot more.
    const firstFence = new Int32Array(this.slots + 2)
    for (let fence = 0; fence < fences.length; fence++) firstFence[this.slotOf(fences[fence]) + 1]++
    for (let slot = 1; slot < firstFence.length; slot++) firstFence[slot] += firstFence[slot - 1]
    this.firstFence = firstFence
  }

  slotOf(feature: number): number {
    return (this.root.cdf(feature) * this.slots) | 0
  }

  /** The mean number of comparisons that a binary search of the slot makes, over keys with these features. */
  cost(fences: Int32Array, sample: Int32Array): number {
    let comparisons = 0
    for (let i = 0; i < sample.length; i++) {
      const slot = this.slotOf(sample[i])
      for (let low = this.firstFence[slot], high = this.firstFence[slot + 1]; low < high; comparisons++) {
        const middle = (low + high) >> 1
        if (fences[middle] <= sample[i]) low = middle + 1
        else high = middle
      }
    }
    return comparisons / sample.length
  }
}
