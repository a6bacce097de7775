import { gridFor } from './grid.js'
import { coarseEntry, MAX_COARSE, Root, ROW_LENGTH, STEP_BITS, STEPS, writeRow } from './root.js'

/** A row of the conditional table is worth having once this many fences fall in it. */
const FENCES_PER_CONTEXT = 512
const MAX_CONTEXTS = 256

/** Fits a root to sorted features by counting, with no training. Cells that end in the same bits share a row. */
export function fitCounted(features: Int32Array): Root {
  const { shift, firstCell, cells } = gridFor(features)
  let contexts = 1
  while (contexts < MAX_CONTEXTS && features.length >= 2 * contexts * FENCES_PER_CONTEXT) contexts *= 2
  const coarse = new Uint32Array(cells + 1)
  for (let cell = 0, next = 0; cell < cells; cell++) {
    const edge = (firstCell + cell) << shift
    while (features[next] < edge) next++
    // The rank at the cell's start lies between those of the features on either side of it.
    const rank = next === 0 ? 0 : next - (features[next] - edge) / (features[next] - features[next - 1])
    coarse[cell] = coarseEntry((rank / features.length) * MAX_COARSE, (firstCell + cell) % contexts)
  }
  coarse[cells] = coarseEntry(MAX_COARSE, 0)
  return new Root({ shift, firstCell, coarse, fine: countSteps(features, shift, contexts), experts: 0 })
}

function countSteps(features: Int32Array, shift: number, contexts: number): Uint16Array {
  const counts = new Int32Array(contexts * STEPS).fill(1)
  for (let i = 0; i < features.length; i++) counts[(features[i] >> (shift - STEP_BITS)) & (counts.length - 1)]++
  const fine = new Uint16Array(contexts * ROW_LENGTH)
  for (let row = 0; row < contexts; row++) writeRow(fine, row, counts.subarray(row * STEPS))
  return fine
}
