import { ByteBuffer } from '../../codec/bytes.js'
import type { Leaf } from './leaf.js'
import type { LeafIndex } from './leaf-index.js'
import { type LeafSource, type Leaves, loadLongLeaf, MAX_SHORT_LEAF } from './leaf-source.js'

const MIN_SPAN = 1 << 13
const MAX_SPAN = 1 << 18

/** A source for leaves that are visited in order. It reads ever longer stretches, and leaves the cache alone. */
export class ReadAhead implements LeafSource {
  private readonly buffer = new ByteBuffer(0)
  private table: Leaves | undefined = undefined
  private from = 0
  private to = 0
  private span = MIN_SPAN

  constructor(
    private readonly reverse = false,
    /** For a reader who will not ask for bulky leaves. */
    private readonly skipsBulky = false,
  ) {}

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
    const { index, file } = table
    const { offsets } = index
    let from = number
    let to = number + 1
    if (this.reverse) while (from > 0 && this.takes(index, from - 1, offsets[to] - offsets[from - 1])) from--
    else while (to < index.leaves && this.takes(index, to, offsets[to + 1] - offsets[from])) to++
    from = index.packStart(from)
    to = index.packEnd(to - 1)
    this.table = undefined
    this.buffer.reserve(offsets[to] - offsets[from])
    if (!file.readLeaves(index, from, to, this.buffer, 0)) {
      // The damage may be in a leaf that nobody will ask for.
      from = index.packStart(number)
      to = index.packEnd(number)
      file.readPack(index, from, this.buffer, 0)
    }
    this.table = table
    this.from = from
    this.to = to
    this.span = Math.min(2 * this.span, MAX_SPAN)
  }

  /** Whether a stretch should go on to this leaf, with which it would have so many bytes. */
  private takes({ bulky }: LeafIndex, leaf: number, bytes: number): boolean {
    return bytes <= this.span && !(this.skipsBulky && bulky?.has(leaf))
  }
}
