import { FilterSnapshot } from '#proto/topics'
import { FilterBank } from '../../bloom/filter-bank.js'
import type { Calibration } from './calibration.js'
import { type Correction, Corrections } from './corrections.js'
import type { Banks } from './filters.js'
import { RecentRows } from './recent-rows.js'
import { SLOT_WEIGHTS, slotOf } from './tiers.js'
import type { Scale } from './weights.js'

/** All that classifying needs, and all that learning needs to add to it. */
export interface Filters {
  /** The lanes of the banks, and then any topics that came later. */
  topics: string[]
  banks: Banks
  recent: RecentRows
  corrections: Corrections
  /** Missing from what 0.1.0 built. */
  scale: Scale | undefined
  /** Undefined in a store that keeps the scores of 0.1.0. */
  calibration: Calibration | undefined
}

export interface SavedFilters {
  /** Of the counts that the filters answer for. */
  generation: number
  /** How many documents have been learned or taken back since the calibration was fitted. */
  sinceCalibration: number
  filters: Filters
}

interface StoredBank {
  probes: number
  groupWidth: number
  bits: Uint8Array
}

export function filterBytes({ banks: { vocabulary, members, tiers }, recent, corrections }: Filters): number {
  let extra = recent.bytes
  for (const { terms } of corrections.byHash.values()) extra += 8 * (terms.length + 2)
  const banks = [vocabulary, members, ...tiers.map(({ bank }) => bank)]
  return banks.reduce((bytes, { bits }) => bytes + bits.length, extra)
}

export function encodeFilters({ filters, ...saved }: SavedFilters): Uint8Array {
  const { topics, banks, recent, corrections, scale, calibration } = filters
  const stored = ({ shape: { probes, groupWidth }, bits }: FilterBank): StoredBank => ({ probes, groupWidth, bits })
  return FilterSnapshot.encode({
    ...saved,
    topics: topics.slice(0, banks.lanes),
    vocabulary: stored(banks.vocabulary),
    members: stored(banks.members),
    tiers: banks.tiers.map(({ slot, bank }) => ({ weight: SLOT_WEIGHTS[slot], bank: stored(bank) })),
    recentTopics: topics.slice(banks.lanes),
    recentRows: recent.pack(),
    corrections: [...corrections.byHash.values()],
    scale,
    calibration,
  }).finish()
}

export function decodeFilters(bytes: Uint8Array): SavedFilters {
  const snapshot = FilterSnapshot.decode(bytes)
  const { generation, sinceCalibration, topics } = snapshot
  const banks = {
    lanes: topics.length,
    vocabulary: bankOf(snapshot.vocabulary as StoredBank),
    members: bankOf(snapshot.members as StoredBank),
    tiers: snapshot.tiers.map(({ weight, bank }) => ({ slot: slotOf(weight!), bank: bankOf(bank as StoredBank) })),
  }
  const filters = {
    topics: [...topics, ...snapshot.recentTopics],
    banks,
    recent: RecentRows.unpack(snapshot.recentRows),
    corrections: new Corrections(snapshot.corrections as Correction[]),
    scale: (snapshot.scale ?? undefined) as Scale | undefined,
    calibration: (snapshot.calibration ?? undefined) as Calibration | undefined,
  }
  return { generation, sinceCalibration, filters }
}

function bankOf({ probes, groupWidth, bits }: StoredBank): FilterBank {
  const bank = new FilterBank({ blocks: bits.length / FilterBank.byteLength({ blocks: 1 }), probes, groupWidth })
  bank.bits.set(bits)
  return bank
}
