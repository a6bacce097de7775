import { ByteBuffer, compareBytes } from '../../codec/bytes.js'
import { isEmpty, type KeyRange } from './key-range.js'

const LEAST_KEY = new Uint8Array()
const scratch = new ByteBuffer()

/** Ranges of keys that do not touch. It never changes. */
export class RangeSet {
  static readonly NONE = new RangeSet([])

  /** Rising keys, at which a range starts and ends by turns. If their number is odd, the last range has no end. */
  private constructor(private readonly edges: readonly ByteBuffer[]) {}

  static withBounds(bounds: readonly Uint8Array[]): RangeSet {
    return new RangeSet(bounds.map((bound) => ByteBuffer.from(bound)))
  }

  /** The set as plain data, for `withBounds`. */
  get bounds(): Uint8Array[] {
    return this.edges.map((edge) => new Uint8Array(edge.contents()))
  }

  get size(): number {
    return (this.edges.length + 1) >> 1
  }

  has(key: DataView, start: number, end: number): boolean {
    return this.rankOf(key, start, end, true) % 2 === 1
  }

  plus(range: KeyRange): RangeSet {
    return this.with(range, 1)
  }

  minus(range: KeyRange): RangeSet {
    return this.with(range, 0)
  }

  /** The first stretch of a range, in the order of travel, that lies outside the set. */
  firstGapIn(range: KeyRange, reverse = false): KeyRange | undefined {
    if (isEmpty(range)) return undefined
    const { from = LEAST_KEY, to } = range
    const { edges } = this
    const low = this.edgesBelow(from, true)
    const high = to ? this.edgesBelow(to, false) : edges.length
    // The gap lies between this edge and the one before it.
    const above = reverse ? high - (high % 2) : low + (low % 2)
    if (above < low || above > high) return undefined
    return { from: above > low ? edges[above - 1].contents() : from, to: above < high ? edges[above].contents() : to }
  }

  *gapsIn(range: KeyRange, reverse = false): Generator<KeyRange> {
    for (let gap; (gap = this.firstGapIn(range, reverse));) {
      yield gap
      if (!reverse && !gap.to) return
      range = reverse ? { from: range.from, to: gap.from } : { from: gap.to, to: range.to }
    }
  }

  covers(range: KeyRange): boolean {
    return this.firstGapIn(range) === undefined
  }

  touches({ from = LEAST_KEY, to }: KeyRange): boolean {
    const low = this.edgesBelow(from, true)
    return low % 2 === 1 || low < (to ? this.edgesBelow(to, false) : this.edges.length)
  }

  /** `parity` is that of the number of edges below a key that is to be like those of the range. */
  private with(range: KeyRange, parity: number): RangeSet {
    if (isEmpty(range)) return this
    const { from = LEAST_KEY, to } = range
    const low = this.edgesBelow(from, false)
    const high = to ? this.edgesBelow(to, true) : this.edges.length
    const edges = this.edges.slice(0, low)
    if (low % 2 !== parity) edges.push(ByteBuffer.from(from))
    if (to && high % 2 !== parity) edges.push(ByteBuffer.from(to))
    return new RangeSet(edges.concat(this.edges.slice(high)))
  }

  private edgesBelow(key: Uint8Array, orAt: boolean): number {
    scratch.length = 0
    scratch.appendArray(key)
    return this.rankOf(scratch.view, 0, key.length, orAt)
  }

  private rankOf(key: DataView, start: number, end: number, orAt: boolean): number {
    let low = 0
    for (let high = this.edges.length; low < high;) {
      const middle = (low + high) >> 1
      const { view, length } = this.edges[middle]
      const order = compareBytes(view, 0, length, key, start, end)
      if (order < 0 || (order === 0 && orAt)) low = middle + 1
      else high = middle
    }
    return low
  }
}
