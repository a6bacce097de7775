import { doublings, errorCost, NODE, tieCost } from './cost.js'
import { FEATURE_BITS } from './features.js'
import { MAX_START, OFFSET_BITS, offsetInCell } from './root.js'

/** Even a node of few fences has this many cells, so that it parts them. */
const MIN_CELLS = 16
/** A node's bytes crowd others out of the cache, so it must save this many nanoseconds over all its leaves. */
const NODE_PRICE = 400
/** What a node adds to a lookup, with its feature and its own errors, if it needs no other under it. */
const NODE_AND_FEATURE = 2 * NODE
/** In a hierarchy of keys, each level of nodes narrows the fences by about so many halvings. */
const BITS_PER_LEVEL = 3

/** Some neighbouring fences of a table, and the range of the CDF that is theirs. */
export interface Span {
  from: number
  to: number
  low: number
  high: number
}

/** The equal cells into which a node divides its fences' features, with the CDF at each one's start counted. */
export class Grid {
  readonly shift: number
  readonly leastCell: number
  readonly count: number
  /** Cell `c` has the fences from `firstFence[c]` up to `firstFence[c + 1]`, and likewise the CDF in `starts`. */
  readonly firstFence: number[] = []
  readonly starts: number[] = []

  /** `features` has a place for each of the table's fences, and is read only within the span. No cell is wider than `2 ** maxShift`. */
  constructor(
    readonly features: Int32Array,
    { from, to, low, high }: Span,
    fencesPerCell: number,
    maxShift = FEATURE_BITS,
  ) {
    const maxCells = Math.max(MIN_CELLS, (to - from) / fencesPerCell)
    let shift = 0
    while (shift < maxShift && (features[to - 1] >> shift) - (features[from] >> shift) >= maxCells) shift++
    this.shift = shift
    this.leastCell = features[from] >> shift
    this.count = (features[to - 1] >> shift) - this.leastCell + 1
    for (let cell = 0, next = from; cell <= this.count; cell++) {
      const edge = (this.leastCell + cell) << shift
      while (next < to && features[next] < edge) next++
      const rank = next === from || next === to ? next : next - gapBelow(features, next, edge)
      this.firstFence.push(next)
      this.starts.push(Math.max(low, Math.min(high, Math.round((rank / features.length) * MAX_START))) | 0)
    }
  }

  spanOf(cell: number): Span {
    const { firstFence, starts } = this
    return { from: firstFence[cell], to: firstFence[cell + 1], low: starts[cell], high: starts[cell + 1] }
  }

  /** The cells that are better served by a node than by a straight line, and about what all the cells then cost. */
  judge(): { crowded: number[]; cost: number } {
    const { firstFence, count } = this
    const crowded: number[] = []
    let cost = 0
    for (let cell = 0; cell < count; cell++) {
      const fences = firstFence[cell + 1] - firstFence[cell]
      if (fences < 2) continue
      const straight = this.straightCost(cell)
      const isParted = fences < firstFence[count] - firstFence[0]
      const oneLevel = isParted ? NODE_PRICE + fences * NODE_AND_FEATURE : Infinity
      if (oneLevel < straight) crowded.push(cell)
      cost += Math.min(straight, oneLevel + (fences * NODE * doublings(fences)) / BITS_PER_LEVEL)
    }
    return { crowded, cost }
  }

  private straightCost(cell: number): number {
    const { features, shift, firstFence, starts } = this
    const ranks = features.length / MAX_START
    const start = starts[cell] * ranks
    const slope = ((starts[cell + 1] - starts[cell]) * ranks) / 2 ** OFFSET_BITS
    let cost = 0
    for (let fence = firstFence[cell], end = firstFence[cell + 1]; fence < end;) {
      const first = fence
      const offset = offsetInCell(features[first], shift)
      do cost += errorCost(start + slope * offset - fence)
      while (++fence < end && offsetInCell(features[fence], shift) === offset)
      if (fence - first > 1) cost += tieCost(fence - first)
    }
    return cost
  }
}

/** How far an edge is below fence `next`, in leaves. Never near 0 or 1, so that a cell with a fence has some width. */
function gapBelow(features: Int32Array, next: number, edge: number): number {
  return 0.125 + (0.75 * (features[next] - edge)) / (features[next] - features[next - 1])
}
