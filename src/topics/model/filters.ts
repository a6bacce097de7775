import { FilterBank, MAX_GROUP_WIDTH } from '../../bloom/filter-bank.js'
import { termsIn, type TermVector } from './vectors.js'

/** Each tier's weight is half the last one's. */
const TIERS = 7

/** A false positive costs as much as its tier weighs, and the heavy tiers are small, so they get the most bits a key. */
const TOP_TIER_BITS = 27
const BITS_LESS_A_TIER = 2

/** Weights above this quantile share the top tier, so that a few outliers cannot push the rest off the scale. */
const TOP_QUANTILE = 0.9995

/** Every rule asks this filter first, so its error rate bounds how often a word never seen counts as evidence. */
const VOCABULARY_BITS = 18

/** A common word is in every topic; more lanes than this to a block would fill the blocks of such words. */
const MEMBER_GROUP_WIDTH = 2

/** The paper's rule ties on a single false positive, so its filters get more bits a key while they are small. */
const MEMBER_BITS = { least: 10, most: 32, budget: 1 << 20 }

/** The words that have one weight, a lane for each topic. */
export interface Tier {
  weight: number
  bank: FilterBank
}

/** All that classifying needs. Topic `n` is lane `n` of each bank. */
export interface Filters {
  topics: string[]
  /** The words of any topic, in lane 0. */
  vocabulary: FilterBank
  /** The words of each topic, whatever their weight. */
  members: FilterBank
  /** Strongest first. */
  tiers: Tier[]
}

/** Builds each filter at the size that its words need. `hashes` are the vocabulary's. */
export function buildFilters(
  topics: string[],
  counts: TermVector[],
  weights: TermVector[],
  hashes: Int32Array,
): Filters {
  const known = new Uint8Array(hashes.length / 2)
  const memberBits = Math.max(MEMBER_BITS.least, Math.min(MEMBER_BITS.most, MEMBER_BITS.budget / termsIn(counts)))
  const members = bankFor(termsIn(counts), memberBits, Math.min(topics.length, MEMBER_GROUP_WIDTH))
  let distinct = 0
  counts.forEach(({ terms }, lane) => {
    for (let i = 0; i < terms.length; i++) {
      members.add(hashes[2 * terms[i]], hashes[2 * terms[i] + 1], lane)
      distinct += 1 - known[terms[i]]
      known[terms[i]] = 1
    }
  })
  const vocabulary = bankFor(distinct, VOCABULARY_BITS, 1)
  for (let term = 0; term < known.length; term++) {
    if (known[term] === 1) vocabulary.add(hashes[2 * term], hashes[2 * term + 1], 0)
  }
  return { topics, vocabulary, members, tiers: buildTiers(weights, hashes) }
}

export function filterBytes({ vocabulary, members, tiers }: Filters): number {
  return tiers.reduce((bytes, { bank }) => bytes + bank.bits.length, vocabulary.bits.length + members.bits.length)
}

/** Slot `2t` is tier `t` of the positive weights, and slot `2t + 1` that of the negative ones. */
function buildTiers(weights: TermVector[], hashes: Int32Array): Tier[] {
  const top = topWeight(weights)
  const sizes = new Int32Array(2 * TIERS + 1)
  const slots = weights.map(({ values }) => {
    const result = new Uint8Array(values.length)
    for (let i = 0; i < values.length; i++) sizes[(result[i] = slotOf(values[i], top))]++
    return result
  })
  const groupWidth = Math.ceil(weights.length / Math.ceil(weights.length / MAX_GROUP_WIDTH))
  const tiers = Array.from({ length: 2 * TIERS }, (_, slot) => ({
    weight: (slot & 1 ? -1 : 1) / 2 ** (slot >> 1),
    bank: bankFor(sizes[slot], TOP_TIER_BITS - BITS_LESS_A_TIER * (slot >> 1), groupWidth),
  }))
  weights.forEach(({ terms }, lane) => {
    for (let i = 0; i < terms.length; i++) {
      const slot = slots[lane][i]
      if (slot < 2 * TIERS) tiers[slot].bank.add(hashes[2 * terms[i]], hashes[2 * terms[i] + 1], lane)
    }
  })
  return tiers.filter((_, slot) => sizes[slot] > 0)
}

/** `2 * TIERS` for a weight too small to keep. */
function slotOf(weight: number, top: number): number {
  const tier = Math.max(0, Math.round(Math.log2(top / Math.abs(weight))))
  return tier < TIERS ? 2 * tier + +(weight < 0) : 2 * TIERS
}

function topWeight(weights: TermVector[]): number {
  const positive = new Float32Array(termsIn(weights))
  let count = 0
  for (const { values } of weights) {
    for (let i = 0; i < values.length; i++) if (values[i] > 0) positive[count++] = values[i]
  }
  return count === 0 ? 1 : positive.subarray(0, count).sort()[Math.floor(count * TOP_QUANTILE)]
}

/** Small banks get spare room, which costs little and makes their errors vanish. */
function bankFor(entries: number, bitsPerEntry: number, groupWidth: number): FilterBank {
  const roomFor = entries + Math.min(7 * entries, 1024)
  return new FilterBank(FilterBank.shapeFor(roomFor, bitsPerEntry, groupWidth || 1))
}
