import type { FilterBank } from '../../bloom/filter-bank.js'
import { withRoom } from '../../codec/column.js'
import { type Bag, damped } from '../text/bag.js'
import type { Filters, Tier } from './filters.js'

/** `paper` gives a topic the share of a text's words that pass its filter; `weighted` weighs each word by its tier. */
export type Rule = 'weighted' | 'paper'

/** A row's entry is `topic << TIER_BITS | tier`. */
const TIER_BITS = 4
const TIER_MASK = (1 << TIER_BITS) - 1

/** Keeps the rows within 64 MB however many topics pass. */
const MAX_ENTRIES = 1 << 24

/** Sums a text's weights for each topic. It asks the filters about each term once, and keeps their answers as a row. */
export class Scorer {
  /** By topic, for the last bag scored. */
  readonly sums: Float64Array
  private readonly vocabulary: FilterBank
  private readonly tiers: Tier[]
  private readonly weights: Float64Array
  private readonly dampen: boolean
  /** By term: the place in `rows` of its number of entries, which they follow. 0 until the filters are asked. */
  private places: Int32Array = new Int32Array(1024)
  private rows: Int32Array = new Int32Array(1024)
  private used = 1

  constructor(filters: Filters, rule: Rule) {
    this.sums = new Float64Array(filters.topics.length)
    this.vocabulary = filters.vocabulary
    this.tiers = rule === 'paper' ? [{ weight: 1, bank: filters.members }] : filters.tiers
    this.weights = Float64Array.from(this.tiers, ({ weight }) => weight)
    this.dampen = rule === 'weighted'
  }

  /** `hashes` are those of the vocabulary that numbers the bag's terms, which must always be the same one. */
  score(bag: Bag, hashes: Int32Array): Float64Array {
    const { sums, weights, dampen } = this
    const { terms, counts, size } = bag
    if (this.used > MAX_ENTRIES) {
      this.places.fill(0)
      this.used = 1
    }
    const places = (this.places = withRoom(this.places, hashes.length >> 1))
    for (let i = 0; i < size; i++) {
      const term = terms[i]
      if (places[term] === 0) places[term] = this.addRow(hashes[2 * term], hashes[2 * term + 1])
    }
    const { rows } = this
    for (let topic = 0; topic < sums.length; topic++) sums[topic] = 0
    for (let i = 0; i < size; i++) {
      const times = dampen ? damped(counts[i]) : counts[i]
      const place = places[terms[i]]
      for (let at = place + rows[place]; at > place; at--) {
        sums[rows[at] >> TIER_BITS] += times * weights[rows[at] & TIER_MASK]
      }
    }
    return sums
  }

  private addRow(low: number, high: number): number {
    const { tiers } = this
    const topics = this.sums.length
    const rows = (this.rows = withRoom(this.rows, this.used + topics + 1))
    const place = this.used
    let at = place
    if (tiers.length > 0 && this.vocabulary.lanesOf(low, high, 0) !== 0) {
      const width = tiers[0].bank.shape.groupWidth
      for (let group = 0, first = 0; first < topics; group++, first += width) {
        // Where several tiers pass, all but one are false positives, and the strongest has the fewest of those.
        let open = (1 << Math.min(width, topics - first)) - 1
        for (let tier = 0; tier < tiers.length; tier++) {
          let lanes = tiers[tier].bank.lanesOf(low, high, group) & open
          open &= ~lanes
          for (; lanes !== 0; lanes &= lanes - 1) {
            rows[++at] = ((first + 31 - Math.clz32(lanes & -lanes)) << TIER_BITS) | tier
          }
        }
      }
    }
    rows[place] = at - place
    this.used = at + 1
    return place
  }
}

/** The topic with the highest positive sum; -1 if there is none, or if it is tied. */
export function bestTopic(sums: Float64Array): number {
  let best = -1
  let top = 0
  for (let topic = 0; topic < sums.length; topic++) {
    const lead = sums[topic] - top
    if (lead > TIE_MARGIN) {
      top = sums[topic]
      best = topic
    } else if (lead >= -TIE_MARGIN) best = -1
  }
  return best
}

/** Sums of the same numbers in another order differ by rounding. */
export const TIE_MARGIN = 1e-9
