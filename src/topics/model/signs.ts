import type { Evidence } from './evidence.js'

/** What calibration needs of a text's evidence. */
export class Signs {
  /** The log-odds of the best topic under a softmax of the sums, compressed. */
  odds = 0.5
  /** The best topic's lead over the next, as a share of its sum. */
  lead = 0.5
  terms = 0
  /** The logarithm of its terms' mean weight for the best topic. */
  strength = 0.5
  /** The share of its terms that the store knows. */
  known = 0.5
  /** How much more familiar its terms are than those of the best topic's documents. */
  familiarity = 0.5

  /** `rivals` is the sum of `rivalsOf`, and `familiarities` are the scale's. */
  read(evidence: Evidence, rivals: number, familiarities: number[]): this {
    const { highest, next, terms, mass, first } = evidence
    this.odds = Math.asinh(sharpnessOf(evidence) * (highest - next) - Math.log(rivals))
    this.lead = Math.min(1, 1 - next / highest)
    this.terms = terms
    this.strength = Math.log(highest / mass) + 2
    this.known = evidence.known / terms
    this.familiarity = evidence.familiarity / mass - familiarities[first]
    return this
  }
}

/** With this, the softmax alone is near the chance of being right on long texts. */
const SHARPNESS = 6

export function sharpnessOf({ squares }: Evidence): number {
  return SHARPNESS / Math.sqrt(Math.sqrt(squares))
}

/** Sets each rival's softmax weight, the strongest's being 1, and returns their sum. A lone topic has an empty rival. */
export function rivalsOf(evidence: Evidence, out: Float64Array): number {
  const { sums, first, next } = evidence
  const sharpness = sharpnessOf(evidence)
  let total = sums.length === 1 ? 1 : 0
  for (let topic = 0; topic < sums.length; topic++) {
    total += out[topic] = topic === first ? 0 : sums[topic] === next ? 1 : Math.exp(sharpness * (sums[topic] - next))
  }
  return total
}
