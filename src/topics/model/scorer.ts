import { withRoom } from '../../codec/column.js'
import { type Bag, damped } from '../text/bag.js'
import type { Vocabulary } from '../text/vocabulary.js'
import { Evidence } from './evidence.js'
import type { Tier } from './filters.js'
import type { Filters } from './saved-filters.js'
import { familiarityOf, MARK_BITS, marksOf, MEMBER, NO_SLOT, SLOT_MASK, SLOT_WEIGHTS, TOPIC_SHIFT } from './tiers.js'

/** `paper` gives a topic the share of a text's words that pass its filter; `weighted` weighs each word by its tier. */
export type Rule = 'weighted' | 'paper'

/** Keeps the rows within 64 MB however many topics pass. */
const MAX_ENTRIES = 1 << 24

/** Rows are padded with weightless entries to a multiple of this. A loop of uneven length is mispredicted at its end. */
const STRIDE = 4

/** Sums a text's weights for each topic. It asks the filters about each term once, and keeps their answers as a row. */
export class Scorer {
  private readonly evidence: Evidence
  private readonly tiers: Tier[]
  private readonly weights = SLOT_WEIGHTS
  private readonly isWeighted: boolean
  /**
   * By term: the place in `rows` of `entries << MARK_BITS | marks`, which the entries follow. It is 0 until it is needed,
   * and negated while the row is stale.
   */
  private places: Int32Array = new Int32Array(1024)
  private rows: Int32Array = new Int32Array(1024)
  private used = 1
  private changesSeen: number

  /** `vocabulary` numbers the terms of every bag. */
  constructor(
    private readonly filters: Filters,
    rule: Rule,
    private readonly vocabulary: Vocabulary,
  ) {
    this.evidence = new Evidence(filters.topics.length)
    this.isWeighted = rule === 'weighted'
    this.tiers = this.isWeighted ? filters.banks.tiers : [{ slot: 0, bank: filters.banks.members }]
    this.changesSeen = filters.recent.changes.length
  }

  /** The result is overwritten by the next call. */
  score({ terms, counts, size }: Bag): Evidence {
    const { hashes } = this.vocabulary
    const places = (this.places = withRoom(this.places, hashes.length >> 1))
    this.dropStaleRows()
    for (let i = 0; i < size; i++) {
      const term = terms[i]
      if (places[term] <= 0) places[term] = this.addRow(hashes[2 * term], hashes[2 * term + 1], -places[term])
    }
    return this.sumRows(terms, counts, size).rank()
  }

  private sumRows(terms: Int32Array, counts: Int32Array, size: number): Evidence {
    const { evidence, isWeighted, rows, places, weights } = this
    const { sums } = evidence
    let known = 0
    let familiarity = 0
    let mass = 0
    let squares = 0
    evidence.clear(size)
    for (let i = 0; i < size; i++) {
      const times = isWeighted ? damped(counts[i]) : counts[i]
      const place = places[terms[i]]
      const head = rows[place]
      known += head & 1
      familiarity += times * familiarityOf(head)
      mass += times
      squares += times * times
      for (let at = place + (head >> MARK_BITS); at > place; at -= STRIDE) {
        const a = rows[at]
        const b = rows[at - 1]
        const c = rows[at - 2]
        const d = rows[at - 3]
        sums[a >> TOPIC_SHIFT] += times * weights[a & SLOT_MASK]
        sums[b >> TOPIC_SHIFT] += times * weights[b & SLOT_MASK]
        sums[c >> TOPIC_SHIFT] += times * weights[c & SLOT_MASK]
        sums[d >> TOPIC_SHIFT] += times * weights[d & SLOT_MASK]
      }
    }
    evidence.addTerms(known, familiarity, mass, squares)
    return evidence
  }

  private dropStaleRows(): void {
    const { changes } = this.filters.recent
    for (; this.changesSeen < changes.length; this.changesSeen += 2) {
      const term = this.vocabulary.find(changes[this.changesSeen], changes[this.changesSeen + 1])
      if (this.places[term] > 0) this.places[term] *= -1
    }
    if (this.used <= MAX_ENTRIES) return
    this.places.fill(0)
    this.used = 1
  }

  /** It takes the place of the term's `stale` row if it fits there, or a writer's cache would grow with each document. */
  private addRow(low: number, high: number, stale: number): number {
    const topics = this.evidence.sums.length
    this.rows = withRoom(this.rows, this.used + topics + 1 + STRIDE)
    const place = this.used++
    const recent = this.filters.recent.get(low, high)
    const marks = recent ? this.copyRecent(recent) : this.askFilters(low, high)
    for (let size = this.used - place - 1; topics > 0 && (size === 0 || size % STRIDE !== 0); size++) {
      this.rows[this.used++] = ((size % topics) << TOPIC_SHIFT) | NO_SLOT
    }
    this.rows[place] = ((this.used - place - 1) << MARK_BITS) | marks
    if (stale === 0 || this.rows[stale] >> MARK_BITS < this.used - place - 1) return place
    this.rows.copyWithin(stale, place, this.used)
    this.used = place
    return stale
  }

  private askFilters(low: number, high: number): number {
    const { tiers, rows } = this
    const { vocabulary, lanes: topics } = this.filters.banks
    const marks = vocabulary.lanesOf(low, high, 0)
    if ((marks & 1) === 0) return 0
    const width = tiers.length > 0 ? tiers[0].bank.shape.groupWidth : topics
    let at = this.used
    for (let group = 0, first = 0; first < topics; group++, first += width) {
      // Where several tiers pass, all but one are false positives, and the strongest has the fewest of those.
      let open = (1 << Math.min(width, topics - first)) - 1
      for (let tier = 0; tier < tiers.length; tier++) {
        let lanes = tiers[tier].bank.lanesOf(low, high, group) & open
        open &= ~lanes
        for (; lanes !== 0; lanes &= lanes - 1) {
          rows[at++] = ((first + 31 - Math.clz32(lanes & -lanes)) << TOPIC_SHIFT) | tiers[tier].slot
        }
      }
    }
    this.used = at
    return marks
  }

  private copyRecent(row: Int32Array): number {
    const { rows, isWeighted } = this
    let flags = 0
    for (let at = 0; at < row.length; at++) {
      const entry = row[at]
      flags |= entry
      if (!isWeighted) {
        if (entry & MEMBER) rows[this.used++] = entry & ~SLOT_MASK
      } else if ((entry & SLOT_MASK) === NO_SLOT) break
      else rows[this.used++] = entry
    }
    return marksOf(flags)
  }
}
