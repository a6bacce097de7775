import type { Snapshot } from '../../../engine/index.js'
import type { ClassSet } from '../class-set.js'
import { Matches } from './matches.js'
import type { ReadGroup } from './read-group.js'
import { NO_SEED, type ReadSeeds } from './read-seeds.js'
import type { SeedPlaces } from './seed-places.js'

/** Compares a read with the stored sequence at the places of its seeds. */
export class Comparer {
  readonly matches: Matches
  /** Only keeps the compiler from dropping the loads that fetch memory ahead. */
  touched = 0

  constructor(
    snapshot: Snapshot,
    private readonly group: ReadGroup,
    private readonly seeds: ReadSeeds,
    private readonly places: SeedPlaces,
    classLimit: number,
  ) {
    this.matches = new Matches(snapshot, seeds.all, classLimit)
  }

  /** Starts to fetch the bases at a seed's places in some classes, or all, so that the cache misses of many reads overlap. */
  touch(seed: number, among?: ClassSet): void {
    const { list, firstPlaces, endPlaces } = this.places
    for (let place = firstPlaces[seed]; place < endPlaces[seed]; place++) {
      if (among !== undefined && !among.has(list.classAt(place))) continue
      this.touched ^= this.matches.extender.touch(list.extents[list.notes[place] >> 1], list.offsets[place])
    }
  }

  /** Writes to `exact` the classes that have a piece whole, and returns whether its lead shows any. */
  findExact(piece: number, among: ClassSet | undefined, exact: ClassSet): boolean {
    const { group, places, matches } = this
    const { extents, notes, offsets } = places.list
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

  /** Scores a read against some classes, or all. Writes the best to `best`, and returns their points. */
  compare(read: number, among: ClassSet | undefined, best: ClassSet, readsCrowds = false): number {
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
    const { classIds, extents, notes, offsets } = places.list
    for (let place = places.firstPlaces[seed]; place < places.endPlaces[seed]; place++) {
      const note = notes[place]
      if (among !== undefined && !among.has(classIds[note >> 1])) continue
      matches.follow(this.seeds.all.offsets[seed], extents[note >> 1], offsets[place], (note & 1) === 1)
    }
  }
}
