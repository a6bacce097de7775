import { type Calibration, chanceOf, FEATURES, featuresOf } from './calibration.js'
import { fitDomain } from './domain.js'
import { inSlices } from './slices.js'
import type { Outcome, Trial } from './trials.js'

/** Where the fit starts and what it is drawn towards: the softmax, a little less sure. */
const PRIOR = [-0.4, 1.2, 0, 0, 0, -0.4, 1.2, 0, 0, 0, 0, 0, 0, 0]
const PRIOR_STRENGTH = 0.5

/** Fewer trials than this would fit only their own noise. */
const MIN_TRIALS = 30

const MAX_STEPS = 20

export async function fitCalibration(trials: Trial[]): Promise<Calibration> {
  const wholes = trials.flatMap(({ whole }) => whole ?? [])
  if (wholes.length < MIN_TRIALS) return { weights: PRIOR }
  const weights = await regress([...wholes, ...trials.flatMap(({ openings }) => openings)])
  const features = new Float64Array(FEATURES)
  const texts = wholes.map(({ signs }) => ({ signs, chance: chanceOf(weights, featuresOf(signs, features)) }))
  return { weights, domain: fitDomain(texts) }
}

/** Logistic regression, by Newton's method. */
async function regress(outcomes: Outcome[]): Promise<number[]> {
  const weights = [...PRIOR]
  for (let step = 0; step < MAX_STEPS; step++) {
    // Each equation is a row of the Hessian, and then the gradient.
    const equations = weights.map((weight, i) => {
      const equation = new Float64Array(FEATURES + 1)
      equation[i] = PRIOR_STRENGTH
      equation[FEATURES] = PRIOR_STRENGTH * (PRIOR[i] - weight)
      return equation
    })
    await inSlices(outcomes.length, (from, to) => addOutcomes(equations, weights, outcomes.slice(from, to)))
    for (let i = 0; i < FEATURES; i++) for (let j = 0; j < i; j++) equations[j][i] = equations[i][j]
    const changes = solve(equations)
    changes.forEach((change, i) => (weights[i] += change))
    if (changes.every((change) => Math.abs(change) < 0.02)) break
  }
  return weights
}

/** The Hessian is symmetric, so only its lower half is added to. */
function addOutcomes(equations: Float64Array[], weights: number[], outcomes: Outcome[]): void {
  const features = new Float64Array(FEATURES)
  for (const { signs, isRight } of outcomes) {
    const chance = chanceOf(weights, featuresOf(signs, features))
    const error = +isRight - chance
    // The floor keeps a step from overshooting where the chances are near 0 or 1.
    const curvature = Math.max(chance * (1 - chance), Math.abs(error) / 8)
    for (let i = 0; i < FEATURES; i++) {
      const equation = equations[i]
      const scaled = curvature * features[i]
      equation[FEATURES] += error * features[i]
      for (let j = 0; j <= i; j++) equation[j] += scaled * features[j]
    }
  }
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
