import { type Bag, damped } from '../text/bag.js'
import { termsIn, strongest, type TermVector, total, VectorSum } from './vectors.js'

/** Counts are whole multiples of this fraction of a document, so their sums do not depend on the order of learning. */
const COUNT_UNITS = 1 << 14

/** Fitted weights are stored as whole multiples of this fraction of a weight from counts. */
export const FITTED_UNITS = 1 << 18

/** At 1 every topic would weigh the same in total, and at 0 the largest would win most texts. */
const SIZE_EXPONENT = 0.4

/** The learner's weights count this many times as much as those from counts. The mix beats either alone. */
const FITTED_WEIGHT = 2

/** Centring adds about this many weights, or as many as the counts give if that is more. */
const MIN_CENTRED_ENTRIES = 1 << 20

/** What the weights of one topic are made from. */
export interface TopicEvidence {
  counts: TermVector
  /** The learner's weights, in `FITTED_UNITS`, and the share of the topic's documents that it saw. */
  fitted: TermVector
  fittedShare: number
}

/** Calls `add` with what a document adds to the count of each of its terms. Long and short documents weigh the same. */
export function countsOf(bag: Bag, add: (term: number, count: number) => void): void {
  const { terms, counts, size } = bag
  const scale = COUNT_UNITS / bag.norm()
  for (let i = 0; i < size; i++) add(terms[i], Math.ceil(scale * damped(counts[i])))
}

/** By term: 1 for a term of one topic, falling to 0 for one that all topics use equally. */
export function specificity(topics: TermVector[], vocabularySize: number): Float64Array {
  const result = new Float64Array(vocabularySize)
  if (topics.length < 2) return result.fill(1)
  const rates = new Float64Array(vocabularySize)
  for (const topic of topics) {
    const { terms, values } = topic
    const scale = 1 / total(topic)
    for (let i = 0; i < terms.length; i++) {
      const rate = scale * values[i]
      rates[terms[i]] += rate
      result[terms[i]] += rate * Math.log(rate)
    }
  }
  const maxEntropy = Math.log(topics.length)
  for (let term = 0; term < vocabularySize; term++) {
    const share = rates[term] === 0 ? 0 : 1 - (Math.log(rates[term]) - result[term] / rates[term]) / maxEntropy
    // Rounding must not turn a word that tells nothing into evidence.
    result[term] = share < 1e-9 ? 0 : share
  }
  return result
}

/** Each topic's weights from counts alone: high for words that it uses often and that others seldom do. */
export function countedWeights(topics: TermVector[], vocabularySize: number): TermVector[] {
  const specific = specificity(topics, vocabularySize)
  return topics.map((topic) => {
    const { terms, values } = topic
    const scale = (total(topic) / COUNT_UNITS) ** -SIZE_EXPONENT
    const weights = new Float64Array(terms.length)
    for (let i = 0; i < terms.length; i++) {
      const share = specific[terms[i]]
      weights[i] = scale * share * Math.sqrt((share * values[i]) / COUNT_UNITS)
    }
    return { terms, values: weights }
  })
}

/** Each topic's weights: those from counts, corrected by the learner's as far as it has seen the topic. */
export function blendedWeights(topics: TopicEvidence[], vocabularySize: number): TermVector[] {
  const counted = countedWeights(
    topics.map(({ counts }) => counts),
    vocabularySize,
  )
  if (topics.every(({ fitted }) => fitted.terms.length === 0)) return counted
  const sum = new VectorSum(vocabularySize)
  for (const weights of counted) sum.addVector(weights, 1 / topics.length)
  const mean = sum.take()
  const meanOf = new VectorSum(vocabularySize).addVector(mean)
  // Every word of the store for every topic would be quadratic. Those left out are mostly too weak for any tier.
  const commonest = strongest(mean, Math.ceil(Math.max(MIN_CENTRED_ENTRIES, termsIn(counted)) / topics.length))
  const isCommon = new Uint8Array(vocabularySize)
  for (const term of commonest.terms) isCommon[term] = 1
  return topics.map(({ fitted, fittedShare }, topic) => {
    // The learner's weights are centred on zero. For documents that it has not seen, centred counts stand in.
    const unseen = FITTED_WEIGHT * (1 - fittedShare)
    sum.addVector(counted[topic], 1 + unseen).addVector(fitted, (FITTED_WEIGHT * fittedShare) / FITTED_UNITS)
    if (unseen === 0) return sum.take()
    for (const term of counted[topic].terms) if (!isCommon[term]) sum.add(term, -unseen * meanOf.at(term))
    return sum.addVector(commonest, -unseen).take()
  })
}
