import { COARSE_ONE, FINE_ONE, Root, STEP_BITS, STEPS } from './root.js'

/** Fences to a cell, at least: a model then costs under two bytes a leaf. */
const FENCES_PER_CELL = 2
/** A row of the conditional table is worth having once this many fences fall in it. */
const FENCES_PER_CONTEXT = 512
const MAX_CONTEXT_BITS = 8

/** Fits a root to sorted features by counting. It needs one pass and no training. */
export function fitCounted(features: Int32Array): Root {
  const first = features[0]
  const last = features[features.length - 1]
  const maxCells = Math.max(2, features.length / FENCES_PER_CELL)
  let shift = STEP_BITS
  while ((last >> shift) - (first >> shift) >= maxCells) shift += 2
  const firstCell = first >> shift
  let contextBits = 0
  while (contextBits < MAX_CONTEXT_BITS && features.length >> (contextBits + 2) >= FENCES_PER_CONTEXT) contextBits += 2
  return new Root({
    shift,
    firstCell,
    coarse: countCells(features, shift, firstCell, (last >> shift) - firstCell + 1),
    contextBits,
    fine: countSteps(features, shift, contextBits),
  })
}

/** The rank at each cell's start, interpolated between the features on either side of it. */
function countCells(features: Int32Array, shift: number, firstCell: number, cells: number): Int32Array {
  const coarse = new Int32Array(cells + 1)
  let next = 0
  for (let cell = 1; cell < cells; cell++) {
    const edge = (firstCell + cell) << shift
    while (features[next] < edge) next++
    const rank = next - (features[next] - edge) / (features[next] - features[next - 1])
    coarse[cell] = (rank / features.length) * COARSE_ONE
  }
  coarse[cells] = COARSE_ONE
  return coarse
}

function countSteps(features: Int32Array, shift: number, contextBits: number): Int32Array {
  const counts = new Int32Array(STEPS << contextBits).fill(1)
  for (let i = 0; i < features.length; i++) counts[(features[i] >> (shift - STEP_BITS)) & (counts.length - 1)]++
  const fine = new Int32Array((STEPS + 1) << contextBits)
  for (let context = 0; context < 1 << contextBits; context++) {
    const row = counts.subarray(context * STEPS, (context + 1) * STEPS)
    const total = row.reduce((sum, count) => sum + count)
    for (let step = 0, below = 0; step < STEPS; step++) {
      below += row[step]
      fine[context * (STEPS + 1) + step + 1] = (below / total) * FINE_ONE
    }
  }
  return fine
}
