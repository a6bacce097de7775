// The time that it takes to find a leaf, predicted from a root and its fences. The prices are nanoseconds, fitted to
// lookups that wait for one another on an x86-64 server. The `models` benchmark shows predictions beside measurements.
import type { Column } from '../codec/column.js'
import { DEPTH, END_POSITION, FIRST_POSITION, linkOf, MAX_SHAPES, MAX_START, NODE_FIELDS, PLACES } from './root.js'
import { type Root, startOf } from './root.js'

/** Looking at the fences around the predicted one. */
const WINDOW = 10
/** A node of the root, each byte that it spells, and each byte of prefix that it checks. */
export const NODE = 14
export const POSITION = 1.5
const PREFIX_BYTE = 0.25
/** Finding that the leaf is not in the window, and each doubling of the distance to it. */
const MISS = 10
const DOUBLING = 8
/** Comparing the key with a fence's bytes. */
const COMPARISON = 18

/** What is added to a lookup where the root is out by `error` leaves. The window reaches one leaf to either side. */
export function errorCost(error: number): number {
  const beyond = Math.abs(error) - 1
  if (beyond <= 0) return 0
  return beyond <= 1 ? MISS * beyond : MISS + DOUBLING * Math.log2(beyond)
}

/** What is added to the lookups of all `count` leaves whose fences have one place. The last leaf's keys are past it. */
export function tieCost(count: number): number {
  return (count - 1) * (MISS + COMPARISON * Math.log2(count + 1))
}

/** The mean over a table's leaves. */
export function costOf(root: Root, fences: Column): number {
  const { starts, count, data } = fences
  let total = 0
  let tied = 0
  for (let fence = 0, previous = -1; fence < count; fence++, tied++) {
    const place = root.placeOf(data.view, starts[fence], starts[fence + 1])
    total += errorCost((place * count) / PLACES - fence)
    if (place !== previous && tied > 0) {
      total += tieCost(tied)
      tied = 0
    }
    previous = place
  }
  return WINDOW + nodeCost(root, 0, 0) + (total + tieCost(tied)) / count
}

/** That of a node and of those under it, each for the share of keys that come to it. */
function nodeCost(root: Root, node: number, checked: number): number {
  const fields = root.nodes.subarray(node * NODE_FIELDS)
  const cells = root.cellsOf(node)
  const share = node === 0 ? 1 : (startOf(cells[cells.length - 1]) - startOf(cells[0])) / MAX_START
  const spelt = fields[END_POSITION] - fields[FIRST_POSITION]
  let cost = share * (NODE + POSITION * spelt + PREFIX_BYTE * (fields[DEPTH] - checked))
  for (const cell of cells) {
    if (linkOf(cell) >= MAX_SHAPES) cost += nodeCost(root, linkOf(cell) - MAX_SHAPES, fields[DEPTH])
  }
  return cost
}
