import { FilterSnapshot } from '#proto/topics'
import { FilterBank } from '../../bloom/filter-bank.js'
import type { Filters } from './filters.js'

/** Filters, and the generation of the counts that they were built from. */
export interface SavedFilters {
  generation: number
  filters: Filters
}

interface StoredBank {
  probes: number
  groupWidth: number
  bits: Uint8Array
}

export function encodeFilters({ generation, filters }: SavedFilters): Uint8Array {
  const stored = ({ shape: { probes, groupWidth }, bits }: FilterBank): StoredBank => ({ probes, groupWidth, bits })
  return FilterSnapshot.encode({
    generation,
    topics: filters.topics,
    vocabulary: stored(filters.vocabulary),
    members: stored(filters.members),
    tiers: filters.tiers.map(({ weight, bank }) => ({ weight, bank: stored(bank) })),
  }).finish()
}

export function decodeFilters(bytes: Uint8Array): SavedFilters {
  const { generation, topics, vocabulary, members, tiers } = FilterSnapshot.decode(bytes)
  const filters = {
    topics,
    vocabulary: bankOf(vocabulary as StoredBank),
    members: bankOf(members as StoredBank),
    tiers: tiers.map(({ weight, bank }) => ({ weight: weight!, bank: bankOf(bank as StoredBank) })),
  }
  return { generation, filters }
}

function bankOf({ probes, groupWidth, bits }: StoredBank): FilterBank {
  const bank = new FilterBank({ blocks: bits.length / FilterBank.byteLength({ blocks: 1 }), probes, groupWidth })
  bank.bits.set(bits)
  return bank
}
