import { FilterBank, MAX_GROUP_WIDTH } from '../../bloom/filter-bank.js'
import { withRoom } from '../../codec/column.js'
import { COMMON, MEMBER, NO_SLOT, SLOT_MASK, TOPIC_SHIFT } from './tiers.js'
import type { Weigher } from './weights.js'

/** A false positive costs as much as its tier weighs, and the heavy tiers are small, so they get the most bits a key. */
const TOP_TIER_BITS = 27
const BITS_LESS_A_TIER = 2

/** Codes add entries, and the light tiers make room for them. Without codes, filters and so scores stay as they were. */
const BITS_LESS_WITH_CODES = 2.75

/** Every rule asks this filter first, so its error rate bounds how often a word never seen counts as evidence. */
const VOCABULARY_BITS = 18

/** A common word is in every topic; more lanes than this to a block would fill the blocks of such words. */
const MEMBER_GROUP_WIDTH = 2

/** The paper's rule ties on a single false positive, so its filters get more bits a key while they are small. */
const MEMBER_BITS = { least: 10, most: 32, budget: 1 << 20 }

/** The words that have one weight, a lane for each topic. */
export interface Tier {
  slot: number
  bank: FilterBank
}

/** Topic `n` is lane `n` of each bank. */
export interface Banks {
  lanes: number
  /** The words of any topic in lane 0, and the common ones in lane 1. */
  vocabulary: FilterBank
  /** The words of each topic, whatever their weight. */
  members: FilterBank
  /** Strongest first. */
  tiers: Tier[]
}

/** Builds each filter at the size that its words need. `hashes` are the vocabulary's. */
export function buildBanks(weigher: Weigher, hashes: Int32Array, keepsCodes: boolean): Banks {
  const lanes = weigher.table.totals.length
  const { rows, ends, sizes, memberships, known } = weighAll(weigher)
  const memberBits = Math.max(MEMBER_BITS.least, Math.min(MEMBER_BITS.most, MEMBER_BITS.budget / memberships))
  const members = bankFor(memberships, memberBits, Math.min(lanes, MEMBER_GROUP_WIDTH))
  const vocabulary = bankFor(known, VOCABULARY_BITS, 2)
  const groupWidth = Math.ceil(lanes / Math.ceil(lanes / MAX_GROUP_WIDTH))
  const bitsLess = keepsCodes ? BITS_LESS_WITH_CODES : BITS_LESS_A_TIER
  const tiers = Array.from({ length: NO_SLOT }, (_, slot) => ({
    slot,
    bank: bankFor(sizes[slot], TOP_TIER_BITS - bitsLess * (slot >> 1), groupWidth),
  }))
  for (let term = 0, at = 0; term < ends.length; term++) {
    const low = hashes[2 * term]
    const high = hashes[2 * term + 1]
    let flags = 0
    for (; at < ends[term]; at++) {
      const slot = rows[at] & SLOT_MASK
      flags |= rows[at]
      if (rows[at] & MEMBER) members.add(low, high, rows[at] >> TOPIC_SHIFT)
      if (slot !== NO_SLOT) tiers[slot].bank.add(low, high, rows[at] >> TOPIC_SHIFT)
    }
    if (flags & MEMBER) vocabulary.add(low, high, 0)
    if (flags & COMMON) vocabulary.add(low, high, 1)
  }
  return { lanes, vocabulary, members, tiers: tiers.filter(({ slot }) => sizes[slot] > 0) }
}

interface AllRows {
  /** End to end. `ends` is by term. */
  rows: Int32Array
  ends: Int32Array
  /** How many entries are in each slot, how many are members, and how many terms have any. */
  sizes: Int32Array
  memberships: number
  known: number
}

function weighAll(weigher: Weigher): AllRows {
  const ends = new Int32Array(weigher.table.termLimit)
  const sizes = new Int32Array(NO_SLOT + 1)
  let rows: Int32Array = new Int32Array(weigher.table.entries)
  let memberships = 0
  let known = 0
  for (let term = 0, at = 0; term < ends.length; term++) {
    const length = weigher.weighInTiers(term)
    rows = withRoom(rows, at + length)
    for (let i = 0; i < length; i++) {
      const entry = (rows[at++] = weigher.row[i])
      sizes[entry & SLOT_MASK]++
      memberships += +((entry & MEMBER) !== 0)
    }
    known += +(length > 0)
    ends[term] = at
  }
  return { rows, ends, sizes, memberships, known }
}

/** Small banks get spare room, which costs little and makes their errors vanish. */
function bankFor(entries: number, bitsPerEntry: number, groupWidth: number): FilterBank {
  const roomFor = entries + Math.min(7 * entries, 1024)
  return new FilterBank(FilterBank.shapeFor(roomFor, bitsPerEntry, groupWidth || 1))
}
