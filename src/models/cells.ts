import { type Grid, gridFor } from './grid.js'

/** A cell's keys are counted in this many equal bins. */
export const BINS = 32
/** Keys a leaf that are assumed to be spread evenly over its cell, beside those sampled. It steadies a thin sample. */
const PRIOR_KEYS = 8

/** Where a table's fences and keys lie in each cell of its grid. Positions run from 0 to 1 across a cell. */
export class Cells implements Grid {
  readonly shift: number
  readonly firstCell: number
  readonly cells: number
  /** The fences of cell `c` are `firstFence[c]` up to `firstFence[c + 1]`. */
  readonly firstFence: Int32Array
  /** Each fence's position in its cell. */
  readonly positions: Float64Array
  /** The keys in each bin of each cell, in leaves' worth. */
  readonly mass: Float32Array

  constructor(fences: Int32Array, sample: Int32Array) {
    const { shift, firstCell, cells } = gridFor(fences)
    this.shift = shift
    this.firstCell = firstCell
    this.cells = cells
    this.firstFence = new Int32Array(cells + 1)
    this.positions = new Float64Array(fences.length)
    this.mass = new Float32Array(cells * BINS)
    const cellsPerFeature = 2 ** -shift
    for (let i = 0; i < fences.length; i++) {
      this.firstFence[(fences[i] >> shift) - firstCell + 1]++
      this.positions[i] = (fences[i] * cellsPerFeature) % 1
    }
    const weight = 1 / (sample.length / fences.length + PRIOR_KEYS)
    for (let cell = 0; cell < cells; cell++) {
      this.mass.fill((this.firstFence[cell + 1] * PRIOR_KEYS * weight) / BINS, cell * BINS, (cell + 1) * BINS)
      this.firstFence[cell + 1] += this.firstFence[cell]
    }
    for (let i = 0; i < sample.length; i++) {
      const bin = Math.floor((sample[i] * cellsPerFeature - firstCell) * BINS)
      if (bin >= 0 && bin < this.mass.length) this.mass[bin] += weight
    }
  }

  fenceCount(cell: number): number {
    return this.firstFence[cell + 1] - this.firstFence[cell]
  }

  positionsIn(cell: number): Float64Array {
    return this.positions.subarray(this.firstFence[cell], this.firstFence[cell + 1])
  }
}
