// Where shards are cut: at equal steps of a CDF that is learned over the bytes which the keys will take.
import { fitCounted } from '../../../models/counted.js'
import { FEATURE_BITS, type Root } from '../../../models/root.js'

/** The model is fitted to this many points, which gives it a cell for about every eight bases. */
const POINTS = 1 << 18

/** Sorted features, each of which stands for this many bytes of table. */
export interface WeightedSample {
  features: Int32Array
  bytes: number
}

/** The `count - 1` features at which the shards after the first begin. They never fall, but may repeat. */
export function learnCuts(rows: WeightedSample, positions: WeightedSample, count: number): number[] {
  const root = fitCounted(evenPoints(rows, positions))
  return Array.from({ length: count - 1 }, (_, cut) => firstFeatureAt(root, (cut + 1) / count))
}

/** Merges the samples into `POINTS` features with equal bytes between them. */
function evenPoints(a: WeightedSample, b: WeightedSample): Int32Array {
  const total = a.features.length * a.bytes + b.features.length * b.bytes
  const points = new Int32Array(POINTS)
  for (let i = 0, j = 0, filled = 0; total > 0 && filled < POINTS;) {
    const takeA = j === b.features.length || a.features[i] <= b.features[j]
    const feature = takeA ? a.features[i++] : b.features[j++]
    const end = Math.round((POINTS * (i * a.bytes + j * b.bytes)) / total)
    while (filled < end) points[filled++] = feature
  }
  return points
}

function firstFeatureAt(root: Root, share: number): number {
  let low = 0
  for (let high = 2 ** FEATURE_BITS - 1; low < high;) {
    const middle = (low + high) >> 1
    if (root.cdf(middle) < share) low = middle + 1
    else high = middle
  }
  return low
}
