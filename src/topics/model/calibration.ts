import type { Evidence } from './evidence.js'

/** Turns evidence into the chance that its best topic is right. `fit-calibration.ts` makes one. */
export interface Calibration {
  /** Of a logistic regression on `featuresOf`. */
  weights: number[]
  /** Of each of the three signs of a typical text, among documents like the store's own. */
  means: number[]
  deviations: number[]
  /** The strangeness at which a text can no longer score 0.9. */
  tooStrange: number
}

/** What calibration needs of a text's evidence. */
export class Signs {
  /** The log-odds of the best topic under a softmax of the sums, compressed. */
  odds = 0.5
  /** The best topic's lead over the next, as a share of its sum. */
  lead = 0.5
  terms = 0
  /** The three signs of a typical text: the log of its mean weight, and its shares of known and of common terms. */
  strength = 0.5
  known = 0.5
  common = 0.5

  /** `rivals` is the sum of `rivalsOf`. */
  read(evidence: Evidence, rivals: number): this {
    const { highest, next, terms } = evidence
    this.odds = Math.asinh(sharpnessOf(evidence) * (highest - next) - Math.log(rivals))
    this.lead = Math.min(1, 1 - next / highest)
    this.terms = terms
    this.strength = Math.log(highest / evidence.mass) + 2
    this.known = evidence.known / terms
    this.common = evidence.common / terms
    return this
  }
}

export const FEATURES = 12

/** A text of this many terms is judged half as a short one and half as a long one. */
const MIDDLING_TERMS = 10

/** With fewer terms than this, a text's strangeness says less and less. */
const TELLING_TERMS = 12

/** How much of the score a strange text loses at first. Far stranger ones lose all. */
const DOUBT = 0.11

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

export function featuresOf({ odds, lead, terms, strength, known }: Signs, out: Float64Array): Float64Array {
  const short = 1 / (1 + (terms * terms) / (MIDDLING_TERMS * MIDDLING_TERMS))
  out[0] = 1
  out[1] = odds
  out[2] = lead
  out[3] = strength
  out[4] = 1 - known
  for (let i = 0; i < 5; i++) {
    out[5 + i] = short * out[i]
    out[i] *= 1 - short
  }
  out[10] = 1 / Math.sqrt(terms)
  out[11] = lead * out[10]
  return out
}

export function chanceOf(weights: number[], features: Float64Array): number {
  let sum = 0
  for (let i = 0; i < FEATURES; i++) sum += weights[i] * features[i]
  return 1 / (1 + Math.exp(-sum))
}

/** The share of known terms bunches near 1, and this spreads it. */
export function spreadKnown(known: number): number {
  return -Math.sqrt(1.02 - known)
}

/** In standard deviations. Text on another subject has unknown and weak words; in another style, few common ones. */
export function strangenessOf({ means, deviations }: Pick<Calibration, 'means' | 'deviations'>, signs: Signs): number {
  const weak = (means[0] - signs.strength) / deviations[0]
  const unknown = (means[1] - spreadKnown(signs.known)) / deviations[1]
  const uncommon = (means[2] - signs.common) / deviations[2]
  return (unknown + Math.max(weak, uncommon)) / 1.5
}

/** The most that a text can score, when it is this much stranger than `tooStrange`. The rest is "none of these". */
export function ceilingOf(excess: number, terms: number): number {
  if (excess < -1) return 1
  const share = terms / TELLING_TERMS
  const near = 1 - DOUBT / (1 + Math.exp(-12 * excess - 2.4))
  const far = excess > 1 ? Math.exp(-0.03 * (excess - 1) * (excess - 1)) : 1
  return 1 - Math.min(1, share * share * share * share) * (1 - near * far)
}
