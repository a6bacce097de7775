import type { TableFooter } from '#proto/manifest'
import { FilterBank } from '../../bloom/filter-bank.js'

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
}
