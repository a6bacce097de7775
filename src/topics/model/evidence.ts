/** Sums of the same numbers in another order differ by rounding. */
export const TIE_MARGIN = 1e-9

/** What one word of the weakest tier gives. */
const LEAST_SUM = 1 / 64

/** What a text's terms say, added up. */
export class Evidence {
  /** By topic: the sum of the terms' weights. */
  readonly sums: Float64Array
  /** How many terms there are, and how many of them the store knows. */
  terms = 0
  known = 0
  /** The sum of the terms' familiarities, each multiplied as its weights were. */
  familiarity = 0
  /** The sum of the numbers that the terms' weights were multiplied by, and the sum of their squares. */
  mass = 0
  squares = 0
  /** Set by `rank`: the first topic with the highest sum, that sum, and the next highest. A lone topic's next is 0. */
  first = 0
  highest = 0
  next = 0

  constructor(topics: number) {
    this.sums = new Float64Array(topics)
  }

  /** The topic with the highest positive sum; -1 if there is none, or if it is tied. */
  get best(): number {
    return this.highest > TIE_MARGIN && this.highest - this.next > TIE_MARGIN ? this.first : -1
  }

  clear(terms: number): void {
    const { sums } = this
    for (let topic = 0; topic < sums.length; topic++) sums[topic] = 0
    this.terms = terms
    this.known = this.familiarity = this.mass = this.squares = 0
  }

  addTerms(known: number, familiarity: number, mass: number, squares: number): void {
    this.known += known
    this.familiarity += familiarity
    this.mass += mass
    this.squares += squares
  }

  /** Gives a topic a lead, of this share of the highest sum. */
  favour(topic: number, lead: number): void {
    this.sums[topic] = (1 + lead) * Math.max(this.highest, LEAST_SUM)
    this.rank()
  }

  rank(): this {
    const { sums } = this
    let first = 0
    let highest = sums.length > 0 ? sums[0] : 0
    let next = sums.length > 1 ? -Infinity : 0
    for (let topic = 1; topic < sums.length; topic++) {
      const sum = sums[topic]
      if (sum > highest) {
        next = highest
        highest = sum
        first = topic
      } else if (sum > next) next = sum
    }
    this.first = first
    this.highest = highest
    this.next = next
    return this
  }
}
