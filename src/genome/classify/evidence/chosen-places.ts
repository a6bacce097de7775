import { withRoom } from '../../../codec/column.js'
import { lastAtMost } from '../../../codec/search.js'
import type { Extent } from '../../packed/extents.js'
import { PlaceReader } from '../../packed/seed-rows.js'
import type { ClassSet } from '../class-set.js'

const NEAR_EXTENTS = 4

/** A list of those places of seeds' values that lie in some classes. */
export class ChosenPlaces {
  /** For each place: its offset in its extent, and its note, which is twice the extent's number plus a strand. */
  count = 0
  offsets = new Float64Array(64)
  notes: Int32Array = new Int32Array(64)
  /** Of each extent. The starts go on with two that are infinite. */
  readonly classIds: Int32Array
  private readonly starts: Float64Array
  private readonly lengths: Float64Array
  private readonly reader = new PlaceReader()

  constructor(readonly extents: readonly Extent[]) {
    this.starts = Float64Array.from([...extents.map(({ start }) => start), Infinity, Infinity])
    this.lengths = Float64Array.from(extents, ({ length }) => length)
    this.classIds = Int32Array.from(extents, ({ classId }) => classId)
  }

  classAt(place: number): number {
    return this.classIds[this.notes[place] >> 1]
  }

  add(offset: number, note: number): void {
    this.makeRoom(1)
    this.offsets[this.count] = offset
    this.notes[this.count++] = note
  }

  /** The strand is 1 where the key lies backwards, or the opposite if `flip` is 1. Returns whether any place is a mark. */
  addValue(bytes: Uint8Array, start: number, end: number, classes: ClassSet, flip: number): boolean {
    this.makeRoom(end - start)
    const { reader, starts, lengths, classIds, offsets, notes } = this
    let { count } = this
    let extent = 0
    let hasMark = false
    for (reader.at = start; reader.at < end;) {
      const position = reader.nextPlace(bytes)
      // Places rise, and among strains each is mostly in one of the next extents.
      for (let steps = 0; position >= starts[extent + 1]; steps++)
        extent = steps < NEAR_EXTENTS ? extent + 1 : lastAtMost(starts, position)
      const offset = position - starts[extent]
      if (offset < 0 || offset >= lengths[extent] || !classes.has(classIds[extent])) continue
      hasMark ||= reader.isMark
      offsets[count] = offset
      notes[count++] = (2 * extent + +reader.reversed) ^ flip
    }
    this.count = count
    return hasMark
  }

  private makeRoom(more: number): void {
    const { offsets, count } = this
    if (count + more <= offsets.length) return
    this.notes = withRoom(this.notes, count + more)
    this.offsets = new Float64Array(this.notes.length)
    this.offsets.set(offsets)
  }
}
