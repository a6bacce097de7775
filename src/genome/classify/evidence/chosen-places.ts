import { lastAtMost } from '../../index/catalog.js'
import type { Extent } from '../../packed/extents.js'
import { PlaceReader } from '../../packed/seed-rows.js'
import type { ClassSet } from '../class-set.js'

const NEAR_EXTENTS = 3

/** Steps through those places of a seed's value that lie in some classes. */
export class ChosenPlaces {
  /** After `next`: the number of the place's extent, its class, and its offset there. */
  extent = 0
  classId = 0
  offset = 0
  readonly reader = new PlaceReader()
  /** Of each extent. The starts have one more, which is infinite. */
  readonly classIds: Int32Array
  private readonly starts: Float64Array
  private readonly ends: Float64Array

  constructor(readonly extents: readonly Extent[]) {
    this.starts = Float64Array.from([...extents.map(({ start }) => start), Infinity])
    this.ends = Float64Array.from(extents, ({ start, length }) => start + length)
    this.classIds = Int32Array.from(extents, ({ classId }) => classId)
  }

  /** The place as one number: twice its extent's, plus 1 if the key lies backwards there. */
  get note(): number {
    return 2 * this.extent + +this.reader.reversed
  }

  begin(start: number): void {
    this.reader.at = start
    this.extent = 0
  }

  /** Returns false if there is no more before `end`. */
  next(bytes: Uint8Array, end: number, classes: ClassSet): boolean {
    const { reader, starts } = this
    for (let { extent } = this; reader.at < end;) {
      const position = reader.nextPlace(bytes)
      // Places rise, and among strains each is mostly in one of the next extents.
      for (let steps = 0; steps < NEAR_EXTENTS && position >= starts[extent + 1]; steps++) extent++
      if (position >= starts[extent + 1]) extent = lastAtMost(starts, position)
      if (position < starts[extent] || position >= this.ends[extent] || !classes.has(this.classIds[extent])) continue
      this.extent = extent
      this.classId = this.classIds[extent]
      this.offset = position - starts[extent]
      return true
    }
    return false
  }
}
