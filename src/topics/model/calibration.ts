import type { Domain } from './domain.js'
import type { Signs } from './signs.js'

/** Turns evidence into the chance that its best topic is right. `fit-calibration.ts` makes one. */
export interface Calibration {
  /** Of a logistic regression on `featuresOf`. It gives the chance for a text that is on one of the topics. */
  weights: number[]
  /** Missing until there are enough documents to tell what is usual. */
  domain?: Domain
}

export const FEATURES = 14

/** A text of this many terms is judged half as a short one and half as a long one. */
const MIDDLING_TERMS = 10

/** A whole title says more than its number of terms suggests, so lengths near this have features of their own. */
const TITLE_TERMS = 7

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
  const near = (2 * terms * TITLE_TERMS) / (terms * terms + TITLE_TERMS * TITLE_TERMS)
  out[12] = near * near * near * near
  out[13] = odds * out[12]
  return out
}

export function chanceOf(weights: number[], features: Float64Array): number {
  let sum = 0
  for (let i = 0; i < FEATURES; i++) sum += weights[i] * features[i]
  return 1 / (1 + Math.exp(-sum))
}
