import { sharedLength, SLACK } from '../codec/bytes.js'
import { BRANCH_BITS, branchOff, FEATURE_BITS, spell } from './features.js'

export { FEATURE_BITS }

/** A root gives its CDF as a *place*: a whole number from 0 up to this. */
export const PLACES = 2 ** 30

// The fields of a node. `proto/model.proto` explains them, and the rest of the tables.
export const PREFIX_START = 0
export const DEPTH = 1
export const SPINE = 2
export const FIRST_POSITION = 3
export const PLAIN_BITS = 4
export const SHIFT = 5
export const LEAST_CELL = 6
export const FIRST_CELL = 7
export const NODE_FIELDS = 8

/** A cell has its link in its low bits and its CDF above them, so that one load gives both. */
const LINK_BITS = 12
const LINK_MASK = (1 << LINK_BITS) - 1
export const MAX_START = 2 ** (32 - LINK_BITS) - 1
const START_TO_PLACE = 10
export const MAX_SHAPES = 256
export const MAX_NODES = (1 << LINK_BITS) - MAX_SHAPES

/** A shape splits a cell into `STEPS` parts, and so has one knot more. */
export const STEPS = 16
export const KNOTS = STEPS + 1
/** The last knot: the greatest byte that a straight line reaches in equal steps. */
export const TOP_KNOT = 240
/** How far into its cell a feature lies is given in this many bits, of which the first four are the step. */
export const OFFSET_BITS = 24
const REST_BITS = OFFSET_BITS - 4
export const SHAPE_TOP = TOP_KNOT << REST_BITS
const SHAPE_TO_PLACE = 2 ** START_TO_PLACE / SHAPE_TOP

export function cellOf(start: number, link: number): number {
  return (start << LINK_BITS) | link
}

export function startOf(cell: number): number {
  return cell >>> LINK_BITS
}

export function linkOf(cell: number): number {
  return cell & LINK_MASK
}

export function offsetInCell(feature: number, shift: number): number {
  return ((feature << 1) << (31 - shift)) >>> (32 - OFFSET_BITS)
}

/** The share of a cell's keys that a shape puts below an offset, from 0 up to `SHAPE_TOP`. */
export function shapeAt(shapes: Uint8Array, shape: number, offset: number): number {
  const knot = Math.imul(shape, KNOTS) + (offset >> REST_BITS)
  const below = shapes[knot]
  return ((below << REST_BITS) + Math.imul(shapes[knot + 1] - below, offset & ((1 << REST_BITS) - 1))) | 0
}

/** What follows the last node, and says where its positions and cells end. */
export function endOfNodes(positions: number, cells: number): number[] {
  return new Array<number>(NODE_FIELDS).fill(0).with(FIRST_POSITION, positions).with(FIRST_CELL, cells)
}

export const STRAIGHT = Uint8Array.from({ length: KNOTS }, (_, knot) => (knot * TOP_KNOT) / STEPS)

export interface RootTables {
  nodes: Int32Array
  prefixes: Uint8Array
  positions: Int32Array
  alphabets: Uint8Array
  cells: Int32Array
  shapes: Uint8Array
}

const featureKey = new DataView(new ArrayBuffer(4 + SLACK))

/** A learned CDF over keys of any length, in a few kilobytes of integer tables. It never decreases. */
export class Root implements RootTables {
  readonly nodes: Int32Array
  readonly prefixes: Uint8Array
  readonly positions: Int32Array
  readonly alphabets: Uint8Array
  readonly cells: Int32Array
  readonly shapes: Uint8Array
  /** Only keeps the compiler from dropping the loads that fetch memory ahead. */
  touched = 0
  private readonly prefixView: DataView

  constructor({ nodes, prefixes, positions, alphabets, cells, shapes }: RootTables) {
    this.nodes = nodes
    this.prefixView = new DataView(new ArrayBuffer(prefixes.length + SLACK))
    this.prefixes = new Uint8Array(this.prefixView.buffer, 0, prefixes.length)
    this.prefixes.set(prefixes)
    this.positions = positions
    this.alphabets = alphabets
    this.cells = cells
    this.shapes = shapes
  }

  get nodeCount(): number {
    return this.nodes.length / NODE_FIELDS - 1
  }

  /** What its tables take in memory. */
  get bytes(): number {
    const { nodes, prefixes, positions, alphabets, cells, shapes } = this
    return [nodes, prefixes, positions, alphabets, cells, shapes].reduce((sum, table) => sum + table.byteLength, 0)
  }

  placeOf(key: DataView, start: number, end: number): number {
    const { nodes, cells, prefixView } = this
    // The cell that led here. A key outside the node gets one of its ends.
    let low = 0
    let high = MAX_START
    for (let node = 0, checked = start; ;) {
      const prefix = nodes[node + PREFIX_START]
      const spine = nodes[node + SPINE]
      const spineAt = (start + nodes[node + DEPTH]) | 0
      const spineEnd = (spineAt + spine) | 0
      const at =
        (checked + sharedLength(prefixView, prefix, key, checked, (spineEnd < end ? spineEnd : end) - checked)) | 0
      let feature: number
      if (at === spineEnd) {
        const from = nodes[node + FIRST_POSITION]
        const to = nodes[node + NODE_FIELDS + FIRST_POSITION]
        feature = spell(this.positions, from, to, this.alphabets, nodes[node + PLAIN_BITS], key, at, end)
        feature = (feature + (spine << BRANCH_BITS)) | 0
      } else {
        const isBelow = at === end || key.getUint8(at) < prefixView.getUint8(prefix + at - checked)
        if (at < spineAt) return (isBelow ? low : high) << START_TO_PLACE
        feature = branchOff(spine, at - spineAt, isBelow, key, at, end)
      }
      const shift = nodes[node + SHIFT]
      const number = (feature >> shift) - nodes[node + LEAST_CELL]
      if (number < 0) return low << START_TO_PLACE
      const cell = nodes[node + FIRST_CELL] + number
      if (cell + 1 >= nodes[node + NODE_FIELDS + FIRST_CELL]) return high << START_TO_PLACE
      const link = linkOf(cells[cell])
      low = startOf(cells[cell])
      high = startOf(cells[cell + 1])
      if (link < MAX_SHAPES) {
        const share = shapeAt(this.shapes, link, offsetInCell(feature, shift))
        return ((low << START_TO_PLACE) + (((high - low) * SHAPE_TO_PLACE * share) | 0)) | 0
      }
      node = (link - MAX_SHAPES) * NODE_FIELDS
      checked = at
      this.touchCells(node)
    }
  }

  /** The estimated share of keys below the one that is just these `FEATURE_BITS` bits. */
  cdf(feature: number): number {
    featureKey.setInt32(0, feature << (32 - FEATURE_BITS))
    return this.placeOf(featureKey, 0, 4) / PLACES
  }

  /** A node's cells, and then the end of the last. */
  cellsOf(node: number): Int32Array {
    const at = node * NODE_FIELDS + FIRST_CELL
    return this.cells.subarray(this.nodes[at], this.nodes[at + NODE_FIELDS])
  }

  /** Whether the shapes and cells never decrease, and each node keeps to its parent's cell. Only then are answers right. */
  isMonotone(): boolean {
    const { shapes, nodeCount } = this
    if (!(nodeCount >= 1) || shapes.length % KNOTS !== 0) return false
    if (shapes.some((knot, at) => knot > ((at + 1) % KNOTS === 0 ? TOP_KNOT : shapes[at + 1]))) return false
    for (let node = 0; node < nodeCount; node++) {
      const cells = this.cellsOf(node)
      for (let i = 0; i + 1 < cells.length; i++) {
        if (!this.isSoundCell(node, linkOf(cells[i]), startOf(cells[i]), startOf(cells[i + 1]))) return false
      }
    }
    return true
  }

  /** A node that few keys come to is not in the cache. This fetches its cells while its prefix is being checked. */
  private touchCells(node: number): void {
    const { nodes, cells } = this
    const first = nodes[node + FIRST_CELL]
    const last = nodes[node + NODE_FIELDS + FIRST_CELL] - 1
    this.touched = cells[first] ^ cells[(first + last) >> 1] ^ cells[last]
  }

  private isSoundCell(node: number, link: number, low: number, high: number): boolean {
    if (link < MAX_SHAPES) return low <= high && link * KNOTS < this.shapes.length
    const child = link - MAX_SHAPES
    if (child <= node || child >= this.nodeCount) return false
    const cells = this.cellsOf(child)
    return low <= startOf(cells[0]) && startOf(cells[cells.length - 1]) <= high
  }
}
