import { wordAt } from '../../../codec/bytes.js'
import type { RowStream } from '../../../engine/index.js'
import { ClassSet } from '../class-set.js'
import type { ChosenPlaces } from './chosen-places.js'
import { type Crowds, NO_PLACE } from './crowds.js'

/** A read is compared with the sequence of at most so many classes that share a seed. More are a crowd. */
export const MAX_COMPARED = 16
export const NO_CROWD = -1

/** Tells which seeds' values are crowds, and has `crowds` remember them. */
export class CrowdFinder {
  private readonly holders: ClassSet

  constructor(
    private readonly places: ChosenPlaces,
    private readonly chosen: ClassSet,
    private readonly crowds: Crowds,
  ) {
    this.holders = new ClassSet(chosen.limit)
  }

  /** Meets every seed of a batch of rows. */
  meetAll({ rows, from, to }: RowStream): void {
    const { keys, values } = rows
    for (let row = from, end = from; row < to; row = end) {
      end = rows.keyEnd(row, to)
      if (values.starts[end] - values.starts[row] <= MAX_COMPARED) continue
      const high = wordAt(keys.data.view, keys.starts[row], keys.starts[row + 1])
      const low = wordAt(keys.data.view, keys.starts[row] + 4, keys.starts[row + 1])
      this.places.addValue(values.data.bytes, values.starts[row], values.starts[end], this.chosen, 0)
      this.meet(high, low, 0, 0)
      this.places.count = 0
    }
  }

  /**
   * Takes the two words of a key, whose places are listed from `first` on, with their strands flipped by `flip`. Returns
   * its slot in `crowds`, or `NO_CROWD`. A crowd keeps its place in its first class, if it has just one there.
   */
  meet(high: number, low: number, first: number, flip: number): number {
    const { holders, places } = this
    if (places.count - first <= MAX_COMPARED) return NO_CROWD
    let firstClass = holders.limit
    let kept = first
    let isAlone = true
    holders.clear()
    for (let place = first; place < places.count; place++) {
      const classId = places.classAt(place)
      holders.add(classId)
      if (classId > firstClass) continue
      isAlone = classId < firstClass
      firstClass = classId
      kept = place
    }
    if (holders.size <= MAX_COMPARED) return NO_CROWD
    return this.crowds.add(high, low, holders, isAlone ? places.offsets[kept] : NO_PLACE, places.notes[kept] ^ flip)
  }
}
