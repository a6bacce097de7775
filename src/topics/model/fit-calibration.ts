import {
  type Calibration,
  ceilingOf,
  chanceOf,
  FEATURES,
  featuresOf,
  spreadKnown,
  strangenessOf,
} from './calibration.js'
import type { Outcome, Trial } from './trials.js'

/** Where the fit starts and what it is drawn towards: the softmax, a little less sure. */
const PRIOR = [-0.4, 1.2, 0, 0, 0, -0.4, 1.2, 0, 0, 0, 0, 0]
const PRIOR_STRENGTH = 0.5

/** Fewer trials than this would fit only their own noise. */
const MIN_TRIALS = 30

/** The scores of documents like the store's own give up this much, on average, to "none of these topics". */
const NONE_OF_THESE = 0.03

/** Among documents that are all alike, a small difference must not be strange. */
const MIN_DEVIATIONS = [0.25, 0.06, 0.06]

const MAX_STEPS = 20

export function fitCalibration(trials: Trial[]): Calibration {
  const wholes = trials.flatMap(({ whole }) => whole ?? [])
  if (wholes.length < MIN_TRIALS)
    return { weights: PRIOR, means: [0, 0, 0], deviations: [1, 1, 1], tooStrange: Infinity }
  const weights = regress([...wholes, ...trials.flatMap(({ openings }) => openings)])
  const columns = [
    wholes.map(({ signs }) => signs.strength),
    wholes.map(({ signs }) => spreadKnown(signs.known)),
    wholes.map(({ signs }) => signs.common),
  ]
  const means = columns.map(mean)
  const deviations = columns.map((column, i) =>
    Math.max(MIN_DEVIATIONS[i], Math.sqrt(mean(column.map((value) => (value - means[i]) ** 2)))),
  )
  return { weights, means, deviations, tooStrange: strictestAffordable(wholes, { weights, means, deviations }) }
}

/** The lowest `tooStrange` that takes no more than `NONE_OF_THESE` from the scores, and spares the typical text. */
function strictestAffordable(outcomes: Outcome[], calibration: Omit<Calibration, 'tooStrange'>): number {
  const features = new Float64Array(FEATURES)
  const texts = outcomes.map(({ signs }) => ({
    terms: signs.terms,
    chance: chanceOf(calibration.weights, featuresOf(signs, features)),
    strangeness: strangenessOf(calibration, signs),
  }))
  let [low, high] = [0.25, 8]
  while (high - low > 0.01) {
    const middle = (low + high) / 2
    const losses = texts.map((text) => Math.max(0, text.chance - ceilingOf(text.strangeness - middle, text.terms)))
    if (mean(losses) > NONE_OF_THESE) low = middle
    else high = middle
  }
  return high
}

/** Logistic regression, by Newton's method. */
function regress(outcomes: Outcome[]): number[] {
  const weights = [...PRIOR]
  const features = new Float64Array(FEATURES)
  for (let step = 0; step < MAX_STEPS; step++) {
    // Each equation is a row of the Hessian, and then the gradient.
    const equations = weights.map((weight, i) => {
      const equation = new Float64Array(FEATURES + 1)
      equation[i] = PRIOR_STRENGTH
      equation[FEATURES] = PRIOR_STRENGTH * (PRIOR[i] - weight)
      return equation
    })
    for (const { signs, isRight } of outcomes) {
      const chance = chanceOf(weights, featuresOf(signs, features))
      // The floor keeps a step from overshooting where the chances are near 0 or 1.
      const curvature = Math.max(chance * (1 - chance), Math.abs(+isRight - chance) / 8)
      for (let i = 0; i < FEATURES; i++) {
        const equation = equations[i]
        equation[FEATURES] += (+isRight - chance) * features[i]
        for (let j = 0; j < FEATURES; j++) equation[j] += curvature * features[i] * features[j]
      }
    }
    const changes = solve(equations)
    changes.forEach((change, i) => (weights[i] += change))
    if (changes.every((change) => Math.abs(change) < 0.02)) break
  }
  return weights
}

/** Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting. */
function solve(equations: Float64Array[]): number[] {
  equations.forEach((pivot, i) => {
    for (const other of equations) {
      const factor = other === pivot ? 0 : other[i] / pivot[i]
      for (let j = 0; j < other.length; j++) other[j] -= factor * pivot[j]
    }
  })
  return equations.map((equation, i) => equation[equations.length] / equation[i])
}

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value) / values.length
}
