import { withRoom } from '../../../codec/column.js'
import { type Parts, type Snapshot, WHOLE } from '../../../engine/index.js'
import { Extents } from '../../packed/extents.js'
import { SeedKeys } from '../../packed/seed-keys.js'
import { SEED_KEYSPACE } from '../../packed/seed-rows.js'
import type { Minimizers } from '../../sequence/minimizers.js'
import type { ClassSet } from '../class-set.js'
import { ChosenPlaces } from './chosen-places.js'
import { CrowdFinder, NO_CROWD } from './crowd-finder.js'
import { type Crowds, NO_PLACE } from './crowds.js'
import type { SeedList } from './read-seeds.js'

/**
 * Looks up seeds. Each gets its places in the chosen classes. If those are a crowd it gets their set, and
 * only the place that `crowds` has.
 */
export class SeedPlaces {
  readonly list: ChosenPlaces
  /** For each seed: the number of its set in `crowds` or 0, and its range of `list`. A strand there is the read's. */
  crowdOf: Int32Array = new Int32Array(64)
  firstPlaces: Int32Array = new Int32Array(64)
  endPlaces: Int32Array = new Int32Array(64)
  /** For each seed, 1 if it is heavy in some class, and so lists only its first place there. */
  areHeavy: Int32Array = new Int32Array(64)
  /** How many seeds have their entries in the lists above. */
  private admitted = 0
  private readonly keys: SeedKeys
  private readonly rows: Snapshot
  private readonly crowdFinder: CrowdFinder

  constructor(
    snapshot: Snapshot,
    private readonly seeds: Minimizers,
    private readonly chosen: ClassSet,
    readonly crowds: Crowds,
  ) {
    this.rows = snapshot.keyspace(SEED_KEYSPACE)
    this.keys = new SeedKeys(seeds)
    this.list = new ChosenPlaces(Extents.of(snapshot).indexed)
    this.crowdFinder = new CrowdFinder(this.list, chosen, this.crowds)
  }

  /** Call it when the seeds are cleared. */
  clear(): void {
    this.list.count = this.admitted = 0
    this.crowds.trim()
  }

  /** Looks up the seeds of a list, and empties it. Any that have not been looked up have no places. */
  find(wanted: SeedList): void {
    const { keys, rows } = this
    const { seeds, count } = wanted
    this.admitNewSeeds()
    if (count === 0) return
    wanted.count = 0
    keys.begin()
    this.readKeys(seeds, count)
    if (this.crowds.count > 0) this.recallAll(seeds, count)
    this.listKeys(seeds, count)
    rows.findMany(keys.column, rows.classes.all, WHOLE, this.take)
  }

  isHeld(seed: number): boolean {
    return this.crowdOf[seed] !== 0 || this.firstPlaces[seed] < this.endPlaces[seed]
  }

  /** Gives a crowded seed its places in a few classes. */
  findAgain(seed: number, classes: ClassSet): void {
    const { keys } = this
    keys.begin()
    keys.list(seed)
    this.listPlaces(seed, this.rows.find(keys.column.data)!, classes)
  }

  /** Writes to `out` the classes of a seed, or those that are also in `within`. */
  copyHolders(seed: number, out: ClassSet, within?: ClassSet): void {
    if (this.crowdOf[seed] !== 0) return this.crowds.sets.copyTo(out, this.crowdOf[seed], within)
    out.clear()
    for (let place = this.firstPlaces[seed]; place < this.endPlaces[seed]; place++) {
      const id = this.list.classAt(place)
      if (within === undefined || within.has(id)) out.add(id)
    }
  }

  private admitNewSeeds(): void {
    const { count } = this.seeds
    if (count === this.admitted) return
    if (count > this.crowdOf.length) this.makeRoomForSeeds(2 * count)
    for (const column of [this.crowdOf, this.firstPlaces, this.endPlaces, this.areHeavy])
      column.fill(0, this.admitted, count)
    this.admitted = count
  }

  private readKeys(seeds: Int32Array, count: number): void {
    for (let i = 0; i < count; i++) this.keys.read(seeds[i])
  }

  /** Those of the seeds that are not known to be crowded. */
  private listKeys(seeds: Int32Array, count: number): void {
    const { keys, crowdOf } = this
    for (let i = 0; i < count; i++) if (crowdOf[seeds[i]] === 0) keys.list(seeds[i])
  }

  private recallAll(seeds: Int32Array, count: number): void {
    const slots = this.crowds.slotsOf(this.keys.words, seeds, count)
    for (let i = 0; i < count; i++) this.recall(seeds[i], slots[i])
    this.crowds.touchSets(count)
  }

  private recall(seed: number, slot: number): void {
    const { crowds, list } = this
    this.crowdOf[seed] = crowds.setAt(slot)
    this.firstPlaces[seed] = list.count
    if (crowds.setAt(slot) !== 0 && crowds.offsetAt(slot) !== NO_PLACE)
      list.add(crowds.offsetAt(slot), crowds.noteAt(slot) ^ this.keys.flips[seed])
    this.endPlaces[seed] = list.count
  }

  private readonly take = (item: number, parts: Parts): void => {
    const { list } = this
    const { words, flips, asked } = this.keys
    const seed = asked[item]
    const first = list.count
    this.listPlaces(seed, parts, this.chosen)
    const slot = this.crowdFinder.meet(words[2 * seed], words[2 * seed + 1], first, flips[seed])
    if (slot === NO_CROWD) return
    this.crowds.lookedUpBytes += parts.values.data.length
    list.count = first
    this.recall(seed, slot)
  }

  private listPlaces(seed: number, { values: { data } }: Parts, classes: ClassSet): void {
    const { list } = this
    this.firstPlaces[seed] = list.count
    if (list.addValue(data.bytes, 0, data.length, classes, this.keys.flips[seed])) this.areHeavy[seed] = 1
    this.endPlaces[seed] = list.count
  }

  private makeRoomForSeeds(count: number): void {
    this.crowdOf = withRoom(this.crowdOf, count)
    this.firstPlaces = withRoom(this.firstPlaces, count)
    this.endPlaces = withRoom(this.endPlaces, count)
    this.areHeavy = withRoom(this.areHeavy, count)
  }
}
