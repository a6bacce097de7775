import { STEP_BITS } from './root.js'

/** Fences to a cell, at least: the cells then cost under two bytes a leaf. */
const FENCES_PER_CELL = 2

/** The equal cells into which a root divides its table's features. */
export interface Grid {
  shift: number
  firstCell: number
  cells: number
}

/** The finest grid that sorted fences can pay for. */
export function gridFor(fences: Int32Array): Grid {
  const first = fences[0]
  const last = fences[fences.length - 1]
  const maxCells = Math.max(2, fences.length / FENCES_PER_CELL)
  let shift = STEP_BITS
  while ((last >> shift) - (first >> shift) >= maxCells) shift++
  return { shift, firstCell: first >> shift, cells: (last >> shift) - (first >> shift) + 1 }
}
