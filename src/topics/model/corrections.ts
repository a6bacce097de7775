import type { Bag } from '../text/bag.js'

/**
 * A document whose topic the weights alone do not give. Bending the weights until they did would harm other texts, so
 * it is recognised instead, by its rarest terms.
 */
export interface Correction {
  /** Of all its words. */
  hash: number
  topics: string[]
  /** How many terms it has. */
  size: number
  /** The first hashes of its rarest terms, rarest first, and each one's share of their rarity. */
  terms: number[]
  shares: number[]
}

export interface Match {
  topics: string[]
  /** Up to 1. */
  likeness: number
}

/** A text is compared with a correction only if it has one of this many of its rarest terms. */
const ANCHORS = 3

const MIN_LIKENESS = 0.7

const SIEVE_MASK = 0xffff

export class Corrections {
  readonly byHash = new Map<number, Correction>()
  private readonly byAnchor = new Map<number, Set<Correction>>()
  /** Turns away nearly every term that is no anchor, for less than a look in the map. */
  private readonly sieve = new Uint8Array(SIEVE_MASK + 1)

  constructor(corrections: Correction[] = []) {
    for (const correction of corrections) this.set(correction)
  }

  /** Replaces any with the same hash. One with no topics only does that. */
  set(correction: Correction): void {
    const { byHash, byAnchor } = this
    const earlier = byHash.get(correction.hash)
    for (const anchor of earlier?.terms.slice(0, ANCHORS) ?? []) byAnchor.get(anchor)!.delete(earlier!)
    byHash.delete(correction.hash)
    if (correction.topics.length === 0) return
    byHash.set(correction.hash, correction)
    for (const anchor of correction.terms.slice(0, ANCHORS)) {
      this.sieve[anchor & SIEVE_MASK] = 1
      byAnchor.set(anchor, (byAnchor.get(anchor) ?? new Set()).add(correction))
    }
  }

  /** The correction that the text is most like, if it is nearly the same text. `hashes` are its vocabulary's. */
  match(bag: Bag, hashes: Int32Array): Match | undefined {
    if (this.byHash.size === 0) return undefined
    let best: Match | undefined
    let present: Set<number> | undefined
    for (let i = 0; i < bag.size; i++) {
      const term = hashes[2 * bag.terms[i]]
      if (this.sieve[term & SIEVE_MASK] === 0) continue
      for (const correction of this.byAnchor.get(term) ?? []) {
        if (correction.size < MIN_LIKENESS * bag.size) continue
        if (!present) {
          const same = this.byHash.get(bag.hash(hashes))
          if (same) return { topics: same.topics, likeness: 1 }
          present = new Set()
          for (let j = 0; j < bag.size; j++) present.add(hashes[2 * bag.terms[j]])
        }
        const likeness = likenessOf(present, correction)
        if (likeness > (best?.likeness ?? MIN_LIKENESS)) best = { topics: correction.topics, likeness }
      }
    }
    return best
  }
}

/** It falls with the rare terms that a text lacks, and with the terms that it adds. */
function likenessOf(present: Set<number>, { terms, shares, size }: Correction): number {
  let shared = 0
  for (let i = 0; i < terms.length; i++) if (present.has(terms[i])) shared += shares[i]
  return Math.min(1, shared) * Math.min(1, size / present.size)
}
