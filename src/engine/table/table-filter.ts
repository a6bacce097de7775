import type { TableFooter } from '#proto/manifest'
import { FilterBank } from '../../bloom/filter-bank.js'
import { UNNAMED_CLASS } from '../rows/rows.js'

/** Holds every key of a table. In a table of one class it is that class's lane too. */
export const UNION_LANE = 0

/** A table's Bloom filter, asked by class. A hash is the two words of `hashBytes`. */
export class TableFilter {
  readonly bits: Uint8Array
  private readonly bank: FilterBank
  /** With several, `classIds[i]` has lane `i + 1`. */
  private readonly classIds: number[]
  private lanes: Map<number, number> | undefined = undefined

  constructor({ filterBlocks, filterProbes, filterGroupWidth, classIds }: TableFooter, memory: ArrayBufferLike) {
    this.bank = new FilterBank({ blocks: filterBlocks, probes: filterProbes, groupWidth: filterGroupWidth }, memory)
    this.bits = this.bank.bits
    this.classIds = classIds
  }

  /** Starts to fetch the key's block. Use the result, or the compiler drops the load. */
  touch(low: number): number {
    return this.bank.touch(low)
  }

  /**
   * 1 if a read of this class, or of all if it is -1, may find something, and otherwise 0. A read of one class must
   * also see the puts and deletes that hide it, and they are in the unnamed class.
   */
  passes(low: number, high: number, classId: number): number {
    if (classId < 0) return this.bank.probe(low, high, 0, UNION_LANE)
    return +(this.mayHoldIn(low, high, classId) || this.mayHoldIn(low, high, UNNAMED_CLASS))
  }

  private mayHoldIn(low: number, high: number, classId: number): boolean {
    const { classIds } = this
    if (classIds.length === 1) return classIds[0] === classId && this.bank.has(low, high, UNION_LANE)
    this.lanes ??= new Map(classIds.map((id, place) => [id, place + 1]))
    const lane = this.lanes.get(classId)
    return lane !== undefined && this.bank.has(low, high, lane)
  }
}
