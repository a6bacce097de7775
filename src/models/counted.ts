import { ByteBuffer } from '../codec/bytes.js'
import { Column } from '../codec/column.js'
import { POSITION } from './cost.js'
import { Alphabets, BRANCH_BITS, branchOff, FEATURE_BITS, MAX_SPINE, PLAIN, spell, type Spelling } from './features.js'
import { Grid, type Span } from './grid.js'
import { cellOf, endOfNodes, MAX_NODES, MAX_SHAPES, MAX_START, offsetInCell, Root, STRAIGHT } from './root.js'

/** At least. The cells then take a third of a byte a leaf, or less, and more of them made lookups no faster. */
export const FENCES_PER_CELL = 12
/** A feature needs no more digits once it has this many values for each fence. */
const SPELLINGS_PER_FENCE = 4
const FENCES_PER_ALPHABET = 64
/** Fewer hardly ever repay an alphabet, and trying takes time. */
const MIN_SPELT_FENCES = 64
/** Where plain bits add no more nanoseconds than this to a lookup, no other feature is tried. */
const CHEAP_ENOUGH = 20
const MIN_ALPHABETS = 4
/** What their bytes must save, in nanoseconds over all of a node's leaves. A spine has many empty cells. */
const ALPHABET_PRICE = 400
const CELL_PRICE = 2
/** Past these, fences that tie are told apart by a binary search. */
const MAX_LEVELS = 16
const MAX_PREFIX_BYTES = 4096

/** A root of straight lines, and where its fences lie: each is `offsets[fence]` into `root.cells[cells[fence]]`. */
export interface Counted {
  root: Root
  cells: Int32Array
  offsets: Int32Array
}

/** Fits a root to a table's fences by counting, with no training. */
export function countFences(fences: Column, fencesPerCell = FENCES_PER_CELL): Counted {
  return new Counter(fences, fencesPerCell).run()
}

/** The same for sorted keys that are just `FEATURE_BITS` long. */
export function fitCounted(features: Int32Array): Root {
  const starts = new Int32Array(features.length + 1).map((_, key) => 4 * key)
  const keys = new Column(new ByteBuffer(4 * features.length), starts)
  features.forEach((feature, key) => keys.data.view.setInt32(4 * key, feature << (32 - FEATURE_BITS)))
  keys.count = features.length
  return countFences(keys).root
}

interface PendingNode extends Span {
  /** The bytes of prefix that the nodes above have checked. */
  checked: number
  level: number
}

interface Plan extends Spelling {
  /** The length of its spine, which is part of the middle fence. */
  spine: number
  grid: Grid
  crowded: number[]
  cost: number
}

/** Makes nodes a level at a time, so that if their numbers run out it is the deepest that go without. */
class Counter {
  private readonly pending: PendingNode[]
  private readonly nodes: number[] = []
  private readonly prefixes = new ByteBuffer()
  private readonly positions: number[] = []
  private readonly cells: number[] = []
  private readonly alphabets: Alphabets
  private readonly fenceCells: Int32Array
  private readonly fenceOffsets: Int32Array
  private readonly plainFeatures: Int32Array
  private readonly speltFeatures: Int32Array
  private readonly spineFeatures: Int32Array

  constructor(
    private readonly fences: Column,
    private readonly fencesPerCell: number,
  ) {
    const { count } = fences
    this.pending = [{ from: 0, to: count, low: 0, high: MAX_START, checked: 0, level: 1 }]
    this.alphabets = new Alphabets(MIN_ALPHABETS + Math.floor(count / FENCES_PER_ALPHABET))
    this.fenceCells = new Int32Array(count)
    this.fenceOffsets = new Int32Array(count)
    this.plainFeatures = new Int32Array(count)
    this.speltFeatures = new Int32Array(count)
    this.spineFeatures = new Int32Array(count)
  }

  run(): Counted {
    for (const node of this.pending) this.addNode(node)
    const root = new Root({
      nodes: Int32Array.from([...this.nodes, ...endOfNodes(this.positions.length, this.cells.length)]),
      prefixes: this.prefixes.contents(),
      positions: new Int32Array(this.positions),
      alphabets: this.alphabets.used,
      cells: new Int32Array(this.cells),
      shapes: STRAIGHT,
    })
    return { root, cells: this.fenceCells, offsets: this.fenceOffsets }
  }

  private addNode(node: PendingNode): void {
    const { fences, prefixes, positions, cells, pending } = this
    const { from, to, checked, level } = node
    const depth = Math.min(fences.shared(from, fences, to - 1), checked + MAX_PREFIX_BYTES)
    const { grid, crowded, spine, plainBits, positions: spelt } = this.cheapestPlan(node, depth)
    const middle = middleOf(node)
    const firstCell = cells.length
    this.nodes.push(prefixes.length, depth, spine, positions.length, plainBits, grid.shift, grid.leastCell, firstCell)
    prefixes.append(fences.data, fences.starts[middle] + checked, fences.starts[middle] + depth + spine)
    positions.push(...spelt)
    this.addCells(grid)
    for (const cell of level < MAX_LEVELS ? crowded.slice(0, MAX_NODES - pending.length) : []) {
      const span = grid.spanOf(cell)
      cells[firstCell + cell] = cellOf(span.low, MAX_SHAPES + pending.length)
      // All the keys of a cell leave the spine at one byte.
      pending.push({
        ...span,
        checked: Math.min(depth + spine, fences.shared(span.from, fences, middle)),
        level: level + 1,
      })
    }
  }

  private addCells({ count, starts, firstFence, features, shift }: Grid): void {
    const { cells, fenceCells, fenceOffsets } = this
    for (let cell = 0; cell < count; cell++) {
      for (let fence = firstFence[cell]; fence < firstFence[cell + 1]; fence++) {
        fenceCells[fence] = cells.length
        fenceOffsets[fence] = offsetInCell(features[fence], shift)
      }
      cells.push(cellOf(starts[cell], 0))
    }
    cells.push(cellOf(starts[count], 0))
  }

  /** Plain bits suit packed keys, alphabets suit text of fixed form, and spines suit hierarchies. */
  private cheapestPlan(span: Span, depth: number): Plan {
    const { fences, alphabets } = this
    const { from, to } = span
    const plain = this.speltPlan(span, depth, PLAIN, this.plainFeatures)
    if (plain.cost <= CHEAP_ENOUGH * (to - from)) return plain
    const branched = this.spinePlan(span, depth)
    const best = branched.cost < plain.cost ? branched : plain
    if (to - from < MIN_SPELT_FENCES) return best
    const known = alphabets.sizes.length
    const spelling = alphabets.learn(fences, from, to, depth, SPELLINGS_PER_FENCE * (to - from))
    const spelt = this.speltPlan(span, depth, spelling, this.speltFeatures)
    if (spelt.cost + ALPHABET_PRICE * (alphabets.sizes.length - known) < best.cost) return spelt
    alphabets.sizes.length = known
    return best
  }

  private speltPlan(span: Span, depth: number, spelling: Spelling, features: Int32Array): Plan {
    this.spellAll(span, depth, spelling, features)
    const grid = new Grid(features, span, this.fencesPerCell)
    const { crowded, cost } = grid.judge()
    const spellingCost = POSITION * spelling.positions.length * (span.to - span.from)
    return { ...spelling, spine: 0, grid, crowded, cost: cost + spellingCost }
  }

  /** The spine is the middle fence, as far as a neighbour goes with it. */
  private spinePlan(span: Span, depth: number): Plan {
    const { fences, spineFeatures: features } = this
    const { starts, data } = fences
    const { from, to } = span
    const middle = middleOf(span)
    const sharedWith = (fence: number): number => fences.shared(fence, fences, middle, depth) - depth
    const reach = Math.max(sharedWith(Math.max(from, middle - 1)), sharedWith(Math.min(to - 1, middle + 1)))
    const spine = Math.min(MAX_SPINE, reach)
    for (let fence = from; fence < to; fence++) {
      const along = Math.min(spine, sharedWith(fence))
      features[fence] = branchOff(
        spine,
        along,
        fence < middle,
        data.view,
        starts[fence] + depth + along,
        starts[fence + 1],
      )
    }
    const grid = new Grid(features, span, this.fencesPerCell, BRANCH_BITS)
    const { crowded, cost } = grid.judge()
    return {
      positions: PLAIN.positions,
      plainBits: BRANCH_BITS,
      spine,
      grid,
      crowded,
      cost: cost + CELL_PRICE * grid.count,
    }
  }

  private spellAll({ from, to }: Span, depth: number, { positions, plainBits }: Spelling, features: Int32Array): void {
    const { starts, data } = this.fences
    const { codes } = this.alphabets
    for (let fence = from; fence < to; fence++) {
      const at = starts[fence] + depth
      features[fence] = spell(positions, 0, positions.length, codes, plainBits, data.view, at, starts[fence + 1])
    }
  }
}

function middleOf({ from, to }: Span): number {
  return (from + to) >> 1
}
