import { compareBytes, sharedLength } from '../../codec/bytes.js'
import type { Column } from '../../codec/column.js'
import { Directory } from '../../models/directory.js'
import { featureAt, type Root } from '../../models/root.js'

/** The sorted keys at which consecutive things begin: the leaves of a table, or the tables of a run. */
export class Fences {
  readonly features: Int32Array

  constructor(
    readonly keys: Column,
    /** The length of the prefix that the fences share. Models see only what follows it. */
    readonly prefixLength: number,
  ) {
    this.features = featuresOf(keys, prefixLength)
  }

  directory(root: Root, slotsPerFence?: number): Directory {
    return new Directory(root, this.features, slotsPerFence)
  }

  /** The last fence that is not above the key, or -1. */
  find(directory: Directory, key: DataView, start: number, end: number): number {
    const { keys, prefixLength, features } = this
    const { view } = keys.data
    if (end - start < prefixLength || sharedLength(view, 0, key, start, prefixLength) < prefixLength) {
      return compareBytes(view, 0, prefixLength, key, start, end) > 0 ? -1 : keys.count - 1
    }
    const feature = featureAt(key, start + prefixLength, end)
    const slot = directory.slotOf(feature)
    let low = directory.firstFence[slot]
    let high = directory.firstFence[slot + 1]
    while (low < high) {
      const middle = (low + high) >> 1
      const order = features[middle] - feature
      if (order === 0) return this.findByBytes(low, high, key, start, end)
      if (order < 0) low = middle + 1
      else high = middle
    }
    return low - 1
  }

  /** About how far a key lies from its fence towards the next, in 256ths. */
  shareOf(fence: number, key: DataView, start: number, end: number): number {
    const { features } = this
    const span = fence + 1 < features.length ? features[fence + 1] - features[fence] : 0
    if (span === 0) return 128
    return (((featureAt(key, start + this.prefixLength, end) - features[fence]) / span) * 255) & 255
  }

  /**
   * Goes on where features tie, as they do for text with long shared stretches. The bytes that the key shares with both
   * ends of the range, it shares with every fence between, so they are not compared again.
   */
  private findByBytes(low: number, high: number, key: DataView, start: number, end: number): number {
    const { starts, data } = this.keys
    const { view } = data
    let sharedBelow = this.prefixLength
    let sharedAbove = sharedBelow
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
}

export function featuresOf(keys: Column, prefixLength: number): Int32Array {
  const features = new Int32Array(keys.count)
  const { starts, data } = keys
  for (let i = 0; i < keys.count; i++) features[i] = featureAt(data.view, starts[i] + prefixLength, starts[i + 1])
  return features
}
