// Evidence from stored sequence: a read's seeds say where to look, and the matches there earn points.
import type { Snapshot } from '../../../engine/index.js'
import { ClassSet } from '../class-set.js'
import { MAX_COMPARED } from './crowd-finder.js'
import { EDIT_COST } from './extender.js'
import { LEAST_POINTS, Matches } from './matches.js'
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
  private readonly matches: Matches
  private readonly contenders: ClassSet
  private readonly best: ClassSet

  constructor(
    snapshot: Snapshot,
    private readonly group: ReadGroup,
    chosen: ClassSet,
    crowdBytes: number,
  ) {
    this.seeds = new ReadSeeds(group)
    this.places = new SeedPlaces(snapshot, this.seeds.all, chosen, crowdBytes)
    this.matches = new Matches(snapshot, this.seeds.all, chosen.limit)
    this.contenders = new ClassSet(chosen.limit)
    this.best = new ClassSet(chosen.limit)
  }

  /** Fills in the findings of some reads of the group. Each round looks up more seeds, for fewer reads. */
  weigh(reads: number[]): void {
    const { seeds } = this
    const inexact: number[] = []
    const crowded: number[] = []
    const distant: number[] = []
    this.places.clear()
    seeds.takeLeads(reads)
    this.lookUp()
    this.touchPlaces()
    for (const read of reads) {
      if (this.isCrowded(read)) crowded.push(read)
      else if (!this.settleIfExact(read)) inexact.push(read)
    }
    seeds.takeOtherProbes(inexact)
    this.lookUp()
    for (const read of inexact) {
      if (this.isCrowded(read)) crowded.push(read)
      else if (!this.settleByProbes(read)) distant.push(read)
    }
    const covers = crowded.map((read) => seeds.takeCover(read))
    seeds.takeAll(distant)
    this.lookUp()
    const uncovered = crowded.filter((read, n) => !this.settleByCover(read, covers[n]))
    for (const read of uncovered) seeds.takeBeyondCover(read)
    this.lookUp()
    for (const read of [...distant, ...uncovered]) this.settleByAll(read)
  }

  private lookUp(): void {
    const { wanted } = this.seeds
    if (wanted.count > 0) this.places.find(wanted)
    wanted.count = 0
  }

  /** Every place of a lead is compared, so their cache misses may as well overlap. */
  private touchPlaces(): void {
    const { places } = this
    const { extents, notes, offsets, count } = places
    let touched = 0
    for (let place = 0; place < count; place++)
      touched ^= this.matches.extender.touch(extents[notes[place] >> 1], offsets[place])
    places.touched = touched
  }

  /** No class can beat those that have all of the read, and each of them has its leads. */
  private settleIfExact(read: number): boolean {
    const { group, best } = this
    const finding = group.findings[read]
    const first = group.firstPieces[read]
    if (first === group.firstPieces[read + 1] || !this.findExact(first, undefined, finding.classes)) return false
    for (let piece = first + 1; piece < group.firstPieces[read + 1]; piece++) {
      if (!this.findExact(piece, finding.classes, best)) return false
      finding.classes.copy(best)
    }
    finding.score = 1
    return true
  }

  /** Writes to `exact` the classes that have a piece whole, and returns whether there are any. */
  private findExact(piece: number, among: ClassSet | undefined, exact: ClassSet): boolean {
    const { group, places, matches } = this
    const { extents, notes, offsets } = places
    const lead = this.seeds.leads[piece]
    if (lead === NO_SEED || places.areHeavy[lead] === 1) return false
    exact.clear()
    matches.beginPiece(group.starts[piece], group.ends[piece])
    for (let place = places.firstPlaces[lead]; place < places.endPlaces[lead]; place++) {
      const extent = extents[notes[place] >> 1]
      if (exact.has(extent.classId) || among?.has(extent.classId) === false) continue
      if (matches.isWhole(this.seeds.all.offsets[lead], extent, offsets[place], (notes[place] & 1) === 1))
        exact.add(extent.classId)
    }
    return exact.usedCount > 0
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
    const points = this.compare(read, undefined, group.findings[read].classes)
    const bases = group.basesOf(read)
    if (points > bases - EDIT_COST * probes) return true
    return points >= CLOSE_SCORE * bases && (this.matches.rivals === 0 || held >= MANY_HELD)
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

  /** Classes that hold all of a cover have every base that a seed could tell of. */
  private settleByCover(read: number, coverSeeds: number): boolean {
    const { classes } = this.group.findings[read]
    const held = this.places.findCommon(this.seeds.firstOf(read), this.seeds.endOf(read), classes)
    if (held < coverSeeds || classes.usedCount === 0) return false
    this.compareLeaders(read)
    return true
  }

  /** In a crowd, only the classes that hold the most seeds are compared. */
  private settleByAll(read: number): void {
    const { classes } = this.group.findings[read]
    if (!this.isCrowded(read)) return void this.compare(read, undefined, classes)
    this.places.findLeaders(this.seeds.firstOf(read), this.seeds.endOf(read), classes)
    this.compareLeaders(read)
  }

  /** Narrows the classes of a read's finding. If they are a crowd they tie, and one stands for all. */
  private compareLeaders(read: number): void {
    const { group, contenders, best } = this
    const { classes } = group.findings[read]
    const areCrowd = classes.size > MAX_COMPARED
    if (areCrowd) {
      contenders.clear()
      contenders.add(classes.first)
    } else contenders.copy(classes)
    // A crowded seed has one place at hand, and those mostly leave no contender room for another match.
    let points = this.compare(read, contenders, best)
    if (this.matches.rivals + 1 < contenders.size || this.matches.fewest + LEAST_POINTS < group.basesOf(read))
      points = this.compare(read, contenders, best, true)
    if (!areCrowd || points === 0) classes.copy(best)
  }

  /** Scores the read against some classes, or all. Writes the best to `best`, and returns their points. */
  private compare(read: number, among: ClassSet | undefined, best: ClassSet, readsCrowds = false): number {
    const { group, matches } = this
    const { leads, firsts, ends } = this.seeds
    const most = among?.size ?? best.limit
    for (let piece = group.firstPieces[read]; piece < group.firstPieces[read + 1]; piece++) {
      matches.beginPiece(group.starts[piece], group.ends[piece])
      if (leads[piece] !== NO_SEED) this.followSeed(leads[piece], among)
      for (let seed = firsts[piece]; seed < ends[piece] && matches.wholeClasses < most; seed++) {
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
    if (crowd === 0 || this.matches.classesAround(this.seeds.all.offsets[seed]) === classes.size) return
    if (places.crowds.sets.meets(crowd, classes)) places.findAgain(seed, classes)
  }

  private followSeed(seed: number, among: ClassSet | undefined): void {
    const { places, matches } = this
    const { classIds, notes } = places
    for (let place = places.firstPlaces[seed]; place < places.endPlaces[seed]; place++) {
      const note = notes[place]
      if (among !== undefined && !among.has(classIds[note >> 1])) continue
      matches.follow(this.seeds.all.offsets[seed], places.extents[note >> 1], places.offsets[place], (note & 1) === 1)
    }
  }
}
