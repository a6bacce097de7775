import { withTop } from '../../index/records.js'
import type { Strands } from '../../sequence/strands.js'
import { writeKmers } from './kmer-records.js'
import { type Spill, type SpilledBlock, spillRecords } from './spill.js'
import { keepInRange, type WordRange } from './word-range.js'
import { workspace } from './workspace.js'

/** The positions of one block span about this many bases at most, so that the entries within it are small integers. */
export const MAX_BLOCK_SPAN = 1 << 28

/** Gathers k-mers, with their positions, into one block of the spill files. */
export class PlacedKmers {
  private readonly words: Int32Array
  private end = 0

  /** `start` is the least position, counted from the start of whatever is being sorted. */
  constructor(
    private readonly spill: Spill,
    private readonly start: number,
    maxRecords: number,
    private readonly range?: WordRange,
  ) {
    this.words = workspace(2 * spill.stride * maxRecords)
  }

  /** Adds the windows from `from` up to `to`, the first of which lies `offset` bases after `start`. */
  addRun(strands: Strands, from: number, to: number, offset: number): void {
    const { words, range, end: first } = this
    this.end = writeKmers(strands, from, to, 2 * offset, true, words, first)
    if (range !== undefined) this.end = keepInRange(words, first, this.end, this.spill.stride, range)
  }

  spillAll(): SpilledBlock {
    const { spill, words, end, start } = this
    const finish = (records: Int32Array): void => addToEntries(records, spill.stride, 2 * start)
    return spillRecords(spill, words.subarray(0, end), words.subarray(end), finish)
  }
}

/** The sum's high bits take the place of the bin, so the records must have been put in their bins. */
function addToEntries(records: Int32Array, stride: number, entry: number): void {
  const high = Math.floor(entry / 2 ** 32) | 0
  const low = entry | 0
  for (let at = 0, end = records.length | 0; at < end; at = (at + stride) | 0) {
    const last = (at + stride - 1) | 0
    const sum = (low + records[last]) | 0
    const carry = (low & ~sum) >>> 31
    records[at] = withTop(records[at], high + carry)
    records[last] = sum
  }
}
