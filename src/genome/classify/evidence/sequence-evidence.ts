// Evidence from stored sequence: a read's seeds say where to look, and the matches there earn points.
import { withRoom } from '../../../codec/column.js'
import type { Snapshot } from '../../../engine/index.js'
import { Minimizers } from '../../sequence/minimizers.js'
import { ClassSet } from '../class-set.js'
import { EDIT_COST } from './extender.js'
import { Matches } from './matches.js'
import type { ReadGroup } from './read-group.js'
import { MAX_COMPARED, SeedPlaces } from './seed-places.js'
import { Votes } from './votes.js'

/** Longer pieces are seldom accurate enough for a few seeds to settle them. */
const MAX_PROBED_BASES = 1000
/** Probes keep this far from a piece's ends, where leaving a difference out costs less than an edit. */
const END_BASES = EDIT_COST - 1
/** One edit in twelve bases. */
const CLOSE_SCORE = 0.75

export class SequenceEvidence {
  private readonly seeds: Minimizers
  private readonly places: SeedPlaces
  private readonly matches: Matches
  private readonly votes: Votes
  private readonly firstLeader: ClassSet
  private readonly best: ClassSet
  private readonly holders: ClassSet
  /** For each piece, its range of the seeds. */
  private firstSeeds: Int32Array = new Int32Array(16)
  private endSeeds: Int32Array = new Int32Array(16)

  constructor(
    snapshot: Snapshot,
    private readonly group: ReadGroup,
    chosen: ClassSet,
    crowdBytes: number,
  ) {
    const classLimit = chosen.limit
    this.seeds = new Minimizers(group.strands)
    this.places = new SeedPlaces(snapshot, this.seeds, chosen, crowdBytes)
    this.matches = new Matches(snapshot, this.seeds, classLimit)
    this.votes = new Votes(classLimit)
    this.firstLeader = new ClassSet(classLimit)
    this.best = new ClassSet(classLimit)
    this.holders = new ClassSet(classLimit)
  }

  /** Fills in the findings of some reads of the group. */
  weigh(reads: number[]): void {
    this.findSeeds(reads, true)
    const unsettled = reads.filter((read) => !this.settleByProbes(read))
    this.findSeeds(unsettled, false)
    for (const read of unsettled) {
      if (this.isCrowded(read)) this.settleByVotes(read)
      else this.compare(read, undefined, false, this.group.findings[read].classes)
    }
  }

  /** The probes of a piece are the seeds of some k-mers that do not overlap. */
  private findSeeds(reads: number[], onlyProbes: boolean): void {
    const { seeds } = this
    const { firstPieces, starts, ends, count, strands } = this.group
    const firstSeeds = (this.firstSeeds = withRoom(this.firstSeeds, firstPieces[count]))
    const endSeeds = (this.endSeeds = withRoom(this.endSeeds, firstPieces[count]))
    seeds.clear()
    for (const read of reads) {
      for (let piece = firstPieces[read]; piece < firstPieces[read + 1]; piece++) {
        firstSeeds[piece] = seeds.count
        if (onlyProbes) {
          for (
            let left = this.probesIn(piece), window = starts[piece] + END_BASES;
            left > 0;
            left--, window += strands.k
          )
            seeds.scan(window, window + 1)
        } else seeds.scan(starts[piece], ends[piece] - strands.k + 1)
        endSeeds[piece] = seeds.count
      }
    }
    this.places.findAll()
    if (onlyProbes) this.touchPlaces()
  }

  /** Nearly every place of a probe is followed, so their cache misses may as well overlap. */
  private touchPlaces(): void {
    const { places } = this
    const { extents, notes, offsets, count } = places
    let touched = 0
    for (let place = 0; place < count; place++)
      touched ^= this.matches.extender.touch(extents[notes[place] >> 1], offsets[place])
    places.touched = touched
  }

  private probesIn(piece: number): number {
    const { starts, ends, strands } = this.group
    const length = ends[piece] - starts[piece]
    return length > MAX_PROBED_BASES ? 0 : (Math.max(0, length - 2 * END_BASES) / strands.k) | 0
  }

  /**
   * A place that no probe led to differs from the read in each probe's k-mer, so a match with fewer edits is the best.
   * A close one is enough where the probes led to no other class.
   */
  private settleByProbes(read: number): boolean {
    const { group, firstSeeds, endSeeds } = this
    let probes = 0
    for (let piece = group.firstPieces[read]; piece < group.firstPieces[read + 1]; piece++) {
      probes += this.probesIn(piece)
      for (let seed = firstSeeds[piece]; seed < endSeeds[piece]; seed++) probes -= this.places.areHeavy[seed]
    }
    if (probes <= 0 || this.isCrowded(read)) return false
    const points = this.compare(read, undefined, false, group.findings[read].classes)
    const bases = group.basesOf(read)
    return points > bases - EDIT_COST * probes || (this.matches.rivals === 0 && points >= CLOSE_SCORE * bases)
  }

  private isCrowded(read: number): boolean {
    const { firstPieces } = this.group
    const { crowdOf, crowds } = this.places
    if (crowds.count === 0 || firstPieces[read] === firstPieces[read + 1]) return false
    for (let seed = this.firstSeeds[firstPieces[read]]; seed < this.endSeeds[firstPieces[read + 1] - 1]; seed++) {
      if (crowdOf[seed] !== 0) return true
    }
    return false
  }

  /** Only the classes that hold the most seeds are compared. If they too are a crowd they tie, and one stands for all. */
  private settleByVotes(read: number): void {
    const { group, firstLeader, best } = this
    const finding = group.findings[read]
    const leaders = finding.classes
    this.findLeaders(this.firstSeeds[group.firstPieces[read]], this.endSeeds[group.firstPieces[read + 1] - 1], leaders)
    if (leaders.size <= MAX_COMPARED) return void this.compare(read, leaders, true, leaders)
    firstLeader.clear()
    firstLeader.add(leaders.first)
    // The places that are at hand mostly lead to its match.
    this.compare(read, firstLeader, false, best)
    if (finding.score < CLOSE_SCORE && this.compare(read, firstLeader, true, best) === 0) leaders.clear()
  }

  private findLeaders(first: number, end: number, leaders: ClassSet): void {
    const { places, votes } = this
    // Mostly some classes hold every seed that any does, and there is no need to count.
    let common: ClassSet | undefined
    for (let seed = first; seed < end; seed++) {
      if (!places.isHeld(seed)) continue
      const next = common === leaders ? this.holders : leaders
      places.copyHolders(seed, next, common)
      common = next
    }
    if (common !== leaders) leaders.copy(common!)
    if (leaders.usedCount > 0) return
    for (let seed = first; seed < end; seed++) {
      places.copyHolders(seed, this.holders)
      votes.add(this.holders)
    }
    votes.takeLeaders(leaders)
  }

  /** Scores the read against some classes, or all. Writes the best to `best`, and returns their points. */
  private compare(read: number, among: ClassSet | undefined, readsCrowds: boolean, best: ClassSet): number {
    const { group, matches } = this
    for (let piece = group.firstPieces[read]; piece < group.firstPieces[read + 1]; piece++) {
      matches.beginPiece(group.starts[piece], group.ends[piece])
      for (let seed = this.firstSeeds[piece]; seed < this.endSeeds[piece]; seed++) {
        if (readsCrowds) this.readCrowd(seed, among!)
        this.followSeed(seed, among)
      }
      matches.endPiece()
    }
    const points = matches.takeBest(best)
    group.findings[read].score = points > 0 ? points / group.basesOf(read) : 0
    return points
  }

  /** Reads a crowded seed's row again, unless it can lead these classes to nothing new. */
  private readCrowd(seed: number, classes: ClassSet): void {
    const { places } = this
    const crowd = places.crowdOf[seed]
    if (crowd === 0 || this.matches.classesAround(this.seeds.offsets[seed]) === classes.size) return
    if (places.crowds.sets.meets(crowd, classes)) places.findAgain(seed, classes)
  }

  private followSeed(seed: number, among: ClassSet | undefined): void {
    const { places, matches } = this
    const at = this.seeds.offsets[seed]
    const { extents, notes, offsets } = places
    for (let place = places.firstPlaces[seed]; place < places.endPlaces[seed]; place++) {
      const extent = extents[notes[place] >> 1]
      if (among === undefined || among.has(extent.classId))
        matches.follow(at, extent, offsets[place], (notes[place] & 1) === 1)
    }
  }
}
