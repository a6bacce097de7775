import type { TableFooter } from '#proto/manifest'
import { FilterBank } from '../../bloom/filter-bank.js'
import { UNNAMED_CLASS } from '../rows/rows.js'

/** Holds every key of a table. In a table of one class it is that class's lane too. */
export const UNION_LANE = 0

// What filters say of a key: one of these, or the id of the only class that may hold it.
export const NO_CLASS = 0
export const ANY_CLASS = -1

/** Each group of lanes is another cache line. Past this many, a row names the classes as fast. */
const MAX_GROUPS = 4

/** A table's Bloom filter, asked by class. A hash is the two words of `hashBytes`. */
export class TableFilter {
  readonly bits: Uint8Array
  private readonly bank: FilterBank
  /** With several, `classIds[i]` has lane `i + 1`. */
  private readonly classIds: number[]
  private readonly groupWidth: number
  private lanes: Map<number, number> | undefined = undefined

  constructor({ filterBlocks, filterProbes, filterGroupWidth, classIds }: TableFooter, memory: ArrayBufferLike) {
    this.bank = new FilterBank({ blocks: filterBlocks, probes: filterProbes, groupWidth: filterGroupWidth }, memory)
    this.bits = this.bank.bits
    this.classIds = classIds
    this.groupWidth = filterGroupWidth
  }

  /** Starts to fetch the key's block. Use the result, or the compiler drops the load. */
  touch(hash: Int32Array): number {
    return this.bank.touch(hash[0])
  }

  mayHold(hash: Int32Array): boolean {
    return this.bank.has(hash[0], hash[1], UNION_LANE)
  }

  mayHoldIn(hash: Int32Array, classId: number): boolean {
    const { classIds } = this
    if (classIds.length === 1) return classIds[0] === classId && this.mayHold(hash)
    this.lanes ??= new Map(classIds.map((id, place) => [id, place + 1]))
    const lane = this.lanes.get(classId)
    return lane !== undefined && this.bank.has(hash[0], hash[1], lane)
  }

  /** Which of the classes with a 1 in `wanted` may hold the key. A put or a delete may hide any, so gives `ANY_CLASS`. */
  soleClass(hash: Int32Array, wanted: Uint8Array): number {
    const { bank, classIds, groupWidth } = this
    const firstGroup = bank.lanesOf(hash[0], hash[1], 0)
    if ((firstGroup & (1 << UNION_LANE)) === 0) return NO_CLASS
    if (classIds.length === 1) return including(NO_CLASS, classIds[0], wanted)
    if (classIds.length >= MAX_GROUPS * groupWidth) return ANY_CLASS
    let sole = NO_CLASS
    for (let group = 0; group * groupWidth <= classIds.length; group++) {
      let lanes = group === 0 ? firstGroup ^ (1 << UNION_LANE) : bank.lanesOf(hash[0], hash[1], group)
      for (; lanes !== 0; lanes &= lanes - 1) {
        const lane = group * groupWidth + 31 - Math.clz32(lanes & -lanes)
        if (lane <= classIds.length) sole = including(sole, classIds[lane - 1], wanted)
      }
    }
    return sole
  }
}

function including(sole: number, classId: number, wanted: Uint8Array): number {
  if (classId === UNNAMED_CLASS) return ANY_CLASS
  return wanted[classId] === 1 ? eitherClass(sole, classId) : sole
}

/** Joins two answers about one key. */
export function eitherClass(a: number, b: number): number {
  return b === NO_CLASS || a === b ? a : a === NO_CLASS ? b : ANY_CLASS
}
