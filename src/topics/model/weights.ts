import { withRoom } from '../../codec/column.js'
import { type Bag, damped } from '../text/bag.js'
import { Evidence } from './evidence.js'
import { inSlices } from './slices.js'
import { FIELDS, FITTED, type TermTable } from './term-table.js'
import {
  BAND_SHIFT,
  familiarityOf,
  marksOf,
  MEMBER,
  NO_SLOT,
  SLOT_MASK,
  SLOT_WEIGHTS,
  slotOf,
  TOPIC_SHIFT,
} from './tiers.js'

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

/** A term with this share of all counts is in band 1. Each of the next two bands starts four times as high. */
const COMMON_SHARE = 1e-4

/** What weighing one term needs to know of all the others. It changes slowly, so it is found only with the filters. */
export interface Scale {
  /** The weight of the top tier. */
  top: number
  /** Terms whose mean weight is above this are centred in every topic. All of them would be quadratic. */
  centredAbove: number
  /** By topic: the mean familiarity of its documents' terms. */
  familiarities: number[]
}

const NO_ROW = new Int32Array()

let amounts: Int32Array = new Int32Array(64)

/**
 * What a document adds to the count of each of its terms, until the next call overwrites it. Long and short documents
 * weigh the same.
 */
export function countsOf(bag: Bag, documents = 1): Int32Array {
  const { counts, size } = bag
  const scale = (documents * COUNT_UNITS) / bag.norm()
  const out = (amounts = withRoom(amounts, size))
  for (let i = 0; i < size; i++) out[i] = Math.ceil(scale * damped(counts[i]))
  return out
}

/** Weighs a table's terms, one at a time. */
export class Weigher {
  scale: Scale = { top: 1, centredAbove: 0, familiarities: [] }
  /** Of the last term weighed: a weight for each entry of its row in the table, and the row in tiers. */
  weights = new Float64Array(64)
  private row: Int32Array = new Int32Array(64)
  private slotless: Int32Array = new Int32Array(64)
  private mean = 0
  /** By topic. */
  private readonly totals: number[] = []
  private readonly rateScales: number[] = []
  private readonly logRateScales: number[] = []
  private readonly sizeScales: number[] = []
  /** The learner's weights are centred on zero. For documents that it has not seen, centred counts stand in. */
  private readonly unseenWeights: number[] = []
  private hasFit = false
  private evidence = new Evidence(0)
  /** The sum of `totals`, and the most of `unseenWeights` or more. */
  private total = 0
  private mostUnseen = 0

  constructor(readonly table: TermTable) {
    for (let topic = 0; topic < table.totals.length; topic++) this.update(topic)
  }

  /** Call it when a topic's total has changed. */
  update(topic: number): void {
    const total = this.table.totals[topic] || 1
    this.total += total - (this.totals[topic] ?? 0)
    this.totals[topic] = total
    this.rateScales[topic] = 1 / total
    this.logRateScales[topic] = -Math.log(total)
    this.sizeScales[topic] = (total / COUNT_UNITS) ** -SIZE_EXPONENT / Math.sqrt(COUNT_UNITS)
    this.unseenWeights[topic] ??= FITTED_WEIGHT
  }

  /** `share` of the topic's documents were seen by the learner. */
  setFitted(topic: number, share: number): void {
    this.unseenWeights[topic] = FITTED_WEIGHT * (1 - share)
    this.hasFit ||= share > 0
    this.mostUnseen = Math.max(this.mostUnseen, this.unseenWeights[topic])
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

  /** The term's row in tiers, until the next call overwrites it. */
  rowOf(term: number): Int32Array {
    const length = this.weigh(term)
    if (length === 0) return NO_ROW
    const { table, weights } = this
    const { topics, shapes } = table
    const start = table.starts[term]
    const toTiers = 1 / this.scale.top
    const row = (this.row = withRoom(this.row, table.totals.length))
    const member = this.membershipOf(term)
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
    return row.subarray(0, size)
  }

  /** What a scorer would find in filters that were built now, but for their false positives. */
  weighBag({ terms, counts, size }: Bag, source: Pick<Weigher, 'rowOf'> = this): Evidence {
    const topics = this.table.totals.length
    if (this.evidence.sums.length !== topics) this.evidence = new Evidence(topics)
    const { evidence } = this
    const { sums } = evidence
    evidence.clear(size)
    for (let i = 0; i < size; i++) {
      const times = damped(counts[i])
      const row = source.rowOf(terms[i])
      let flags = 0
      for (let at = 0; at < row.length; at++) {
        flags |= row[at]
        if ((row[at] & SLOT_MASK) === NO_SLOT) break
        sums[row[at] >> TOPIC_SHIFT] += times * SLOT_WEIGHTS[row[at] & SLOT_MASK]
      }
      const marks = marksOf(flags)
      evidence.addTerms(marks & 1, times * familiarityOf(marks), times, times * times)
    }
    return evidence.rank()
  }

  /** Finds a new scale, in time proportional to the table. Filters may still be using the old one. */
  async rescale(): Promise<void> {
    const { table } = this
    const centredAbove = this.hasFit ? await this.leastCentredMean() : 0
    const scale = (this.scale = { top: 1, centredAbove, familiarities: [] as number[] })
    const positive = new Float32Array(table.entries)
    const familiarities = new Float64Array(table.totals.length)
    let count = 0
    await inSlices(table.termLimit, (from, to) => {
      for (let term = from; term < to; term++) {
        const length = this.weigh(term)
        for (let i = 0; i < length; i++) if (this.weights[i] > 0) positive[count++] = this.weights[i]
        this.addFamiliarity(term, familiarities)
      }
    })
    if (count > 0) scale.top = nthHighest(positive.subarray(0, count), count - Math.floor(count * TOP_QUANTILE))
    scale.familiarities = this.totals.map((total, topic) => familiarities[topic] / total)
  }

  /** Brings one topic's place in the scale up to date. */
  measureFamiliarity(topic: number): void {
    const { table } = this
    let sum = 0
    for (const term of table.termsOf[topic])
      sum += this.familiarityOf(term) * table.countAt(table.entryFor(term, topic))
    this.scale.familiarities[topic] = sum / this.totals[topic]
  }

  /** To each topic's sum, as many times as the topic has the term. */
  private addFamiliarity(term: number, sums: Float64Array): void {
    const { table } = this
    const familiarity = this.familiarityOf(term)
    const start = table.starts[term]
    for (let entry = start; entry < start + table.lengths[term]; entry++) {
      sums[table.topics[entry]] += familiarity * table.countAt(entry)
    }
  }

  private familiarityOf(term: number): number {
    return familiarityOf(marksOf(this.membershipOf(term)))
  }

  /** The bits of an entry whose topic has the term. */
  private membershipOf(term: number): number {
    const times = this.table.countOf(term) / (COMMON_SHARE * this.total)
    return ((+(times > 1) + +(times > 4) + +(times > 16)) << BAND_SHIFT) | MEMBER
  }

  /** Sets `weights`: those from counts, mixed with the learner's as far as it has seen each topic. */
  private weigh(term: number): number {
    const length = this.weighCounts(term)
    if (!this.hasFit) return length
    const { table, weights, mean, unseenWeights } = this
    const { topics, values, shapes } = table
    const isCentred = mean > this.scale.centredAbove
    for (let i = 0, entry = table.starts[term]; i < length; i++, entry++) {
      const unseen = unseenWeights[topics[entry]]
      const fitted = values[FIELDS * entry + FITTED] / FITTED_UNITS
      const centre = isCentred || shapes[2 * entry] > 0 ? mean : 0
      weights[i] += unseen * (weights[i] - centre) + (FITTED_WEIGHT - unseen) * fitted
    }
    return length
  }

  /** Starts `row` with the topics that do not have the term, and returns how many. */
  private centre(term: number, toTiers: number): number {
    const { table, row } = this
    const mean = toTiers * this.mean
    if (slotOf(this.mostUnseen * mean) === NO_SLOT) return 0
    let size = 0
    let entry = table.starts[term]
    const end = entry + table.lengths[term]
    for (let topic = 0; topic < table.totals.length; topic++) {
      if (entry < end && table.topics[entry] === topic) entry++
      else {
        const slot = slotOf(-this.unseenWeights[topic] * mean)
        if (slot !== NO_SLOT) row[size++] = (topic << TOPIC_SHIFT) | slot
      }
    }
    return size
  }

  private async leastCentredMean(): Promise<number> {
    const { table } = this
    const means = new Float64Array(table.termLimit)
    let counted = 0
    await inSlices(table.termLimit, (from, to) => {
      for (let term = from; term < to; term++) {
        const length = this.weighCounts(term)
        if (length > 0) means[term] = this.mean
        for (let i = 0; i < length; i++) counted += +(table.shapes[2 * (table.starts[term] + i)] > 0)
      }
    })
    const centred = Math.ceil(Math.max(MIN_CENTRED_ENTRIES, counted) / table.totals.length)
    return centred < means.length ? nthHighest(means, centred + 1) : 0
  }
}

/** Counting from 1. It overwrites the values, and only sorts those that a sample leaves in. */
function nthHighest(values: Float32Array | Float64Array, n: number): number {
  const stride = Math.floor(values.length / (16 * n))
  const bar = stride > 1 ? Float64Array.from({ length: 16 * n }, (_, i) => values[i * stride]).sort()[15 * n] : 0
  let kept = 0
  for (let i = 0; i < values.length; i++) if (values[i] >= bar) values[kept++] = values[i]
  return values.subarray(0, kept).sort()[kept - n]
}
