// A weight is rounded to a tier, and kept as a slot: 2t for tier t of the positive weights, 2t + 1 for the negative.

/** Each tier's weight is half the last one's. */
const TIERS = 7

/** The slot of a weight too small to keep, and the number of the others. */
export const NO_SLOT = 2 * TIERS

export const SLOT_WEIGHTS = Float64Array.from({ length: NO_SLOT + 1 }, (_, slot) =>
  slot === NO_SLOT ? 0 : (slot & 1 ? -1 : 1) / 2 ** (slot >> 1),
)

// A term's row has an entry for each topic that it bears on: `topic << TOPIC_SHIFT | band << BAND_SHIFT | MEMBER | slot`.
// Those with no slot come last, so that scoring can stop at the first: a common word's row is mostly such.
export const SLOT_MASK = 15
/** Set if the topic's documents have the term. */
export const MEMBER = 16
/** With `MEMBER`, two bits say how common the term is in the store as a whole. */
export const BAND_SHIFT = 5
export const TOPIC_SHIFT = 7

/** A term's marks are its `MEMBER` bit and its band. */
export const MARK_BITS = 3

/** The least weight that has a slot, in units of the top tier's. */
const LEAST_WEIGHT = Math.SQRT2 / (1 << TIERS)

/** For a weight in units of the top tier's. It rounds the logarithm. */
export function slotOf(weight: number): number {
  const size = Math.abs(weight)
  return size <= LEAST_WEIGHT ? NO_SLOT : 2 * (31 - Math.clz32((Math.SQRT2 / size) | 1)) + +(weight < 0)
}

/** From a row's entries up to the first with no slot, ORed together. */
export function marksOf(entries: number): number {
  return (entries >> (BAND_SHIFT - 1)) & ((1 << MARK_BITS) - 1)
}

/** 0 for an unknown term, and 1 to 4 by its band: a coarse logarithm of its frequency. Only the low bits are read. */
export function familiarityOf(marks: number): number {
  return (marks & 1) + ((marks >> 1) & 3)
}
