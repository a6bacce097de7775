import { firstAtLeast } from '../../codec/search.js'

/** With this many cells for each range, few have a boundary to search for. */
const CELLS_PER_RANGE = 16
const MAX_CELLS = 1 << 16

/** Finds the tags of entries that come in no order, for each of which a binary search would be slow. */
export class TagFinder {
  private readonly lastCell: number
  private readonly cellsPerEntry: number
  /** For each cell, a stretch of entries, how many ranges begin before it. */
  private readonly before: Int32Array

  /** Entries from `classStarts[i]` on are tagged `classTags[i]`. */
  constructor(
    private readonly classStarts: Float64Array,
    private readonly classTags: Int32Array,
  ) {
    const cells = Math.min(MAX_CELLS, CELLS_PER_RANGE * classStarts.length)
    const lastStart = classStarts.at(-1) ?? 0
    // A power of two, so that no product is rounded.
    const span = 2 ** Math.ceil(Math.log2(1 + lastStart / (cells + 1)))
    this.cellsPerEntry = 1 / span
    this.lastCell = Math.floor(lastStart / span) + 1
    this.before = Int32Array.from({ length: this.lastCell + 2 }, (_, cell) => firstAtLeast(classStarts, cell * span))
  }

  tagOf(entry: number): number {
    const { classStarts, classTags } = this
    const cell = Math.min(this.lastCell, entry * this.cellsPerEntry) | 0
    return classTags[firstAtLeast(classStarts, entry + 1, this.before[cell], this.before[cell + 1]) - 1]
  }
}
