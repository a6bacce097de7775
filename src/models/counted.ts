import { ByteBuffer } from '../codec/bytes.js'
import { Column } from '../codec/column.js'
import { POSITION } from './cost.js'
import { Alphabets, FEATURE_BITS, PLAIN, spell, type Spelling } from './features.js'
import { Grid, type Span } from './grid.js'
import { cellOf, MAX_NODES, MAX_SHAPES, MAX_START, NODE_FIELDS, offsetInCell, Root, STRAIGHT } from './root.js'

/** At least. The cells then take under a byte a leaf. */
export const FENCES_PER_CELL = 6
/** A feature needs no more digits once it has this many values for each fence. */
const SPELLINGS_PER_FENCE = 16
const FENCES_PER_ALPHABET = 64
const MIN_ALPHABETS = 4
/** As `NODE_PRICE`. */
const ALPHABET_PRICE = 100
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
  }

  run(): Counted {
    for (const node of this.pending) this.addNode(node)
    const root = new Root({
      nodes: Int32Array.from([...this.nodes, ...new Int32Array(NODE_FIELDS - 1), this.cells.length]),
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
    const { grid, crowded, ...spelling } = this.cheaperPlan(node, depth)
    const firstCell = cells.length
    this.nodes.push(prefixes.length, depth, positions.length, positions.length + spelling.positions.length)
    this.nodes.push(spelling.plainBits, grid.shift, grid.leastCell, firstCell)
    prefixes.append(fences.data, fences.starts[from] + checked, fences.starts[from] + depth)
    positions.push(...spelling.positions)
    this.addCells(grid)
    for (const cell of level < MAX_LEVELS ? crowded.slice(0, MAX_NODES - pending.length) : []) {
      cells[firstCell + cell] = cellOf(grid.starts[cell], MAX_SHAPES + pending.length)
      pending.push({ ...grid.spanOf(cell), checked: depth, level: level + 1 })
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

  /** Plain bits suit packed keys, and learned alphabets suit text. */
  private cheaperPlan(span: Span, depth: number): Plan {
    const { fences, alphabets } = this
    const { from, to } = span
    const plain = this.plan(span, depth, PLAIN, this.plainFeatures)
    if (plain.cost <= 2 * POSITION * (to - from)) return plain
    const known = alphabets.sizes.length
    const spelling = alphabets.learn(fences, from, to, depth, SPELLINGS_PER_FENCE * (to - from))
    const spelt = this.plan(span, depth, spelling, this.speltFeatures)
    if (spelt.cost + ALPHABET_PRICE * (alphabets.sizes.length - known) < plain.cost) return spelt
    alphabets.sizes.length = known
    return plain
  }

  private plan(span: Span, depth: number, spelling: Spelling, features: Int32Array): Plan {
    this.spellAll(span, depth, spelling, features)
    const grid = new Grid(features, span, this.fencesPerCell)
    const { crowded, cost } = grid.judge()
    return { ...spelling, grid, crowded, cost: cost + POSITION * spelling.positions.length * (span.to - span.from) }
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
