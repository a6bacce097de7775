import { FilterBank, MAX_GROUP_WIDTH } from '../../bloom/filter-bank.js'
import { withRoom } from '../../codec/column.js'
import { inSlices } from './slices.js'
import { MARK_BITS, marksOf, MEMBER, NO_SLOT, SLOT_MASK, TOPIC_SHIFT } from './tiers.js'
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
  /** The words of any topic in lane 0, and the two bits of their bands in lanes 1 and 2. */
  vocabulary: FilterBank
  /** The words of each topic, whatever their weight. */
  members: FilterBank
  /** Strongest first. */
  tiers: Tier[]
}

/** Builds each filter at the size that its words need. `hashes` are the vocabulary's. */
export async function buildBanks(weigher: Weigher, hashes: Int32Array, keepsCodes: boolean): Promise<Banks> {
  const lanes = weigher.table.totals.length
  const all = new AllRows(weigher)
  await inSlices(all.ends.length, (from, to) => all.weigh(from, to))
  const { sizes, memberships, known } = all
  const memberBits = Math.max(MEMBER_BITS.least, Math.min(MEMBER_BITS.most, MEMBER_BITS.budget / memberships))
  const members = bankFor(memberships, memberBits, Math.min(lanes, MEMBER_GROUP_WIDTH))
  const vocabulary = bankFor(known, VOCABULARY_BITS, MARK_BITS)
  const groupWidth = Math.ceil(lanes / Math.ceil(lanes / MAX_GROUP_WIDTH))
  const bitsLess = keepsCodes ? BITS_LESS_WITH_CODES : BITS_LESS_A_TIER
  const tiers = Array.from({ length: NO_SLOT }, (_, slot) => ({
    slot,
    bank: bankFor(sizes[slot], TOP_TIER_BITS - bitsLess * (slot >> 1), groupWidth),
  }))
  const banks = { lanes, vocabulary, members, tiers }
  await inSlices(all.ends.length, (from, to) => all.addTo(banks, hashes, from, to))
  return { ...banks, tiers: tiers.filter(({ slot }) => sizes[slot] > 0) }
}

/** Every term's row. They wait here until the banks' sizes are known. */
class AllRows {
  /** By term: where its row ends in `rows`. */
  readonly ends: Int32Array
  /** How many entries are in each slot, how many are members, and how many terms have any. */
  readonly sizes = new Int32Array(NO_SLOT + 1)
  memberships = 0
  known = 0
  private rows: Int32Array

  constructor(private readonly weigher: Weigher) {
    this.ends = new Int32Array(weigher.table.termLimit)
    this.rows = new Int32Array(weigher.table.entries)
  }

  /** The terms must come in order. */
  weigh(from: number, to: number): void {
    const { weigher, ends, sizes } = this
    for (let term = from, at = ends[from - 1] ?? 0; term < to; term++) {
      const row = weigher.rowOf(term)
      const { length } = row
      const rows = (this.rows = withRoom(this.rows, at + length))
      for (let i = 0; i < length; i++) {
        const entry = (rows[at++] = row[i])
        sizes[entry & SLOT_MASK]++
        this.memberships += +((entry & MEMBER) !== 0)
      }
      this.known += +(length > 0)
      ends[term] = at
    }
  }

  /** `tiers` must have one for each slot. */
  addTo({ vocabulary, members, tiers }: Banks, hashes: Int32Array, from: number, to: number): void {
    const { rows, ends } = this
    for (let term = from, at = ends[from - 1] ?? 0; term < to; term++) {
      const low = hashes[2 * term]
      const high = hashes[2 * term + 1]
      let flags = 0
      for (; at < ends[term]; at++) {
        const slot = rows[at] & SLOT_MASK
        flags |= rows[at]
        if (rows[at] & MEMBER) members.add(low, high, rows[at] >> TOPIC_SHIFT)
        if (slot !== NO_SLOT) tiers[slot].bank.add(low, high, rows[at] >> TOPIC_SHIFT)
      }
      for (let lane = 0; lane < MARK_BITS; lane++) if ((marksOf(flags) >> lane) & 1) vocabulary.add(low, high, lane)
    }
  }
}

/** Small banks get spare room, which costs little and makes their errors vanish. */
function bankFor(entries: number, bitsPerEntry: number, groupWidth: number): FilterBank {
  const roomFor = entries + Math.min(7 * entries, 1024)
  return new FilterBank(FilterBank.shapeFor(roomFor, bitsPerEntry, groupWidth || 1))
}
