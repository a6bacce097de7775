import { withRoom } from '../../codec/column.js'
import { type Bag, damped } from '../text/bag.js'
import { Evidence } from './evidence.js'
import { FIELDS, FITTED, type TermTable } from './term-table.js'
import { COMMON, familiarityOf, MEMBER, NO_SLOT, SLOT_MASK, SLOT_WEIGHTS, slotOf, TOPIC_SHIFT } from './tiers.js'

/** Counts are whole multiples of this fraction of a document, so their sums do not depend on the order of learning. */
export const COUNT_UNITS = 1 << 14

/** Fitted weights are stored as whole multiples of this fraction of a weight from counts. */
export const FITTED_UNITS = 1 << 18

/** At 1 every topic would weigh the same in total, and at 0 the largest would win most texts. */
const SIZE_EXPONENT = 0.4

/** The learner's weights count this many times as much as those from counts. The mix beats either alone. */
const FITTED_WEIGHT = 2

/** Centring adds about this many weights, or as many as the counts give if that is more. */
const MIN_CENTRED_ENTRIES = 1 << 20

/** Weights above this quantile share the top tier, so that a few outliers cannot push the rest off the scale. */
const TOP_QUANTILE = 0.9995

/** A term with this share of all counts is common. How many of a text's terms are tells its style from the store's. */
const COMMON_SHARE = 2e-4

/** What weighing one term needs to know of all the others. It changes slowly, so it is found only with the filters. */
export interface Scale {
  /** The weight of the top tier. */
  top: number
  /** Terms whose mean weight is above this are centred in every topic. All of them would be quadratic. */
  centredAbove: number
}

/** Calls `add` with what a document adds to the count of each of its terms. Long and short documents weigh the same. */
export function countsOf(bag: Bag, add: (term: number, count: number) => void): void {
  const { terms, counts, size } = bag
  const scale = COUNT_UNITS / bag.norm()
  for (let i = 0; i < size; i++) add(terms[i], Math.ceil(scale * damped(counts[i])))
}

/** Weighs a table's terms, one at a time. */
export class Weigher {
  scale: Scale = { top: 1, centredAbove: 0 }
  /** Of the last term weighed: a weight for each entry of its row in the table, and the row in tiers. */
  weights = new Float64Array(64)
  row: Int32Array = new Int32Array(64)
  private slotless: Int32Array = new Int32Array(64)
  private mean = 0
  /** By topic. */
  private readonly totals: number[] = []
  private readonly rateScales: number[] = []
  private readonly logRateScales: number[] = []
  private readonly sizeScales: number[] = []
  private readonly fittedShares: number[] = []
  private hasFit = false
  private evidence = new Evidence(0)
  /** The sum of `totals`, and the least of `fittedShares` or less. */
  private total = 0
  private leastFitted = 1

  constructor(
    readonly table: TermTable,
    fittedShares: number[] = [],
  ) {
    for (let topic = 0; topic < table.totals.length; topic++) this.update(topic, fittedShares[topic])
  }

  /** Call it when a topic's total has changed. `fittedShare` is the share of its documents that the learner saw. */
  update(topic: number, fittedShare = this.fittedShares[topic] ?? 0): void {
    const total = this.table.totals[topic] || 1
    this.total += total - (this.totals[topic] ?? 0)
    this.totals[topic] = total
    this.rateScales[topic] = 1 / total
    this.logRateScales[topic] = -Math.log(total)
    this.sizeScales[topic] = (total / COUNT_UNITS) ** -SIZE_EXPONENT / Math.sqrt(COUNT_UNITS)
    this.fittedShares[topic] = fittedShare
    this.hasFit ||= fittedShare > 0
    this.leastFitted = Math.min(this.leastFitted, fittedShare)
  }

  /** 1 for a term of one topic, falling to 0 for one that all topics use equally. */
  specificity(term: number): number {
    const { table, rateScales, logRateScales } = this
    const { topics, shapes } = table
    if (table.countOf(term) === 0) return 0
    const start = table.starts[term]
    const end = start + table.lengths[term]
    if (end - start === 1) return 1
    let rates = 0
    let entropy = 0
    for (let entry = start; entry < end; entry++) {
      const topic = topics[entry]
      const rate = rateScales[topic] * shapes[2 * entry] * shapes[2 * entry]
      rates += rate
      entropy -= rate * (logRateScales[topic] + shapes[2 * entry + 1])
    }
    const share = 1 - (Math.log(rates) + entropy / rates) / Math.log(table.totals.length)
    // Rounding must not turn a word that tells nothing into evidence.
    return share < 1e-5 ? 0 : share
  }

  /** Sets `weights` from the counts alone: high where a topic uses the term often and others seldom do. */
  weighCounts(term: number): number {
    const { table, sizeScales } = this
    const { topics, shapes } = table
    if (table.countOf(term) === 0) return 0
    const specificity = this.specificity(term)
    const start = table.starts[term]
    const length = table.lengths[term]
    if (this.weights.length < length) this.weights = new Float64Array(2 * length)
    const { weights } = this
    const factor = specificity * Math.sqrt(specificity)
    let sum = 0
    for (let i = 0; i < length; i++) {
      sum += weights[i] = factor * sizeScales[topics[start + i]] * shapes[2 * (start + i)]
    }
    this.mean = sum / table.totals.length
    return length
  }

  /** Sets `row`, and returns its length. */
  weighInTiers(term: number): number {
    const length = this.weigh(term)
    if (length === 0) return 0
    const { table, weights } = this
    const { topics, shapes } = table
    const start = table.starts[term]
    const toTiers = 1 / this.scale.top
    const row = (this.row = withRoom(this.row, table.totals.length))
    const member = table.countOf(term) > COMMON_SHARE * this.total ? COMMON | MEMBER : MEMBER
    const isCentred = this.hasFit && this.mean > this.scale.centredAbove
    let size = isCentred ? this.centre(term, toTiers) : 0
    const slotless = (this.slotless = withRoom(this.slotless, length))
    let waiting = 0
    for (let i = 0; i < length; i++) {
      const slot = slotOf(toTiers * weights[i])
      const isMember = shapes[2 * (start + i)] > 0
      const entry = (topics[start + i] << TOPIC_SHIFT) | (isMember ? member : 0) | slot
      if (slot !== NO_SLOT) row[size++] = entry
      else if (isMember) slotless[waiting++] = entry
    }
    for (let i = 0; i < waiting; i++) row[size++] = slotless[i]
    return size
  }

  /** What a scorer would find in filters that were built now, but for their false positives. */
  weighBag({ terms, counts, size }: Bag, onRow?: (term: number, length: number) => void): Evidence {
    const topics = this.table.totals.length
    if (this.evidence.sums.length !== topics) this.evidence = new Evidence(topics)
    const { evidence } = this
    const { sums } = evidence
    evidence.clear(size)
    for (let i = 0; i < size; i++) {
      const times = damped(counts[i])
      const length = this.weighInTiers(terms[i])
      const { row } = this
      onRow?.(terms[i], length)
      let flags = 0
      for (let at = 0; at < length; at++) {
        flags |= row[at]
        if ((row[at] & SLOT_MASK) === NO_SLOT) break
        sums[row[at] >> TOPIC_SHIFT] += times * SLOT_WEIGHTS[row[at] & SLOT_MASK]
      }
      const familiarity = familiarityOf(flags)
      evidence.addTerms(familiarity & 1, familiarity >> 1, times, times * times)
    }
    return evidence.rank()
  }

  /** Finds the scale, in time proportional to the table. */
  rescale(): void {
    const { table, scale } = this
    scale.centredAbove = this.hasFit ? this.leastCentredMean() : 0
    const positive = new Float32Array(table.entries)
    let count = 0
    for (let term = 0; term < table.termLimit; term++) {
      const length = this.weigh(term)
      for (let i = 0; i < length; i++) if (this.weights[i] > 0) positive[count++] = this.weights[i]
    }
    scale.top = count === 0 ? 1 : nthHighest(positive.subarray(0, count), count - Math.floor(count * TOP_QUANTILE))
  }

  /** Sets `weights`: those from counts, mixed with the learner's as far as it has seen each topic. */
  private weigh(term: number): number {
    const length = this.weighCounts(term)
    if (!this.hasFit) return length
    const { table, weights, mean } = this
    const isCentred = mean > this.scale.centredAbove
    for (let i = 0; i < length; i++) {
      const entry = table.starts[term] + i
      const unseen = this.unseenWeight(table.topics[entry])
      const fitted = table.values[FIELDS * entry + FITTED] / FITTED_UNITS
      const centre = isCentred || table.shapes[2 * entry] > 0 ? mean : 0
      weights[i] += unseen * (weights[i] - centre) + (FITTED_WEIGHT - unseen) * fitted
    }
    return length
  }

  /** The learner's weights are centred on zero. For documents that it has not seen, centred counts stand in. */
  private unseenWeight(topic: number): number {
    return FITTED_WEIGHT * (1 - this.fittedShares[topic])
  }

  /** Starts `row` with the topics that do not have the term, and returns how many. */
  private centre(term: number, toTiers: number): number {
    const { table, row } = this
    const mean = toTiers * this.mean
    if (slotOf(FITTED_WEIGHT * (1 - this.leastFitted) * mean) === NO_SLOT) return 0
    let size = 0
    let entry = table.starts[term]
    const end = entry + table.lengths[term]
    for (let topic = 0; topic < table.totals.length; topic++) {
      if (entry < end && table.topics[entry] === topic) entry++
      else {
        const slot = slotOf(-this.unseenWeight(topic) * mean)
        if (slot !== NO_SLOT) row[size++] = (topic << TOPIC_SHIFT) | slot
      }
    }
    return size
  }

  private leastCentredMean(): number {
    const { table } = this
    const means = new Float64Array(table.termLimit)
    let counted = 0
    for (let term = 0; term < table.termLimit; term++) {
      const length = this.weighCounts(term)
      if (length > 0) means[term] = this.mean
      for (let i = 0; i < length; i++) counted += +(table.shapes[2 * (table.starts[term] + i)] > 0)
    }
    const centred = Math.ceil(Math.max(MIN_CENTRED_ENTRIES, counted) / table.totals.length)
    return centred < means.length ? nthHighest(means, centred + 1) : 0
  }
}

/** Counting from 1. It overwrites the values, and only sorts those that a sample leaves in. */
function nthHighest(values: Float32Array | Float64Array, n: number): number {
  const bar = values.length > 16 * n ? values.slice(0, 16 * n).sort()[15 * n] : 0
  let kept = 0
  for (let i = 0; i < values.length; i++) if (values[i] >= bar) values[kept++] = values[i]
  return values.subarray(0, kept).sort()[kept - n]
}
