import { sharedLength } from '../../codec/bytes.js'
import type { Column } from '../../codec/column.js'
import { PLACES, type Root } from '../../models/root.js'
import { ENTRY_FIELDS, entryOf, type LeafIndex, PLACE } from './leaf-index.js'

/** With a tie for every so many fences, the way to their bytes is fetched on the chance that it is needed. */
const FENCES_PER_TIE = 16

/**
 * A table's fences, each at the place that a root gives it. A key's place predicts its leaf, and the places of the
 * fences around that one say which it is. Any root that never decreases gives right answers.
 */
export class Fences {
  /** Only keeps the compiler from dropping the loads that fetch memory ahead. */
  touched = 0
  private readonly tiesOften: boolean
  private readonly entries: Int32Array
  private readonly count: number
  private readonly leavesPerPlace: number

  /** The places go into the index's entries, in place of those of any earlier root. */
  constructor(
    readonly index: LeafIndex,
    readonly root: Root,
  ) {
    const { entries, leaves } = index
    this.entries = entries
    this.count = leaves
    this.leavesPerPlace = leaves / PLACES
    entries[entryOf(-1) + PLACE] = -1
    for (let at = entryOf(leaves); at < entries.length; at += ENTRY_FIELDS) entries[at + PLACE] = PLACES
    this.tiesOften = placeAll(index.fences, root, entries) > leaves / FENCES_PER_TIE
  }

  /** The last fence that is not above the key, or -1. `place` is the key's. */
  find(place: number, key: DataView, start: number, end: number): number {
    const { entries } = this
    const predicted = (place * this.leavesPerPlace) | 0
    const at = entryOf(predicted) + PLACE
    // Four loads that do not wait for one another, and no branch on any one of them.
    const above =
      ((place - entries[at - ENTRY_FIELDS]) >>> 31) +
      ((place - entries[at]) >>> 31) +
      ((place - entries[at + ENTRY_FIELDS]) >>> 31) +
      ((place - entries[at + 2 * ENTRY_FIELDS]) >>> 31)
    let fence = predicted + 2 - above
    if ((above & 3) === 0) fence = this.gallop(fence, place)
    if (entries[entryOf(fence) + PLACE] !== place) return fence
    return this.settleTie(fence, place, key, start, end)
  }

  /** Starts to fetch what `find` will read, even if it has to gallop. Use the result, or the compiler drops the loads. */
  touch(place: number): number {
    const { entries } = this
    const predicted = (place * this.leavesPerPlace) | 0
    const at = entryOf(predicted)
    const near = entries[at - 2 * ENTRY_FIELDS] ^ entries[at + 2 * ENTRY_FIELDS]
    const far = entries[at - 6 * ENTRY_FIELDS] ^ entries[at + 6 * ENTRY_FIELDS]
    return near ^ far ^ (this.tiesOften ? this.index.fences.starts[predicted] : 0)
  }

  /** As `find`, but a key below the table gets the first leaf. */
  leafAt(place: number, key: DataView, start: number, end: number): number {
    const fence = this.find(place, key, start, end)
    return fence & ~(fence >> 31)
  }

  /** `last` is the last fence that has the key's place. The bytes of those before it are fetched all at once. */
  private settleTie(last: number, place: number, key: DataView, start: number, end: number): number {
    const { fences } = this.index
    const { bytes } = fences.data
    const to = fences.starts[last + 1]
    if (to >= 256) this.touched = bytes[to] ^ bytes[to - 64] ^ bytes[to - 128] ^ bytes[to - 192] ^ bytes[to - 256]
    return lastNotAbove(fences, this.gallop(last, place - 1) + 1, last + 1, key, start, end)
  }

  /** The last fence whose place is not above this one. Steps from `near` double, so the worst case is logarithmic. */
  private gallop(near: number, place: number): number {
    const { entries, count } = this
    let low = near
    let high = near + 1
    for (let step = 1; entries[entryOf(low) + PLACE] > place; step *= 2) {
      high = low
      low = Math.max(-1, low - step)
    }
    for (let step = 1; entries[entryOf(high) + PLACE] <= place; step *= 2) {
      low = high
      high = Math.min(count, high + step)
    }
    while (high - low > 1) {
      const middle = (low + high) >> 1
      if (entries[entryOf(middle) + PLACE] <= place) low = middle
      else high = middle
    }
    return low
  }
}

/** Returns how many fences have the place of the one before. */
function placeAll({ starts, data: { view }, count }: Column, root: Root, entries: Int32Array): number {
  let ties = 0
  for (let fence = 0, previous = -1; fence < count; fence++) {
    const place = (entries[entryOf(fence) + PLACE] = root.placeOf(view, starts[fence], starts[fence + 1]))
    ties += +(place === previous)
    previous = place
  }
  return ties
}

/**
 * The last of `keys[low..high)` that is not above the key, or `low - 1`. The bytes that the key shares with both ends of
 * the range, it shares with every key between, so they are not compared again.
 */
export function lastNotAbove(
  keys: Column,
  low: number,
  high: number,
  key: DataView,
  start: number,
  end: number,
): number {
  const { starts, data } = keys
  const { view } = data
  let sharedBelow = 0
  let sharedAbove = 0
  while (low < high) {
    const middle = (low + high) >> 1
    const fence = starts[middle]
    const width = starts[middle + 1] - fence
    const limit = Math.min(width, end - start)
    let shared = Math.min(sharedBelow, sharedAbove)
    shared += sharedLength(view, fence + shared, key, start + shared, limit - shared)
    if (shared === limit ? width === limit : view.getUint8(fence + shared) < key.getUint8(start + shared)) {
      low = middle + 1
      sharedBelow = shared
    } else {
      high = middle
      sharedAbove = shared
    }
  }
  return low - 1
}
