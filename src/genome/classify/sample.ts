import { type Evidence, type Holders, NO_HOLDERS, Screening } from './evidence.js'
import { NOBODY, UNSURE } from './gate.js'
import type { Windows } from './windows.js'

/** A clear leader alone holds more than this many samples for each that only other classes hold. */
const CLEAR_LEAD = 4
/** Beyond this many samples a row costs little beside the probes, and is always consulted. */
const MAX_SAMPLES_ON_TRUST = 64

/** The sampled windows of a read, which settle most reads by themselves. */
export class Sample {
  /** How many samples the last clear leader may hold. */
  leaderHits = 0
  private readonly windows: Windows
  private readonly evidence: Evidence
  private screening = new Screening(64)
  /** The rows that have been looked up. */
  private readonly known = new Map<number, Holders>()

  constructor(windows: Windows, evidence: Evidence) {
    this.windows = windows
    this.evidence = evidence
  }

  /** Screens the samples of the read now in `windows`, and returns the class that clearly leads, or `NOBODY`. */
  clearLeader(): number {
    const { samples, sampleCount } = this.windows
    if (this.screening.owners.length < sampleCount) this.screening = new Screening(samples.length)
    if (this.known.size > 0) this.known.clear()
    if (!this.evidence.screen(samples, sampleCount, this.screening)) return NOBODY
    const leader = this.commonestOwner() || this.firstSoleHolder()
    if (leader === NOBODY) return NOBODY

    const { owners } = this.screening
    let hits = 0
    let strays = 0
    for (let i = 0; i < sampleCount; i++) {
      const owner = owners[i]
      if (owner === leader || (owner === UNSURE && this.evidence.mayHold(samples[i], leader))) hits++
      else if (owner !== NOBODY && this.holders(i).length > 0) strays++
    }
    this.leaderHits = hits
    if (strays === 0 && this.isBeyondChance(leader)) return leader
    return this.holdsAlone(leader, CLEAR_LEAD * strays + 1) ? leader : NOBODY
  }

  holders(sample: number): Holders {
    if (this.screening.owners[sample] === NOBODY) return NO_HOLDERS
    let holders = this.known.get(sample)
    if (holders === undefined) this.known.set(sample, (holders = this.evidence.holders(this.windows.samples[sample])))
    return holders
  }

  /** Boyer and Moore's vote: it finds the owner of most of the samples that have one, if there is such a class. */
  private commonestOwner(): number {
    const { owners } = this.screening
    let leader = NOBODY
    for (let i = 0, lead = 0; i < this.windows.sampleCount; i++) {
      if (owners[i] <= NOBODY) continue
      if (lead === 0) leader = owners[i]
      lead += owners[i] === leader ? 1 : -1
    }
    return leader
  }

  private firstSoleHolder(): number {
    for (let i = 0; i < this.windows.sampleCount; i++) {
      const holders = this.holders(i)
      if (holders.length === 1) return holders[0]
    }
    return NOBODY
  }

  /**
   * Whether so many lanes name the class alone that no row need confirm it. A lane errs once in a hundred times, so
   * with the number asked for here all of them err together less than once in a billion reads.
   */
  private isBeyondChance(leader: number): boolean {
    const { owners, witnesses, hashes } = this.screening
    const { sampleCount } = this.windows
    if (sampleCount > MAX_SAMPLES_ON_TRUST) return false
    let wanted = 5 + sampleCount / 9
    for (let i = 0; i < sampleCount && wanted > 0; i++) {
      if (owners[i] !== leader) continue
      // A repeated k-mer repeats its error.
      let first = 0
      while (hashes[first] !== hashes[i] || owners[first] !== leader) first++
      if (first === i) wanted -= witnesses[i]
    }
    return wanted <= 0
  }

  /** Whether the rows show that the class alone holds at least so many samples. */
  private holdsAlone(leader: number, wanted: number): boolean {
    const { owners } = this.screening
    for (let i = 0; i < this.windows.sampleCount && wanted > 0; i++) {
      if (owners[i] !== leader && owners[i] !== UNSURE) continue
      const holders = this.holders(i)
      if (holders.length === 1 && holders[0] === leader) wanted--
    }
    return wanted === 0
  }
}
