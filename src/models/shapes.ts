// Keys do not fill a cell evenly, and cells are uneven in like ways: DNA avoids CG wherever a C comes, and clocks skip
// from 59 to 00. So a few trained shapes serve all the cells of a root, each of which names the one that suits it.
import { errorCost } from './cost.js'
import type { Counted } from './counted.js'
import { cellOf, KNOTS, MAX_START, Root, SHAPE_TOP, shapeAt, startOf, STEPS, STRAIGHT, TOP_KNOT } from './root.js'

/** With fewer fences, a cell's keys are all within the window whatever its shape. */
const MIN_FENCES = 3

/** A cell's fences, and the ranks at which it starts and ends. */
export interface FilledCell {
  cell: number
  from: number
  to: number
  low: number
  high: number
}

/** The cells whose shapes matter. */
export function filledCells({ root, cells }: Counted): FilledCell[] {
  const ranks = cells.length / MAX_START
  const filled: FilledCell[] = []
  for (let from = 0, to = 0; from < cells.length; from = to) {
    const cell = cells[from]
    while (to < cells.length && cells[to] === cell) to++
    if (to - from < MIN_FENCES) continue
    filled.push({ cell, from, to, low: startOf(root.cells[cell]) * ranks, high: startOf(root.cells[cell + 1]) * ranks })
  }
  return filled
}

/** A straight line, and then a shape for each `STEPS` shares, which add up to 1. No step is flat, or keys would tie. */
export function shapesOf(shares: Float32Array): Uint8Array {
  const shapes = new Uint8Array((1 + shares.length / STEPS) * KNOTS)
  shapes.set(STRAIGHT)
  for (let at = KNOTS, share = 0; at < shapes.length; at += KNOTS) {
    for (let knot = 1, below = 0; knot < KNOTS; knot++) {
      below += shares[share++]
      const rounded = Math.max(shapes[at + knot - 1] + 1, Math.round(below * TOP_KNOT))
      shapes[at + knot] = Math.min(rounded, TOP_KNOT - STEPS + knot)
    }
  }
  return shapes
}

/** Gives each cell the shape that costs it least. */
export function withShapes(counted: Counted, shapes: Uint8Array): Root {
  const cells = counted.root.cells.slice()
  for (const filled of filledCells(counted)) {
    const { cell } = filled
    cells[cell] = cellOf(startOf(cells[cell]), cheapestShape(filled, counted.offsets, shapes))
  }
  const { nodes, prefixes, positions, alphabets } = counted.root
  return new Root({ nodes, prefixes, positions, alphabets, cells, shapes })
}

function cheapestShape({ from, to, low, high }: FilledCell, offsets: Int32Array, shapes: Uint8Array): number {
  const slope = (high - low) / SHAPE_TOP
  let best = 0
  for (let shape = 0, least = Infinity; shape * KNOTS < shapes.length && least > 0; shape++) {
    let cost = 0
    for (let fence = from; fence < to && cost < least; fence++) {
      cost += errorCost(low + slope * shapeAt(shapes, shape, offsets[fence]) - fence)
    }
    if (cost >= least) continue
    least = cost
    best = shape
  }
  return best
}
