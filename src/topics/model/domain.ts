// Whether a text is on any of the store's topics.
//
// A text's fit stands for the mean log-likelihood of its words under the best topic. Among the store's own texts of one
// length, fits are taken to be normal, and those of foreign texts to lie `SEPARATION` deviations lower. By Bayes' rule,
// the log-odds of "one of these topics" are then a straight line in the fit. No foreign text is needed to find it.
import type { Signs } from './signs.js'

export interface Domain {
  /** The range of the store's own texts, in terms, without the extremes. */
  shortest: number
  longest: number
  /** Within that range, their mean fit is `mean + slope * ln(terms)`. */
  mean: number
  slope: number
  /** The standard deviation of the fit of a very long text. */
  deviation: number
  /** The log-odds that a text with the mean fit is on one of the topics. */
  odds: number
}

/** A text of the store's own that the model had not seen, and the chance that its best topic is right. */
export interface OwnText {
  signs: Signs
  chance: number
}

/** About that of text on a neighbouring subject. Text of another kind lies further off, and is told more surely. */
const SEPARATION = 1.75

/** Familiarity tells another style, and strength another subject. At this ratio they tell both best. */
const STRENGTH_WEIGHT = 0.35

/** With this many terms, a text's fit varies as much by the luck of its words as by what it says. */
const NOISY_TERMS = 25

/** Under this many terms, a text that is shorter than the store's own may be a query, whose fit says little. */
const QUERY_TERMS = 12

/** The prior is set so that the store's own texts lose this much score on average. It adds to the calibration error. */
const OWN_LOSS = 0.03

/** Among documents that are all alike, a small difference must not be strange, nor the typical text in doubt. */
const MIN_DEVIATION = 0.1
const ODDS = { least: 4, most: 20 }

/** Flattens the slope where the lengths hardly differ. */
const SLOPE_DAMPING = 0.02

/** The chance that the text is on one of the topics. */
export function belongingOf(domain: Domain, signs: Signs): number {
  const shortness = Math.min(QUERY_TERMS, domain.shortest) / signs.terms
  const isDocument = 1 / (1 + shortness * shortness * shortness * shortness)
  return 1 - isDocument / (1 + Math.exp(domain.odds + SEPARATION * deviationsOf(domain, signs)))
}

export function fitDomain(texts: OwnText[]): Domain {
  const meanOf = (value: (signs: Signs, chance: number) => number): number =>
    texts.reduce((sum, { signs, chance }) => sum + value(signs, chance), 0) / texts.length
  const lengths = Int32Array.from(texts, ({ signs }) => signs.terms).sort()
  const [shortest, longest] = [0.1, 0.99].map((share) => lengths[Math.floor(share * lengths.length)])
  const domain = { shortest, longest, mean: 0, slope: 0, deviation: 1, odds: 0 }

  const middle = meanOf((signs) => logLengthOf(domain, signs))
  const offset = (signs: Signs): number => logLengthOf(domain, signs) - middle
  domain.slope =
    meanOf((signs) => offset(signs) * fitOf(signs)) / (meanOf((signs) => offset(signs) ** 2) + SLOPE_DAMPING)
  domain.mean = meanOf(fitOf) - domain.slope * middle
  domain.deviation = Math.max(MIN_DEVIATION, Math.sqrt(meanOf((signs) => deviationsOf(domain, signs) ** 2)))

  for (let { least, most } = ODDS; most - least > 0.01;) {
    domain.odds = (least + most) / 2
    if (meanOf((signs, chance) => chance * (1 - belongingOf(domain, signs))) > OWN_LOSS) least = domain.odds
    else most = domain.odds
  }
  return domain
}

function fitOf({ familiarity, strength }: Signs): number {
  return familiarity + STRENGTH_WEIGHT * strength
}

/** How far the text's fit is above that of the store's own texts of its length. */
function deviationsOf(domain: Domain, signs: Signs): number {
  const excess = fitOf(signs) - domain.mean - domain.slope * logLengthOf(domain, signs)
  return excess / (domain.deviation * Math.sqrt(1 + NOISY_TERMS / Math.min(domain.longest, signs.terms)))
}

function logLengthOf({ shortest, longest }: Domain, { terms }: Signs): number {
  return Math.log(Math.min(longest, Math.max(shortest, terms)))
}
