// Where many classes share a read's seeds, only its *leaders* are compared: the classes that hold the most of them.
import { ClassSet } from '../class-set.js'
import type { Comparer } from './comparer.js'
import { MAX_COMPARED } from './crowd-finder.js'
import { LEAST_POINTS } from './matches.js'
import type { ReadGroup } from './read-group.js'
import type { ReadSeeds } from './read-seeds.js'
import type { SeedPlaces } from './seed-places.js'
import { Votes } from './votes.js'

export class CrowdEvidence {
  private readonly votes: Votes
  private readonly holders: ClassSet
  private readonly contenders: ClassSet
  private readonly best: ClassSet

  constructor(
    private readonly group: ReadGroup,
    private readonly seeds: ReadSeeds,
    private readonly places: SeedPlaces,
    private readonly comparer: Comparer,
    classLimit: number,
  ) {
    this.votes = new Votes(classLimit)
    this.holders = new ClassSet(classLimit)
    this.contenders = new ClassSet(classLimit)
    this.best = new ClassSet(classLimit)
  }

  /** Fills in the findings of some reads. All the seeds of those in `lookedUp` have been looked up already. */
  weigh(reads: number[], lookedUp: number[]): void {
    const { seeds, places } = this
    const covers = reads.map((read) => seeds.takeCover(read))
    places.find(seeds.wanted)
    // Classes that hold all of a cover have every base that a seed could tell of.
    const uncovered = reads.filter((read, n) => this.findCommon(read) < covers[n])
    for (const read of uncovered) seeds.takeBeyondCover(read)
    places.find(seeds.wanted)
    for (const read of [...uncovered, ...lookedUp]) if (this.findCommon(read) === 0) this.countVotes(read)
    const all = [...reads, ...lookedUp]
    for (const read of all) this.touchLeaders(read)
    for (const read of all) this.compareLeaders(read)
  }

  /** If some classes hold every seed that any does, they are the leaders. Returns how many seeds those are, or 0. */
  private findCommon(read: number): number {
    const { places, seeds, holders } = this
    const leaders = this.group.findings[read].classes
    let common: ClassSet | undefined
    let held = 0
    for (let seed = seeds.firstOf(read), end = seeds.endOf(read); seed < end; seed++) {
      if (!places.isHeld(seed)) continue
      const next = common === leaders ? holders : leaders
      places.copyHolders(seed, next, common)
      if (next.usedCount === 0) return 0
      common = next
      held++
    }
    if (common === holders) leaders.copy(holders)
    return held
  }

  private countVotes(read: number): void {
    const { places, seeds, holders, votes } = this
    for (let seed = seeds.firstOf(read); seed < seeds.endOf(read); seed++) {
      places.copyHolders(seed, holders)
      votes.add(holders)
    }
    votes.takeLeaders(this.group.findings[read].classes)
  }

  /** One seed mostly has a place in each class that will be compared. */
  private touchLeaders(read: number): void {
    const { places, seeds } = this
    const { list, firstPlaces, endPlaces, crowdOf } = places
    const leaders = this.group.findings[read].classes
    const { first, size } = leaders
    for (let seed = seeds.firstOf(read); seed < seeds.endOf(read); seed++) {
      if (firstPlaces[seed] === endPlaces[seed]) continue
      const hasThem = size > MAX_COMPARED ? list.classAt(firstPlaces[seed]) === first : crowdOf[seed] === 0
      if (hasThem) return this.comparer.touch(seed, leaders)
    }
  }

  /** Leaders that are a crowd too tie, and the first stands for all. */
  private compareLeaders(read: number): void {
    const { group, comparer, contenders, best } = this
    const { matches } = comparer
    const leaders = group.findings[read].classes
    const areCrowd = leaders.size > MAX_COMPARED
    if (areCrowd) {
      contenders.clear()
      contenders.add(leaders.first)
    } else contenders.copy(leaders)
    // A crowded seed has one place at hand, and those mostly leave no contender room for another match.
    let points = comparer.compare(read, contenders, best)
    if (matches.scorers < contenders.size || matches.fewest + LEAST_POINTS < group.basesOf(read))
      points = comparer.compare(read, contenders, best, true)
    if (!areCrowd || points === 0) leaders.copy(best)
  }
}
