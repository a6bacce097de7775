import { ANY_CLASS, NO_CLASS } from '../../engine/index.js'
import { type Evidence, type Holders, NO_HOLDERS, Screening } from './evidence.js'
import type { SampledWindows } from './windows.js'

/** A clear leader alone holds more than this many samples for each that only other classes hold. */
const CLEAR_LEAD = 4
/** Beyond this many samples a row costs little beside the probes, and is always consulted. */
const MAX_SAMPLES_ON_TRUST = 64
/** A lane errs once in a hundred times, so this many err together once in 10^12. */
const WITNESSES = 6
/** About a short read's. Each so many more give errors more chances than one more witness takes away. */
const SAMPLES_PER_WITNESS = 9
/** How many windows on each side of a sample are asked to vouch for it. */
const NEIGHBOURS = 3

/** The sampled windows of a read, which settle most reads by themselves. */
export class Sample {
  /** How many samples the last clear leader may hold. */
  leaderHits = 0
  /** How many of the read's windows it surely holds. */
  surelyHeld = 0
  private screening = new Screening(64)
  private readonly nearby = new Int32Array(2 * NEIGHBOURS + 1)
  private readonly nearbyScreening = new Screening(2 * NEIGHBOURS + 1)
  /** The rows that have been looked up. */
  private readonly known = new Map<number, Holders>()

  constructor(
    private readonly windows: SampledWindows,
    private readonly evidence: Evidence,
  ) {}

  /** Screens the samples of all the reads in `windows` together. */
  screen(): void {
    const { samples, sampleCount } = this.windows
    if (this.screening.owners.length < sampleCount) this.screening = new Screening(samples.length)
    if (this.known.size > 0) this.known.clear()
    this.evidence.screen(samples, sampleCount, this.screening)
  }

  /** The class that clearly leads in the current read, or `NO_CLASS`. */
  clearLeader(): number {
    const { first, end } = this.windows
    const leader = this.commonestOwner() || this.firstSoleHolder()
    if (leader === NO_CLASS) return NO_CLASS

    let hits = 0
    let strays = 0
    for (let i = first; i < end; i++) {
      if (this.mayHold(i, leader)) hits++
      else if (this.holders(i).length > 0) strays++
    }
    this.leaderHits = hits
    this.surelyHeld = 1
    if (strays === 0 && (this.isBeyondChance(leader) || this.isVouchedFor(leader))) return leader
    return this.holdsAlone(leader, CLEAR_LEAD * strays + 1) ? leader : NO_CLASS
  }

  holders(sample: number): Holders {
    if (this.screening.owners[sample] === NO_CLASS) return NO_HOLDERS
    let holders = this.known.get(sample)
    if (holders === undefined) this.known.set(sample, (holders = this.evidence.holders(this.windows.samples[sample])))
    return holders
  }

  /** Boyer and Moore's vote: it finds the owner of most of the samples that have one, if there is such a class. */
  private commonestOwner(): number {
    const { owners } = this.screening
    let leader = NO_CLASS
    for (let i = this.windows.first, lead = 0; i < this.windows.end; i++) {
      if (owners[i] <= NO_CLASS) continue
      if (lead === 0) leader = owners[i]
      lead += owners[i] === leader ? 1 : -1
    }
    return leader
  }

  private firstSoleHolder(): number {
    for (let i = this.windows.first; i < this.windows.end; i++) {
      const holders = this.holders(i)
      if (holders.length === 1) return holders[0]
    }
    return NO_CLASS
  }

  /** Whether so many lanes name the class alone that no row need confirm it. More samples give errors more chances. */
  private isBeyondChance(leader: number): boolean {
    const { owners, hashes } = this.screening
    const { first, end } = this.windows
    if (end - first > MAX_SAMPLES_ON_TRUST) return false
    let wanted = WITNESSES - 1 + (end - first) / SAMPLES_PER_WITNESS
    for (let i = first; i < end && wanted > 0; i++) {
      if (owners[i] !== leader) continue
      // A repeated k-mer repeats its error.
      let same = first
      while (hashes[same] !== hashes[i] || owners[same] !== leader) same++
      if (same === i) wanted--
    }
    // Several samples that hit are all but always neighbours.
    if (wanted <= 0) this.surelyHeld = this.windows.stride
    return wanted <= 0
  }

  /** The same, from one sample and the windows beside it. A few more probes cost much less than a row. */
  private isVouchedFor(leader: number): boolean {
    const { windows, nearby, nearbyScreening } = this
    const { samples, gaps } = windows
    let sample = windows.first
    while (sample < windows.end && this.screening.owners[sample] !== leader) sample++
    // The neighbours of a simple repeat can be the same k-mer.
    if (sample === windows.end || windows.isSimple(samples[sample])) return false
    const first = samples[sample] - (sample === 0 ? 0 : Math.min(NEIGHBOURS, gaps[sample - 1]))
    const count = samples[sample] + Math.min(NEIGHBOURS, gaps[sample]) + 1 - first
    for (let i = 0; i < count; i++) nearby[i] = first + i
    this.evidence.screen(nearby, count, nearbyScreening)
    let witnesses = 0
    for (let i = 0; i < count; i++) if (nearbyScreening.owners[i] === leader) witnesses++
    return witnesses >= WITNESSES
  }

  /** Whether the class may hold a sample, by the filters. */
  mayHold(sample: number, classId: number): boolean {
    const owner = this.screening.owners[sample]
    return owner === classId || (owner === ANY_CLASS && this.evidence.mayHold(this.windows.samples[sample], classId))
  }

  /** Whether the rows show that the class alone holds at least so many samples that are not simple repeats. */
  private holdsAlone(leader: number, wanted: number): boolean {
    const { owners } = this.screening
    for (let i = this.windows.first; i < this.windows.end && wanted > 0; i++) {
      if (owners[i] !== leader && owners[i] !== ANY_CLASS) continue
      const holders = this.holders(i)
      if (holders.length === 1 && holders[0] === leader && !this.windows.isSimple(this.windows.samples[i])) wanted--
    }
    return wanted === 0
  }
}
