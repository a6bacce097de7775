import { FilterBank } from '../../bloom/filter-bank.js'
import { type Column, withRoom } from '../../codec/column.js'
import { hashBytes } from '../../codec/hash.js'
import { classOf, DELETE, type Rows } from '../rows/rows.js'
import { UNION_LANE } from './table-filter.js'

/** About 1% errors. */
const BITS_PER_ENTRY = 10
/** A sixth would take a tenth off the errors, and add a fifth to the time of building and probing. */
const PROBES = 5
/** Wider groups answer for more classes at once, but keys that many classes share then crowd their blocks. */
const GROUP_WIDTH = 8
/** The blocks of this many keys are fetched together, so that their cache misses overlap. */
const TOUCH_BATCH = 128

/** Gathers the hashes of a table's keys, since the filter's size is known only at the end. */
export class FilterBuilder {
  classIds: number[] = []
  classRows: number[] = []
  deletes = 0
  /** Only keeps the compiler from dropping the loads that fetch blocks ahead. */
  touched = 0
  private rows = 0
  private keys = 0
  private hashes: Int32Array = new Int32Array(0)
  /** Each row's place in `classIds`. Left unwritten while there is only one class. */
  private places: Int32Array = new Int32Array(0)
  private placeOfClass: Int32Array = new Int32Array(0)

  reset(expectedRows: number): void {
    this.classIds = []
    this.classRows = []
    this.placeOfClass.fill(0)
    this.rows = this.keys = this.deletes = 0
    this.hashes = withRoom(this.hashes, 2 * expectedRows)
  }

  add({ count, keys, tags }: Rows): void {
    const first = this.rows
    this.hashes = withRoom(this.hashes, 2 * (first + count))
    hashKeys(keys, this.hashes, first)
    this.keys += countKeys(this.hashes, first, first + count)
    for (let from = 0, to = 0; from < count; from = to) {
      to = endOfTag(tags, from, count)
      this.addToClass(tags[from], first + from, first + to)
    }
    this.rows += count
  }

  build(): FilterBank {
    const { rows } = this
    const several = this.classIds.length > 1
    const entries = this.keys + (several ? rows : 0)
    const groupWidth = several ? Math.min(GROUP_WIDTH, this.classIds.length + 1) : 1
    const bank = new FilterBank({ ...FilterBank.shapeFor(entries, BITS_PER_ENTRY, groupWidth), probes: PROBES })
    for (let from = 0; from < rows; from += TOUCH_BATCH) this.addRows(bank, from, Math.min(rows, from + TOUCH_BATCH))
    return bank
  }

  private addRows(bank: FilterBank, from: number, to: number): void {
    const { hashes, places } = this
    let touched = 0
    for (let row = from; row < to; row++) touched ^= bank.touch(hashes[2 * row])
    this.touched = touched
    // One call for both lanes: V8 has not the budget to inline two.
    for (let pass = Math.min(2, this.classIds.length); pass > 0; pass--) {
      for (let row = from; row < to; row++) {
        bank.add(hashes[2 * row], hashes[2 * row + 1], pass === 1 ? UNION_LANE : places[row] + 1)
      }
    }
  }

  private addToClass(tag: number, from: number, to: number): void {
    const id = classOf(tag)
    if (id >= this.placeOfClass.length) this.placeOfClass = withRoom(this.placeOfClass, id + 1)
    if (this.placeOfClass[id] === 0) {
      this.placeOfClass[id] = this.classIds.push(id)
      this.classRows.push(0)
      if (this.classIds.length === 2) this.places = withRoom(this.places, this.hashes.length / 2).fill(0, 0, from)
    }
    const place = this.placeOfClass[id] - 1
    this.classRows[place] += to - from
    if (tag === DELETE) this.deletes += to - from
    if (this.classIds.length === 1) return
    if (to > this.places.length) this.places = withRoom(this.places, to)
    for (let row = from; row < to; row++) this.places[row] = place
  }
}

function hashKeys({ count, starts, data: { view } }: Column, hashes: Int32Array, first: number): void {
  for (let row = 0; row < count; row++) hashBytes(view, starts[row], starts[row + 1], hashes, 2 * (first + row))
}

/** A key's rows are neighbours, and have one hash. */
function countKeys(hashes: Int32Array, from: number, to: number): number {
  let keys = from === 0 ? 1 : 0
  for (let at = 2 * Math.max(1, from); at < 2 * to; at += 2) keys += +(hashes[at] !== hashes[at - 2])
  return keys
}

function endOfTag(tags: Int32Array, from: number, count: number): number {
  let to = from + 1
  while (to < count && tags[to] === tags[from]) to++
  return to
}
