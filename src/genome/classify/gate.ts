import type { FilterBank } from '../../bloom/filter-bank.js'
import { UNNAMED_CLASS } from '../../engine/rows.js'
import { UNION_LANE } from '../../engine/table/filter-builder.js'
import type { Run } from '../../engine/table/run.js'
import type { Table } from '../../engine/table/table.js'

// What filters say of a k-mer: one of these, or the id of the only class that may hold it.
export const NOBODY = 0
export const UNSURE = -1

/** Each group of lanes is another cache line. Past this many, a row names the classes as fast. */
const MAX_GROUPS = 4
const ROUTE_BITS = 12

/** A table's filter, as seen by someone who cares for certain classes. */
export class Gate {
  /** How many lanes must err together for a class to be named wrongly, in the last answer of `ownerOf`. */
  witnesses = 0
  readonly bits: Uint8Array
  private readonly table: Table
  private readonly filter: FilterBank | undefined
  /** Pairs of a group and its lanes that matter; undefined if there are too many to probe. */
  private readonly watched: number[] | undefined
  private readonly groupWidth: number
  private readonly classIds: number[]
  private readonly seesAllLanes: boolean

  constructor(table: Table, chosen: ReadonlySet<number>) {
    const { classIds, filterGroupWidth } = table.footer
    const masks = new Map<number, number>()
    // Puts and deletes are in the unnamed class, and hide the rows of the others.
    for (const id of classIds.filter((id) => id === UNNAMED_CLASS || chosen.has(id))) {
      const group = Math.floor(table.laneOf(id) / filterGroupWidth)
      masks.set(group, (masks.get(group) ?? 0) | (1 << (table.laneOf(id) % filterGroupWidth)))
    }
    this.table = table
    this.filter = masks.size > 0 ? table.filter : undefined
    this.watched = masks.size === 0 || (this.filter && masks.size <= MAX_GROUPS) ? [...masks].flat() : undefined
    this.bits = this.filter?.bits ?? Uint8Array.of(+(this.watched === undefined))
    this.groupWidth = filterGroupWidth
    this.classIds = classIds
    this.seesAllLanes = classIds.length > 1 && masks.size === Math.ceil((classIds.length + 1) / filterGroupWidth)
  }

  /** A key is of no interest if this bit of `bits` is clear. */
  firstBit(low: number, high: number): number {
    return this.filter === undefined ? 0 : this.filter.firstBit(low, high)
  }

  mayHold(low: number, high: number, classId: number): boolean {
    const lane = this.table.laneOf(classId)
    return lane >= 0 && (this.filter === undefined || this.filter.has(low, high, lane))
  }

  /** For a key whose first bit is set. */
  ownerOf(low: number, high: number): number {
    const { filter, watched, classIds } = this
    this.witnesses = 1
    if (filter === undefined) return UNSURE
    const firstGroup = filter.lanesOf(low, high, 0)
    if ((firstGroup & (1 << UNION_LANE)) === 0) return NOBODY
    if (watched === undefined) return UNSURE
    if (classIds.length === 1) return classIds[0] === UNNAMED_CLASS ? UNSURE : classIds[0]
    let owner = NOBODY
    let others = 0
    for (let i = 0; i < watched.length; i += 2) {
      const group = watched[i]
      const lanes = group === 0 ? firstGroup ^ (1 << UNION_LANE) : filter.lanesOf(low, high, group)
      const passing = lanes & watched[i + 1]
      others |= lanes ^ passing
      if (passing === 0) continue
      if (owner !== NOBODY || (passing & (passing - 1)) !== 0) return UNSURE
      owner = classIds[group * this.groupWidth + (31 - Math.clz32(passing)) - 1]
      if (owner === UNNAMED_CLASS) return UNSURE
    }
    // The union lane speaks for the owner only if no other class can have put the key there.
    if (this.seesAllLanes && others === 0) this.witnesses = 2
    return owner
  }
}

/** The gates of one run. Each is made, and its filter loaded, when a key first comes to it. */
export class RunGates {
  private readonly run: Run
  private readonly chosen: ReadonlySet<number>
  private readonly gates: (Gate | undefined)[]
  /** The place of the table for each value of a key's first bits, or -1 where a table begins among such keys. */
  private readonly routes = new Int32Array(1 << ROUTE_BITS)

  constructor(run: Run, chosen: ReadonlySet<number>) {
    this.run = run
    this.chosen = chosen
    this.gates = run.tables.map(() => undefined)
    for (let place = 1; place < run.tables.length; place++) {
      const [first, second = 0] = run.tables[place].entry.firstKey
      const route = ((first << 8) | second) >> (16 - ROUTE_BITS)
      this.routes.fill(place, route)[route] = -1
    }
  }

  gateFor(key: DataView, start: number, end: number): Gate {
    let place = this.routes[key.getUint16(start) >> (16 - ROUTE_BITS)]
    // Keys of one byte are too short to route so.
    if (place < 0 || end - start < 2) place = Math.max(0, this.run.placeOf(key, start, end))
    return (this.gates[place] ??= new Gate(this.run.tables[place], this.chosen))
  }
}
