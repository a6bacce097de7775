import { Column, withRoom } from '../../../codec/column.js'
import { type Parts, type Snapshot, WHOLE } from '../../../engine/index.js'
import { lastAtMost } from '../../index/catalog.js'
import { type Extent, Extents } from '../../packed/extents.js'
import { PlaceReader, SEED_KEYSPACE } from '../../packed/seed-rows.js'
import type { Minimizers } from '../../sequence/minimizers.js'
import { ClassSet } from '../class-set.js'
import { Crowds, NO_PLACE } from './crowds.js'

/** A read is compared with the sequence of at most so many classes that share a seed. More are a crowd. */
export const MAX_COMPARED = 16

/**
 * Looks up a list of seeds. Each gets its places in the chosen classes. If those are a crowd it gets their set, and
 * only its place in the first of them, if it has just one there.
 */
export class SeedPlaces {
  readonly extents: readonly Extent[]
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
  /** For each seed, the two words of its key. */
  private words: Int32Array = new Int32Array(64)
  private origins: Int32Array = new Int32Array(64)
  /** The seed of each key. */
  private asked: Int32Array = new Int32Array(64)
  private readonly keys = new Column()
  private readonly reader = new PlaceReader()
  private readonly holders: ClassSet
  private readonly rows: Snapshot
  /** Of each extent. The starts have one more, which is infinite. */
  private readonly starts: Float64Array
  private readonly ends: Float64Array
  private readonly classIds: Int32Array
  /** By class id, where its last extent ends. */
  private readonly classEnds: Float64Array

  constructor(
    snapshot: Snapshot,
    private readonly seeds: Minimizers,
    private readonly chosen: ClassSet,
    crowdBytes: number,
  ) {
    const classLimit = chosen.limit
    this.rows = snapshot.keyspace(SEED_KEYSPACE)
    this.extents = Extents.of(snapshot).indexed
    this.starts = Float64Array.from([...this.extents.map(({ start }) => start), Infinity])
    this.ends = Float64Array.from(this.extents, ({ start, length }) => start + length)
    this.classIds = Int32Array.from(this.extents, ({ classId }) => classId)
    this.classEnds = new Float64Array(classLimit)
    for (const [extent, id] of this.classIds.entries()) this.classEnds[id] = this.ends[extent]
    this.holders = new ClassSet(classLimit)
    this.crowds = new Crowds(crowdBytes)
  }

  findAll(): void {
    const { keys, crowds, rows } = this
    const { count, offsets, mers } = this.seeds
    this.makeRoomForSeeds(count)
    const { origins, words, crowdOf, firstPlaces, endPlaces, areHeavy, asked } = this
    crowds.trim()
    keys.clear()
    this.count = 0
    for (let seed = 0; seed < count; seed++) {
      origins[seed] = mers.originOf(offsets[seed])
      words[2 * seed] = mers.keyWord(origins[seed], 0)
      words[2 * seed + 1] = mers.keyWords > 1 ? mers.keyWord(origins[seed], 1) : 0
      crowdOf[seed] = firstPlaces[seed] = endPlaces[seed] = areHeavy[seed] = 0
    }
    if (crowds.count > 0) this.recallAll(count)
    for (let seed = 0; seed < count; seed++) {
      if (crowdOf[seed] !== 0) continue
      asked[keys.count] = seed
      mers.writeKey(origins[seed], keys.data)
      keys.endItem()
    }
    rows.findMany(keys, rows.classes.all, WHOLE, this.take)
  }

  isHeld(seed: number): boolean {
    return this.crowdOf[seed] !== 0 || this.firstPlaces[seed] < this.endPlaces[seed]
  }

  /** Gives a crowded seed its places in a few classes. */
  findAgain(seed: number, classes: ClassSet): void {
    const { keys } = this
    const ends = classes.size === 1 ? this.classEnds[classes.first] : Infinity
    keys.clear()
    this.seeds.mers.writeKey(this.origins[seed], keys.data)
    this.decode(seed, this.rows.find(keys.data)!, classes, ends)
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

  private recallAll(count: number): void {
    const { crowds, words } = this
    let touched = 0
    for (let seed = 0; seed < count; seed++) touched ^= crowds.touch(words[2 * seed], words[2 * seed + 1])
    if (count > this.notes.length) this.makeRoomForPlaces(count)
    for (let seed = 0; seed < count; seed++) this.recall(seed, crowds.slotOf(words[2 * seed], words[2 * seed + 1]))
    for (let seed = 0; seed < count; seed++) touched ^= crowds.sets.pool[this.crowdOf[seed]]
    this.touched = touched
  }

  private recall(seed: number, slot: number): void {
    const { crowds } = this
    this.crowdOf[seed] = crowds.setAt(slot)
    this.firstPlaces[seed] = this.count
    if (crowds.setAt(slot) !== 0 && crowds.offsetAt(slot) !== NO_PLACE) {
      this.offsets[this.count] = crowds.offsetAt(slot)
      this.notes[this.count++] = crowds.noteAt(slot) ^ this.flipOf(seed)
    }
    this.endPlaces[seed] = this.count
  }

  private readonly take = (item: number, parts: Parts): void => {
    const seed = this.asked[item]
    const first = this.count
    this.decode(seed, parts, this.chosen, Infinity)
    if (this.count - first <= MAX_COMPARED) return
    const { holders, words, notes, classIds } = this
    this.copyHolders(seed, holders)
    if (holders.size <= MAX_COMPARED) return
    const firstClass = holders.first
    let kept = first
    let places = 0
    for (let place = first; place < this.count; place++) {
      if (classIds[notes[place] >> 1] !== firstClass) continue
      kept = place
      places++
    }
    const offset = places === 1 ? this.offsets[kept] : NO_PLACE
    this.count = first
    this.recall(
      seed,
      this.crowds.add(words[2 * seed], words[2 * seed + 1], holders, offset, notes[kept] ^ this.flipOf(seed)),
    )
  }

  /** 1 if the seed's key is the reverse complement of what the read has. */
  private flipOf(seed: number): number {
    return this.seeds.mers.strandOf(this.origins[seed])
  }

  /** Lists the seed's places that are in `classes`. They rise, and none is wanted from `limit` on. */
  private decode(seed: number, { values: { data } }: Parts, classes: ClassSet, limit: number): void {
    if (this.count + data.length > this.notes.length) this.makeRoomForPlaces(this.count + data.length)
    const { reader, starts, ends, classIds, offsets, notes } = this
    const { bytes, length } = data
    const flipped = this.flipOf(seed)
    let { count } = this
    let extent = 0
    this.firstPlaces[seed] = count
    for (reader.at = 0; reader.at < length;) {
      const position = reader.nextPlace(bytes)
      if (position >= limit) break
      // Among strains, each place is mostly in the extent after that of the last.
      if (position >= starts[extent + 1]) extent++
      if (position >= starts[extent + 1]) extent = lastAtMost(starts, position)
      if (position < starts[extent] || position >= ends[extent] || !classes.has(classIds[extent])) continue
      if (reader.isMark) this.areHeavy[seed] = 1
      offsets[count] = position - starts[extent]
      notes[count++] = 2 * extent + (flipped ^ +reader.reversed)
    }
    this.endPlaces[seed] = this.count = count
  }

  private makeRoomForSeeds(count: number): void {
    this.origins = withRoom(this.origins, count)
    this.words = withRoom(this.words, 2 * count)
    this.asked = withRoom(this.asked, count)
    this.crowdOf = withRoom(this.crowdOf, count)
    this.firstPlaces = withRoom(this.firstPlaces, count)
    this.endPlaces = withRoom(this.endPlaces, count)
    this.areHeavy = withRoom(this.areHeavy, count)
  }

  private makeRoomForPlaces(count: number): void {
    const { offsets } = this
    this.notes = withRoom(this.notes, count)
    this.offsets = new Float64Array(this.notes.length)
    this.offsets.set(offsets)
  }
}
