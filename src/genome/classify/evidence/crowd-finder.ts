import { wordAt } from '../../../codec/bytes.js'
import type { RowStream, Snapshot } from '../../../engine/index.js'
import { ClassSet } from '../class-set.js'
import type { ChosenPlaces } from './chosen-places.js'
import { type Crowds, NO_PLACE } from './crowds.js'

/** A read is compared with the sequence of at most so many classes that share a seed. More are a crowd. */
export const MAX_COMPARED = 16
export const NO_CROWD = -1

/**
 * A row costs several times less in a pass over the tables than in a lookup. So once lookups have met this share of the
 * tables in crowds, the rest is read in a pass, this many bytes for each that they go on to meet.
 */
const PASS_SHARE = 1 / 32
const PASS_PACE = 32

/** Tells which seeds' values are crowds, and has `crowds` remember them. */
export class CrowdFinder {
  private readonly holders: ClassSet
  private readonly passAfter: number
  private metBytes = 0
  private passedBytes = 0
  private pass: RowStream | undefined = undefined
  private hasPassed: boolean

  constructor(
    private readonly rows: Snapshot,
    private readonly places: ChosenPlaces,
    private readonly chosen: ClassSet,
    private readonly crowds: Crowds,
  ) {
    this.holders = new ClassSet(chosen.limit)
    this.passAfter = PASS_SHARE * rows.footprint.leaves
    this.hasPassed = chosen.size <= MAX_COMPARED
  }

  /** Takes the two words of a key that was looked up, and its value. Returns its slot in `crowds`, or `NO_CROWD`. */
  meet(high: number, low: number, value: Uint8Array, length: number): number {
    const slot = this.slotFor(high, low, value, 0, length)
    if (slot !== NO_CROWD) this.metBytes += length
    return slot
  }

  readAhead(): void {
    if (this.hasPassed || this.metBytes <= this.passAfter) return
    if (this.pass === undefined && !this.crowds.hasRoomFor(1 / PASS_SHARE)) return void (this.hasPassed = true)
    const pass = (this.pass ??= this.rows.scan())
    while (!this.hasPassed && this.passedBytes < PASS_PACE * (this.metBytes - this.passAfter)) {
      if (pass.next()) this.noteBatch(pass)
      else this.hasPassed = true
    }
    if (this.hasPassed) pass.close()
  }

  private noteBatch({ rows, from, to }: RowStream): void {
    const { keys, values } = rows
    for (let row = from, end = from; row < to; row = end) {
      end = rows.keyEnd(row, to)
      if (values.starts[end] - values.starts[row] <= MAX_COMPARED) continue
      const high = wordAt(keys.data.view, keys.starts[row], keys.starts[row + 1])
      const low = wordAt(keys.data.view, keys.starts[row] + 4, keys.starts[row + 1])
      this.slotFor(high, low, values.data.bytes, values.starts[row], values.starts[end])
    }
    this.passedBytes += values.starts[to] - values.starts[from]
  }

  /** A crowd keeps its place in its first class, if it has just one there. */
  private slotFor(high: number, low: number, value: Uint8Array, start: number, end: number): number {
    const { holders, places, chosen } = this
    let firstClass = chosen.limit
    let offset = NO_PLACE
    let note = 0
    holders.clear()
    for (places.begin(start); places.next(value, end, chosen);) {
      const { classId } = places
      holders.add(classId)
      if (classId > firstClass) continue
      offset = classId < firstClass ? places.offset : NO_PLACE
      firstClass = classId
      note = places.note
    }
    return holders.size > MAX_COMPARED ? this.crowds.add(high, low, holders, offset, note) : NO_CROWD
  }
}
