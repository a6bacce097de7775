import { type Calibration, chanceOf, FEATURES, featuresOf } from './calibration.js'
import { belongingOf } from './domain.js'
import { type Evidence, TIE_MARGIN } from './evidence.js'
import type { Filters } from './saved-filters.js'
import type { Rule } from './scorer.js'
import { rivalsOf, sharpnessOf, Signs } from './signs.js'

/** Turns evidence into scores. */
export class Judge {
  /** By topic, for the last evidence, if all were asked for. */
  readonly scores: Float64Array
  private readonly signs = new Signs()
  private readonly features = new Float64Array(FEATURES)

  constructor(private readonly filters: Filters) {
    this.scores = new Float64Array(filters.topics.length)
  }

  /** Returns the answer's score. If that is calibrated, it is at least `floor`. */
  judge(evidence: Evidence, rule: Rule, wantsAll: boolean, floor: number): number {
    const { scores } = this
    const { calibration } = this.filters
    const { sums, highest, mass } = evidence
    if (highest <= TIE_MARGIN) {
      scores.fill(0)
      return 0
    }
    if (rule === 'paper') {
      for (let topic = 0; topic < sums.length; topic++) scores[topic] = sums[topic] / mass
      return highest / mass
    }
    if (calibration && evidence.best >= 0) return this.calibrated(evidence, calibration, wantsAll, floor)
    const share = this.softmax(evidence)
    // A tie names no topic, so it has no chance of being right.
    return calibration ? 0 : share
  }

  /** The best topic's chance comes from the calibration. Its rivals share the rest as a softmax would have them. */
  private calibrated(evidence: Evidence, calibration: Calibration, wantsAll: boolean, floor: number): number {
    const { scores } = this
    const rivals = rivalsOf(evidence, scores)
    const signs = this.signs.read(evidence, rivals, this.filters.scale!.familiarities)
    const chance = Math.max(floor, chanceOf(calibration.weights, featuresOf(signs, this.features)))
    const score = Math.max(floor, calibration.domain ? chance * belongingOf(calibration.domain, signs) : chance)
    if (!wantsAll) return score
    // No rival may pass the best topic.
    const rest = score * Math.min((1 - chance) / (rivals * chance), 1 - signs.lead / 2)
    for (let topic = 0; topic < scores.length; topic++) scores[topic] *= rest
    return (scores[evidence.first] = score)
  }

  /** A lone topic competes with an empty one. */
  private softmax(evidence: Evidence): number {
    const { scores } = this
    const { sums, highest } = evidence
    const scale = sharpnessOf(evidence)
    let total = sums.length === 1 ? Math.exp(-scale * highest) : 0
    for (let topic = 0; topic < sums.length; topic++) total += scores[topic] = Math.exp(scale * (sums[topic] - highest))
    for (let topic = 0; topic < sums.length; topic++) scores[topic] /= total
    return 1 / total
  }
}
