import { wordAt } from '../codec/bytes.js'

/** A model sees this many bits of a key: few enough to stay a small integer in V8, and a whole number of bases. */
export const FEATURE_BITS = 30
export const COARSE_ONE = 2 ** 30
export const FINE_ONE = 2 ** 15
/** The conditional table splits a cell into `STEPS` parts. */
export const STEP_BITS = 4
export const STEPS = 1 << STEP_BITS

/** The feature of a key whose shared prefix ends at `start`. Features never decrease as keys increase. */
export function featureAt(key: DataView, start: number, end: number): number {
  return wordAt(key, start, end) >>> (32 - FEATURE_BITS)
}

/** The fields of `RootTables` in `proto/model.proto`, which explains them. */
export interface RootTables {
  shift: number
  firstCell: number
  coarse: Int32Array
  contextBits: number
  fine: Int32Array
}

/** A learned CDF compiled to integer tables: a cell, then a step given the cell's last bits, then a straight line. */
export class Root implements RootTables {
  readonly shift: number
  readonly firstCell: number
  readonly coarse: Int32Array
  readonly contextBits: number
  readonly fine: Int32Array
  private readonly cells: number
  private readonly stepShift: number
  private readonly stepMask: number
  private readonly restScale: number

  constructor({ shift, firstCell, coarse, contextBits, fine }: RootTables) {
    this.shift = shift
    this.firstCell = firstCell
    this.coarse = coarse
    this.contextBits = contextBits
    this.fine = fine
    this.cells = coarse.length - 1
    this.stepShift = shift - STEP_BITS
    this.stepMask = (STEPS << contextBits) - 1
    this.restScale = 2 ** -this.stepShift
  }

  /** The estimated share of keys below the feature, from 0 to 1. IEEE arithmetic makes it the same everywhere. */
  cdf(feature: number): number {
    const cell = (feature >> this.shift) - this.firstCell
    if (cell < 0) return 0
    if (cell >= this.cells) return 1
    const { coarse, fine, stepShift } = this
    const step = (feature >> stepShift) & this.stepMask
    const at = step + (step >> STEP_BITS)
    const rest = (feature & ((1 << stepShift) - 1)) * this.restScale
    const withinCell = (fine[at] + (fine[at + 1] - fine[at]) * rest) * (1 / FINE_ONE)
    return (coarse[cell] + (coarse[cell + 1] - coarse[cell]) * withinCell) * (1 / COARSE_ONE)
  }

  /** Whether the tables are well formed and never decrease. Only such a root gives right answers. */
  isMonotone(): boolean {
    const { shift, coarse, contextBits, fine } = this
    if (shift < STEP_BITS || shift > FEATURE_BITS || contextBits > 16) return false
    if (coarse.length < 2 || fine.length !== (STEPS + 1) << contextBits) return false
    for (let row = 0; row < fine.length; row += STEPS + 1) {
      if (!risesWithin(fine, row, row + STEPS + 1, FINE_ONE)) return false
    }
    return risesWithin(coarse, 0, coarse.length, COARSE_ONE)
  }
}

function risesWithin(values: Int32Array, start: number, end: number, top: number): boolean {
  let previous = 0
  for (let i = start; i < end; i++) {
    if (values[i] < previous) return false
    previous = values[i]
  }
  return previous <= top
}
