import { lastAtMost } from '../../index/catalog.js'
import type { Extent } from '../../packed/extents.js'
import { PlaceReader } from '../../packed/seed-rows.js'
import type { ClassSet } from '../class-set.js'

/** Steps through those places of a seed's value that lie in some classes. */
export class ChosenPlaces {
  readonly reader = new PlaceReader()
  /** Of each extent. The starts have one more, which is infinite. */
  readonly classIds: Int32Array
  private readonly starts: Float64Array
  private readonly ends: Float64Array
  /** After `next`: the place, and the number of its extent. */
  private position = Infinity
  private extent = 0

  constructor(readonly extents: readonly Extent[]) {
    this.starts = Float64Array.from([...extents.map(({ start }) => start), Infinity])
    this.ends = Float64Array.from(extents, ({ start, length }) => start + length)
    this.classIds = Int32Array.from(extents, ({ classId }) => classId)
  }

  get classId(): number {
    return this.classIds[this.extent]
  }

  get offset(): number {
    return this.position - this.starts[this.extent]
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
    while (reader.at < end) {
      const position = reader.nextPlace(bytes)
      if (position >= starts[this.extent + 1]) this.moveTo(position)
      const { extent } = this
      if (position < starts[extent] || position >= this.ends[extent] || !classes.has(this.classIds[extent])) continue
      this.position = position
      return true
    }
    return false
  }

  /** Places rise, and among strains each is mostly in one of the next extents. */
  private moveTo(position: number): void {
    const { starts, extent } = this
    if (position < starts[extent + 2]) this.extent = extent + 1
    else if (position < starts[extent + 3]) this.extent = extent + 2
    else this.extent = lastAtMost(starts, position)
  }
}
