// Evidence from stored sequence: a read's seeds say where to look, and the matches there earn points.
import type { Snapshot } from '../../../engine/index.js'
import { ClassSet } from '../class-set.js'
import { Comparer } from './comparer.js'
import { CrowdEvidence } from './crowd-evidence.js'
import type { Crowds } from './crowds.js'
import { EDIT_COST } from './extender.js'
import type { ReadGroup } from './read-group.js'
import { NO_SEED, ReadSeeds } from './read-seeds.js'
import { SeedPlaces } from './seed-places.js'

/** One edit in twelve bases. */
const CLOSE_SCORE = 0.75
/** A read that has a close match seldom has a smaller share of its probes in the store. */
const LEAST_HELD_SHARE = 1 / 8
/** Where so many probes are held, a better class would hold some too. */
const MANY_HELD = 8

export class SequenceEvidence {
  private readonly seeds: ReadSeeds
  private readonly places: SeedPlaces
  private readonly comparer: Comparer
  private readonly inCrowds: CrowdEvidence
  private readonly exact: ClassSet

  constructor(
    snapshot: Snapshot,
    private readonly group: ReadGroup,
    chosen: ClassSet,
    crowds: Crowds,
  ) {
    this.seeds = new ReadSeeds(group)
    this.places = new SeedPlaces(snapshot, this.seeds.all, chosen, crowds)
    this.comparer = new Comparer(snapshot, group, this.seeds, this.places, chosen.limit)
    this.inCrowds = new CrowdEvidence(group, this.seeds, this.places, this.comparer, chosen.limit)
    this.exact = new ClassSet(chosen.limit)
  }

  /** Fills in the findings of some reads of the group. Each round looks up more seeds, for fewer reads. */
  weigh(reads: number[]): void {
    const { seeds, places, comparer } = this
    const inexact: number[] = []
    const distant: number[] = []
    const crowded: number[] = []
    const crowdedLate: number[] = []
    places.clear()
    seeds.takeLeads(reads)
    places.find(seeds.wanted)
    for (let lead = 0; lead < seeds.all.count; lead++) if (places.crowdOf[lead] === 0) comparer.touch(lead)
    for (const read of reads) {
      if (this.isCrowded(read)) crowded.push(read)
      else if (!this.settleIfExact(read)) inexact.push(read)
    }

    seeds.takeOtherProbes(inexact)
    places.find(seeds.wanted)
    for (const read of inexact) {
      if (this.isCrowded(read)) crowded.push(read)
      else if (!this.settleByProbes(read)) distant.push(read)
    }

    for (const read of distant) seeds.takeAll(read, places)
    places.find(seeds.wanted)
    for (const read of distant) {
      if (this.isCrowded(read)) crowdedLate.push(read)
      else comparer.compare(read, undefined, this.group.findings[read].classes)
    }
    if (crowded.length + crowdedLate.length > 0) this.inCrowds.weigh(crowded, crowdedLate)
  }

  /** No class can beat those that have all of the read, and each of them has its leads. */
  private settleIfExact(read: number): boolean {
    const { group, comparer, exact } = this
    const finding = group.findings[read]
    const first = group.firstPieces[read]
    if (first === group.firstPieces[read + 1] || !comparer.findExact(first, undefined, finding.classes)) return false
    for (let piece = first + 1; piece < group.firstPieces[read + 1]; piece++) {
      if (!comparer.findExact(piece, finding.classes, exact)) return false
      finding.classes.copy(exact)
    }
    finding.score = 1
    return true
  }

  /**
   * A place that no probe led to differs from the read in each probe's k-mer, so a match with fewer edits is the best.
   * A close one is enough where the probes led to no other class, or many of them led somewhere.
   */
  private settleByProbes(read: number): boolean {
    const { group, places } = this
    const { leads, firsts, ends } = this.seeds
    let probes = 0
    let held = 0
    for (let piece = group.firstPieces[read]; piece < group.firstPieces[read + 1]; piece++) {
      if (leads[piece] === NO_SEED) continue
      for (let next = firsts[piece], seed = leads[piece]; next <= ends[piece]; seed = next++) {
        probes += 1 - places.areHeavy[seed]
        held += +places.isHeld(seed)
      }
    }
    if (probes === 0 || held < LEAST_HELD_SHARE * probes) return false
    const points = this.comparer.compare(read, undefined, group.findings[read].classes)
    const bases = group.basesOf(read)
    if (points > bases - EDIT_COST * probes) return true
    return points >= CLOSE_SCORE * bases && (this.comparer.matches.scorers === 1 || held >= MANY_HELD)
  }

  private isCrowded(read: number): boolean {
    const { firstPieces } = this.group
    const { leads, firsts, ends } = this.seeds
    const { crowdOf, crowds } = this.places
    if (crowds.count === 0) return false
    for (let piece = firstPieces[read]; piece < firstPieces[read + 1]; piece++) {
      if (leads[piece] !== NO_SEED && crowdOf[leads[piece]] !== 0) return true
      for (let seed = firsts[piece]; seed < ends[piece]; seed++) if (crowdOf[seed] !== 0) return true
    }
    return false
  }
}
