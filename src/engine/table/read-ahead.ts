import { ByteBuffer } from '../../codec/bytes.js'
import type { Leaf } from './leaf.js'
import { type LeafSource, type Leaves, loadLongLeaf, MAX_SHORT_LEAF } from './leaf-source.js'

const MIN_SPAN = 1 << 13
const MAX_SPAN = 1 << 18

/** A source for leaves that are visited in order. It reads ever longer stretches, and leaves the cache alone. */
export class ReadAhead implements LeafSource {
  private readonly buffer = new ByteBuffer(0)
  private readonly reverse: boolean
  private table: Leaves | undefined = undefined
  private from = 0
  private to = 0
  private span = MIN_SPAN

  constructor(reverse = false) {
    this.reverse = reverse
  }

  load(table: Leaves, number: number, leaf: Leaf): void {
    if (table !== this.table || number < this.from || number >= this.to) {
      if (table.index.lengthOf(number) > MAX_SHORT_LEAF) return loadLongLeaf(table, number, leaf)
      this.read(table, number)
    }
    const { offsets } = table.index
    const at = (offsets[number] - offsets[this.from]) | 0
    leaf.open(this.buffer, at)
  }

  private read(table: Leaves, number: number): void {
    const { offsets, leaves } = table.index
    let from = number
    let to = number + 1
    if (this.reverse) while (from > 0 && offsets[to] - offsets[from - 1] <= this.span) from--
    else while (to < leaves && offsets[to + 1] - offsets[from] <= this.span) to++
    this.table = undefined
    this.buffer.reserve(offsets[to] - offsets[from])
    if (!table.file.readLeaves(offsets[from], offsets[to] - offsets[from], this.buffer, 0)) {
      // The damage may be in a leaf that nobody will ask for.
      table.file.readLeaf(table.index, number, this.buffer, 0)
      from = number
      to = number + 1
    }
    this.table = table
    this.from = from
    this.to = to
    this.span = Math.min(2 * this.span, MAX_SPAN)
  }
}
