import { wordAt } from '../codec/bytes.js'

/** A model sees this many bits of a key: few enough to stay a small integer in V8, and a whole number of bases. */
export const FEATURE_BITS = 30
/** An entry of `coarse` holds a row's number in its low bits and a CDF above them, so that one load gives both. */
const ROW_BITS = 11
export const MAX_ROWS = 1 << ROW_BITS
export const MAX_COARSE = 2 ** 20
export const FINE_ONE = 2 ** 15
/** A row of `fine` splits a cell into `STEPS` parts, and so has one entry more. */
export const STEP_BITS = 4
export const STEPS = 1 << STEP_BITS
export const ROW_LENGTH = STEPS + 1

/** The feature of a key whose shared prefix ends at `start`. Features never decrease as keys increase. */
export function featureAt(key: DataView, start: number, end: number): number {
  return wordAt(key, start, end) >>> (32 - FEATURE_BITS)
}

/** An entry of `coarse`. `cdf` is at most `MAX_COARSE`. */
export function coarseEntry(cdf: number, row: number): number {
  return Math.round(cdf) * MAX_ROWS + row
}

/** Writes the row of `fine` that shares a cell among its steps in proportion to `weights`, or evenly if all are 0. */
export function writeRow(fine: Uint16Array, row: number, weights: ArrayLike<number>): void {
  let total = 0
  for (let step = 0; step < STEPS; step++) total += weights[step]
  for (let step = 1, below = 0; step <= STEPS; step++) {
    below += weights[step - 1]
    fine[row * ROW_LENGTH + step] = (total === 0 ? step / STEPS : below / total) * FINE_ONE
  }
}

/** The fields of `RootTables` in `proto/model.proto`, which explains them. */
export interface RootTables {
  shift: number
  firstCell: number
  coarse: Uint32Array
  fine: Uint16Array
  experts: number
}

/** A learned CDF compiled to integer tables: a cell, then a step of the row that the cell names, then a straight line. */
export class Root implements RootTables {
  readonly shift: number
  readonly firstCell: number
  readonly coarse: Uint32Array
  readonly fine: Uint16Array
  readonly experts: number
  private readonly cells: number
  private readonly stepShift: number
  private readonly restScale: number
  private readonly coarseScale: number

  constructor({ shift, firstCell, coarse, fine, experts }: RootTables) {
    this.shift = shift
    this.firstCell = firstCell
    this.coarse = coarse
    this.fine = fine
    this.experts = experts
    this.cells = coarse.length - 1
    this.stepShift = shift - STEP_BITS
    this.restScale = 2 ** -this.stepShift
    this.coarseScale = 1 / (coarse[this.cells] >>> ROW_BITS)
  }

  /** The estimated share of keys below the feature, from 0 to 1. IEEE arithmetic makes it the same everywhere. */
  cdf(feature: number): number {
    const cell = (feature >> this.shift) - this.firstCell
    if (cell < 0) return 0
    if (cell >= this.cells) return 1
    const { coarse, fine, stepShift } = this
    const entry = coarse[cell]
    const start = entry >>> ROW_BITS
    const at = (entry & (MAX_ROWS - 1)) * ROW_LENGTH + ((feature >> stepShift) & (STEPS - 1))
    const rest = (feature & ((1 << stepShift) - 1)) * this.restScale
    const withinCell = (fine[at] + (fine[at + 1] - fine[at]) * rest) * (1 / FINE_ONE)
    return (start + ((coarse[cell + 1] >>> ROW_BITS) - start) * withinCell) * this.coarseScale
  }

  /** Whether the tables are well formed and never decrease. Only such a root gives right answers. */
  isMonotone(): boolean {
    const { shift, coarse, fine, cells } = this
    const rows = fine.length / ROW_LENGTH
    if (shift < STEP_BITS || shift > FEATURE_BITS || !Number.isInteger(rows) || this.experts > rows) return false
    for (let at = 0; at < fine.length; at++) {
      if (fine[at] > ((at + 1) % ROW_LENGTH === 0 ? FINE_ONE : fine[at + 1])) return false
    }
    for (let cell = 0; cell < cells; cell++) {
      if ((coarse[cell] & (MAX_ROWS - 1)) >= rows) return false
      if (coarse[cell] >>> ROW_BITS > coarse[cell + 1] >>> ROW_BITS) return false
    }
    return cells > 0 && Number.isFinite(this.coarseScale)
  }
}
