// The time that it takes to find a leaf, predicted from a root and its fences. The prices are nanoseconds, fitted to
// lookups that wait for one another on an x86-64 server. The `models` benchmark shows predictions beside measurements.
import type { Column } from '../codec/column.js'
import { FIRST_POSITION, MAX_START, NODE_FIELDS, PLACES, PREFIX_START, type Root, SPINE, startOf } from './root.js'

/** Looking at the fences around the predicted one. */
const WINDOW = 9
/** A node of the root, each byte that it spells, and each byte of prefix that it checks. */
export const NODE = 21
export const POSITION = 1.5
const PREFIX_BYTE = 0.5
/** Finding that the leaf is not in the window, and each doubling of the distance to it. */
const MISS = 23
const DOUBLING = 4
/** Past the entries that were fetched with the predicted one, a doubling is also a trip to memory. */
const FETCHED_LEAVES = 6
const FAR_DOUBLING = 20
/** Comparing the key with a fence's bytes, which are seldom in the cache. */
const COMPARISON = 100
/** Each byte of a root makes it a little less likely to be in the cache. */
const ROOT_BYTE = 0.00005

/** What is added to a lookup where the root is out by `error` leaves. The window reaches one leaf to either side. */
export function errorCost(error: number): number {
  const beyond = Math.abs(error) - 1
  if (beyond <= 0) return 0
  if (beyond <= 1) return MISS * beyond
  const near = MISS + DOUBLING * doublings(beyond)
  return beyond <= FETCHED_LEAVES ? near : near + FAR_DOUBLING * doublings(beyond / FETCHED_LEAVES)
}

/** A logarithm of straight pieces, which takes a tenth of the time of `Math.log2`. */
export function doublings(count: number): number {
  const whole = 31 - Math.clz32(count)
  return whole + count / (1 << whole) - 1
}

/** What is added to the lookups of all `count` leaves whose fences have one place. The last leaf's keys are past it. */
export function tieCost(count: number): number {
  return (count - 1) * (MISS + COMPARISON * doublings(count + 1))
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
  return WINDOW + ROOT_BYTE * root.bytes + nodeCost(root) + (total + tieCost(tied)) / count
}

/** That of every node, for the share of keys that come to it. */
function nodeCost(root: Root): number {
  const { nodes, nodeCount, prefixes } = root
  let cost = 0
  for (let node = 0, at = 0; node < nodeCount; node++, at += NODE_FIELDS) {
    const cells = root.cellsOf(node)
    const share = node === 0 ? 1 : (startOf(cells[cells.length - 1]) - startOf(cells[0])) / MAX_START
    const spelt = nodes[at + NODE_FIELDS + FIRST_POSITION] - nodes[at + FIRST_POSITION]
    const prefixEnd = node + 1 < nodeCount ? nodes[at + NODE_FIELDS + PREFIX_START] : prefixes.length
    // A key follows about half of a spine.
    const checked = prefixEnd - nodes[at + PREFIX_START] - nodes[at + SPINE] / 2
    cost += share * (NODE + POSITION * spelt + PREFIX_BYTE * checked)
  }
  return cost
}
