// A key costs comparisons only if it shares its slot with a fence. So a retrained root gives each fence a narrow slot
// of its own, and leaves the keys between fences to the slots between. A cell with f fences runs from the middle of an
// even slot across 2f slots, and its row aims the fences at the odd ones. Few shapes of row serve all cells: these
// are the experts, trained in one group for each number of fences.
import { BINS, type Cells } from './cells.js'
import { SLOTS_PER_FENCE } from './directory.js'
import { coarseEntry, FINE_ONE, MAX_COARSE, MAX_ROWS, Root, ROW_LENGTH, STEPS, writeRow } from './root.js'

/** Group `g` is for cells with `g + 1` fences. A cell with more has a row to itself, while rows last. */
export const GROUPS = 8
/** Where in a slot each cell starts. */
export const CELL_PHASE = 0.5
/** The leaves' worth of keys that a slot at a cell's edge is expected to take in from the next cell. */
const SPILL = 0.5
/** The comparisons that a binary search among so many fences takes, about. */
const SEARCH_COST = Float64Array.from({ length: GROUPS + 1 }, (_, fences) => Math.log2(fences + 1))

/** As `fitExperts`, from each expert's weights for the steps of a cell. It gives undefined if they have diverged. */
export function compileExperts(cells: Cells, weights: Float32Array): Root | undefined {
  if (!weights.every(Number.isFinite)) return undefined
  const rows = weights.length / STEPS
  const experts = new Uint16Array(rows * ROW_LENGTH)
  for (let row = 0; row < rows; row++) writeRow(experts, row, weights.subarray(row * STEPS))
  return fitExperts(cells, experts)
}

/** Builds a root in which each cell has the row that costs it the fewest comparisons. `experts` are rows of `fine`. */
export function fitExperts(cells: Cells, experts: Uint16Array): Root {
  const expertRows = experts.length / ROW_LENGTH
  const evenRow = expertRows
  const crowded = crowdedCells(cells).slice(0, MAX_ROWS - evenRow - 1)
  const fine = new Uint16Array((evenRow + 1 + crowded.length) * ROW_LENGTH)
  fine.set(experts)
  writeRow(fine, evenRow, new Float64Array(STEPS))
  const rows = new Uint16Array(cells.cells + 1).fill(evenRow)
  crowded.forEach((cell, i) => {
    rows[cell] = evenRow + 1 + i
    writeRow(fine, rows[cell], aimedSteps(cells.positionsIn(cell)))
  })
  for (let group = 0; group < GROUPS; group++) {
    chooseRows(cells, fine, group + 1, (group * expertRows) / GROUPS, expertRows / GROUPS, rows)
  }
  const slots = cells.positions.length * SLOTS_PER_FENCE
  const unit = Math.min(1 / CELL_PHASE, MAX_COARSE / slots)
  const coarse = Uint32Array.from(cells.firstFence, (fence, cell) =>
    coarseEntry(Math.min(slots, fence * SLOTS_PER_FENCE + CELL_PHASE) * unit, rows[cell]),
  )
  return new Root({ shift: cells.shift, firstCell: cells.firstCell, coarse, fine, experts: expertRows })
}

/** The cells that no group is for, fullest first. */
function crowdedCells(cells: Cells): number[] {
  return Array.from({ length: cells.cells }, (_, cell) => cell)
    .filter((cell) => cells.fenceCount(cell) > GROUPS)
    .sort((a, b) => cells.fenceCount(b) - cells.fenceCount(a))
}

/** The slots to give each step of a cell so that fences at these positions fall near the middles of its odd slots. */
export function aimedSteps(positions: Float64Array): Float64Array {
  const steps = new Float64Array(STEPS)
  for (let gap = 0, from = 0; gap <= positions.length; gap++) {
    const to = gap < positions.length ? positions[gap] * STEPS : STEPS
    const slots = gap === 0 || gap === positions.length ? SLOTS_PER_FENCE / 2 : SLOTS_PER_FENCE
    if (to === from) steps[Math.floor(from)] += slots
    for (let step = Math.floor(from); step < to && from < to; step++) {
      steps[step] += (slots * (Math.min(to, step + 1) - Math.max(from, step))) / (to - from)
    }
    from = to
  }
  return steps
}

/** For each cell with this many fences, sets `rows[cell]` to the cheapest of `count` rows from `firstRow` on. */
function chooseRows(
  cells: Cells,
  fine: Uint16Array,
  fences: number,
  firstRow: number,
  count: number,
  rows: Uint16Array,
): void {
  const edges = Array.from({ length: count }, (_, i) => slotEdges(fine, firstRow + i, fences))
  const massBelow = new Float64Array(BINS + 1)
  for (let cell = 0; cell < cells.cells; cell++) {
    if (cells.fenceCount(cell) !== fences) continue
    for (let bin = 0; bin < BINS; bin++) massBelow[bin + 1] = massBelow[bin] + cells.mass[cell * BINS + bin]
    const positions = cells.positionsIn(cell)
    for (let i = 0, least = Infinity; i < count; i++) {
      const cost = cellCost(edges[i], positions, massBelow, least)
      if (cost >= least) continue
      least = cost
      rows[cell] = firstRow + i
    }
  }
}

/** The positions at which the slots of a cell with this row begin. The first and last slots reach past the cell. */
function slotEdges(fine: Uint16Array, row: number, fences: number): Float64Array {
  const slots = fences * SLOTS_PER_FENCE
  const knots = fine.subarray(row * ROW_LENGTH)
  const edges = new Float64Array(slots + 2).fill(Infinity)
  edges[0] = -Infinity
  for (let slot = 1, step = 0; slot <= slots; slot++) {
    const share = ((slot - CELL_PHASE) / slots) * FINE_ONE
    while (step < STEPS && knots[step + 1] <= share) step++
    edges[slot] = (step + (share - knots[step]) / (knots[step + 1] - knots[step])) / STEPS
  }
  return edges
}

/** The comparisons that a cell's keys take, in leaves' worth. It gives up once they reach `limit`. */
function cellCost(edges: Float64Array, positions: Float64Array, massBelow: Float64Array, limit: number): number {
  let cost = 0
  for (let slot = 0, fence = 0; fence < positions.length && cost < limit;) {
    while (edges[slot + 1] <= positions[fence]) slot++
    const first = fence
    while (fence < positions.length && positions[fence] < edges[slot + 1]) fence++
    cost += SEARCH_COST[fence - first] * (massAt(massBelow, edges[slot + 1]) - massAt(massBelow, edges[slot]))
  }
  return cost
}

function massAt(massBelow: Float64Array, position: number): number {
  if (position < 0) return -SPILL
  if (position >= 1) return massBelow[BINS] + SPILL
  const bin = (position * BINS) | 0
  return massBelow[bin] + (massBelow[bin + 1] - massBelow[bin]) * (position * BINS - bin)
}
