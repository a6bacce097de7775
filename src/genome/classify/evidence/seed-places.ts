import { Column, withRoom } from '../../../codec/column.js'
import { type Parts, type Snapshot, WHOLE } from '../../../engine/index.js'
import { type Extent, Extents } from '../../packed/extents.js'
import { SEED_KEYSPACE } from '../../packed/seed-rows.js'
import type { Minimizers } from '../../sequence/minimizers.js'
import type { ClassSet } from '../class-set.js'
import { ChosenPlaces } from './chosen-places.js'
import { CrowdFinder, MAX_COMPARED, NO_CROWD } from './crowd-finder.js'
import { Crowds, NO_PLACE } from './crowds.js'
import type { SeedList } from './read-seeds.js'

/**
 * Looks up seeds. Each gets its places in the chosen classes. If those are a crowd it gets their set, and
 * only the place that `crowds` has.
 */
export class SeedPlaces {
  readonly extents: readonly Extent[]
  /** Of each extent. */
  readonly classIds: Int32Array
  readonly crowds: Crowds
  /** For each seed: the number of its set in `crowds` or 0, and its range of the places below. */
  crowdOf: Int32Array = new Int32Array(64)
  firstPlaces: Int32Array = new Int32Array(64)
  endPlaces: Int32Array = new Int32Array(64)
  /** For each seed, 1 if it is heavy in some class, and so lists only its first place there. */
  areHeavy: Int32Array = new Int32Array(64)
  /** For each place: its offset in its extent, and twice the extent's number, plus 1 if the read lies backwards there. */
  count = 0
  offsets = new Float64Array(64)
  notes: Int32Array = new Int32Array(64)
  /** Only keeps the compiler from dropping the loads that fetch memory ahead. */
  touched = 0
  /** For each seed: the two words of its key, and 1 if that is the reverse complement of what the read has. */
  private words: Int32Array = new Int32Array(128)
  private flips: Int32Array = new Int32Array(64)
  /** How many seeds have their entries in the lists above. */
  private admitted = 0
  /** The seed of each key. */
  private asked: Int32Array = new Int32Array(64)
  private readonly keys = new Column()
  private readonly rows: Snapshot
  private readonly places: ChosenPlaces
  private readonly crowdFinder: CrowdFinder

  constructor(
    snapshot: Snapshot,
    private readonly seeds: Minimizers,
    private readonly chosen: ClassSet,
    crowdBytes: number,
  ) {
    this.rows = snapshot.keyspace(SEED_KEYSPACE)
    this.extents = Extents.of(snapshot).indexed
    this.places = new ChosenPlaces(this.extents)
    this.classIds = this.places.classIds
    this.crowds = new Crowds(crowdBytes)
    this.crowdFinder = new CrowdFinder(this.rows, this.places, chosen, this.crowds)
  }

  /** Call it when the seeds are cleared. */
  clear(): void {
    this.crowdFinder.readAhead()
    this.crowds.trim()
    this.count = this.admitted = 0
  }

  /** Looks up the seeds of a list, and empties it. Any that have not been looked up have no places. */
  find(wanted: SeedList): void {
    const { keys, rows } = this
    const { seeds, count } = wanted
    this.admitNewSeeds()
    if (count === 0) return
    wanted.count = 0
    this.readKeys(seeds, count)
    if (this.crowds.count > 0) this.recallAll(seeds, count)
    this.writeKeys(seeds, count)
    rows.findMany(keys, rows.classes.all, WHOLE, this.take)
  }

  isHeld(seed: number): boolean {
    return this.crowdOf[seed] !== 0 || this.firstPlaces[seed] < this.endPlaces[seed]
  }

  /** Gives a crowded seed its places in a few classes. */
  findAgain(seed: number, classes: ClassSet): void {
    const { mers, offsets } = this.seeds
    this.keys.clear()
    mers.writeKey(mers.originOf(offsets[seed]), this.keys.data)
    this.list(seed, this.rows.find(this.keys.data)!, classes)
  }

  /** Writes to `out` the classes of a seed, or those that are also in `within`. */
  copyHolders(seed: number, out: ClassSet, within?: ClassSet): void {
    if (this.crowdOf[seed] !== 0) return this.crowds.sets.copyTo(out, this.crowdOf[seed], within)
    out.clear()
    for (let place = this.firstPlaces[seed]; place < this.endPlaces[seed]; place++) {
      const id = this.classIds[this.notes[place] >> 1]
      if (within === undefined || within.has(id)) out.add(id)
    }
  }

  private admitNewSeeds(): void {
    const { count } = this.seeds
    if (count === this.admitted) return
    if (count > this.flips.length) this.makeRoomForSeeds(2 * count)
    for (const column of [this.crowdOf, this.firstPlaces, this.endPlaces, this.areHeavy])
      column.fill(0, this.admitted, count)
    this.admitted = count
  }

  private readKeys(seeds: Int32Array, count: number): void {
    const { offsets, mers } = this.seeds
    const { words, flips } = this
    for (let i = 0; i < count; i++) {
      const seed = seeds[i]
      const origin = mers.originOf(offsets[seed])
      flips[seed] = mers.strandOf(origin)
      words[2 * seed] = mers.keyWord(origin, 0)
      words[2 * seed + 1] = mers.keyWords > 1 ? mers.keyWord(origin, 1) : 0
    }
  }

  /** Those of the seeds that are not known to be crowded. */
  private writeKeys(seeds: Int32Array, count: number): void {
    const { keys, words, asked, crowdOf } = this
    const { keyBytes } = this.seeds.mers
    keys.clear()
    keys.reserve(count, count * keyBytes)
    const { starts, data } = keys
    const { view } = data
    let item = 0
    let at = 0
    for (let i = 0; i < count; i++) {
      const seed = seeds[i]
      if (crowdOf[seed] !== 0) continue
      view.setInt32(at, words[2 * seed])
      view.setInt32(at + 4, words[2 * seed + 1])
      asked[item++] = seed
      starts[item] = at = (at + keyBytes) | 0
    }
    keys.count = item
    data.length = at
  }

  private recallAll(seeds: Int32Array, count: number): void {
    const { crowds, words } = this
    let touched = 0
    for (let i = 0; i < count; i++) touched ^= crowds.touch(words[2 * seeds[i]], words[2 * seeds[i] + 1])
    this.makeRoomForPlaces(count)
    for (let i = 0; i < count; i++) this.recall(seeds[i], crowds.slotOf(words[2 * seeds[i]], words[2 * seeds[i] + 1]))
    for (let i = 0; i < count; i++) touched ^= crowds.sets.pool[this.crowdOf[seeds[i]]]
    this.touched = touched
  }

  private recall(seed: number, slot: number): void {
    const { crowds } = this
    this.crowdOf[seed] = crowds.setAt(slot)
    this.firstPlaces[seed] = this.count
    if (crowds.setAt(slot) !== 0 && crowds.offsetAt(slot) !== NO_PLACE) {
      this.offsets[this.count] = crowds.offsetAt(slot)
      this.notes[this.count++] = crowds.noteAt(slot) ^ this.flips[seed]
    }
    this.endPlaces[seed] = this.count
  }

  private readonly take = (item: number, parts: Parts): void => {
    const { words } = this
    const seed = this.asked[item]
    const first = this.count
    this.list(seed, parts, this.chosen)
    if (this.count - first <= MAX_COMPARED) return
    const { bytes, length } = parts.values.data
    const slot = this.crowdFinder.meet(words[2 * seed], words[2 * seed + 1], bytes, length)
    if (slot === NO_CROWD) return
    this.count = first
    this.recall(seed, slot)
  }

  /** Lists the seed's places that are in `classes`. */
  private list(seed: number, { values: { data } }: Parts, classes: ClassSet): void {
    const { bytes, length } = data
    this.makeRoomForPlaces(length)
    const { places, offsets, notes } = this
    let { count } = this
    this.firstPlaces[seed] = count
    for (places.begin(0); places.next(bytes, length, classes); count++) {
      if (places.reader.isMark) this.areHeavy[seed] = 1
      offsets[count] = places.offset
      notes[count] = places.note ^ this.flips[seed]
    }
    this.endPlaces[seed] = this.count = count
  }

  private makeRoomForSeeds(count: number): void {
    this.words = withRoom(this.words, 2 * count)
    this.flips = withRoom(this.flips, count)
    this.asked = withRoom(this.asked, count)
    this.crowdOf = withRoom(this.crowdOf, count)
    this.firstPlaces = withRoom(this.firstPlaces, count)
    this.endPlaces = withRoom(this.endPlaces, count)
    this.areHeavy = withRoom(this.areHeavy, count)
  }

  private makeRoomForPlaces(more: number): void {
    const { offsets, count } = this
    if (count + more <= offsets.length) return
    this.notes = withRoom(this.notes, count + more)
    this.offsets = new Float64Array(this.notes.length)
    this.offsets.set(offsets)
  }
}
