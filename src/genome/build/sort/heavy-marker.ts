import { Rows } from '../../../engine/index.js'
import type { RowFormat } from '../../index/row-builder.js'
import { endSeedRow, HEAVY_MARK, PlaceReader, SHARED_TAG } from '../../packed/seed-rows.js'

/** A seed with more places in one class is heavy there. Fewer would cost more rows, and more would cost comparisons. */
const MAX_CLASS_PLACES = 32
/** With more places in a whole load, as among thousands of like amplicons, it is heavy in all its classes. */
const MAX_LOAD_PLACES = 4096

/** Turns the sorted places of a load's seeds into their rows: one for each seed, with a mark for each heavy class. */
export class HeavyMarker {
  private readonly out = new Rows()
  private readonly reader = new PlaceReader()
  /** The rows so far of the seed in hand, which may go on in the next batch. */
  private readonly pending = new Rows()
  /** Whether it has had too many places, so that `pending` keeps only the first of each class. */
  private overflowed = false

  constructor(
    private readonly format: RowFormat,
    private readonly heavyBits: Int32Array,
    private readonly write: (rows: Rows) => void,
  ) {}

  add(rows: Rows): void {
    const { out, pending } = this
    const maxBytes = MAX_CLASS_PLACES * this.format.positionBytes
    let row = 0
    while (row < rows.count) {
      if (pending.count > 0 && pending.keys.compare(0, rows.keys, row) !== 0) this.endSeed()
      // Most seeds have one light row, which passes as it is. The batch's last may have more to come.
      const first = row
      while (
        pending.count === 0 &&
        row + 1 < rows.count &&
        rows.values.width(row) <= maxBytes &&
        rows.keyEnd(row, rows.count) === row + 1
      )
        row++
      out.pushRange(rows, first, row)
      this.hold(rows, row++)
    }
    this.write(out)
    out.clear()
  }

  finish(): void {
    if (this.pending.count > 0) this.endSeed()
    this.write(this.out)
  }

  private hold(rows: Rows, row: number): void {
    const { pending } = this
    const { positionBytes } = this.format
    this.overflowed ||= pending.values.data.length + rows.values.width(row) > MAX_LOAD_PLACES * positionBytes
    if (!this.overflowed) return pending.pushFrom(rows, row)
    const { data, starts } = rows.values
    this.setBits(rows, row)
    if (pending.count > 0 && pending.tags[pending.count - 1] === rows.tags[row]) return
    pending.values.data.append(data, starts[row], starts[row] + positionBytes)
    endSeedRow(pending, rows.keys, row, rows.tags[row])
  }

  private endSeed(): void {
    const { out, pending } = this
    const { positionBytes } = this.format
    const { data, starts } = pending.values
    for (let row = 0, end = 0; row < pending.count; row = end) {
      for (end = row + 1; end < pending.count && pending.tags[end] === pending.tags[row];) end++
      const isHeavy = this.overflowed || starts[end] - starts[row] > MAX_CLASS_PLACES * positionBytes
      if (isHeavy) {
        for (let heavy = row; heavy < end; heavy++) this.setBits(pending, heavy)
        out.values.data.appendByte(HEAVY_MARK)
      }
      out.values.data.append(data, starts[row], isHeavy ? starts[row] + positionBytes : starts[end])
    }
    const oneClass = pending.tags.subarray(0, pending.count).every((tag) => tag === pending.tags[0])
    endSeedRow(out, pending.keys, 0, oneClass ? pending.tags[0] : SHARED_TAG)
    pending.clear()
    this.overflowed = false
  }

  private setBits({ values }: Rows, row: number): void {
    const { reader, heavyBits } = this
    // In a tandem repeat many places share a word, which is then set once.
    let word = 0
    let bits = 0
    for (reader.at = values.starts[row]; reader.at < values.starts[row + 1];) {
      const base = reader.next(values.data.bytes) - this.format.firstPosition
      const ownWord = Math.floor(base / 32)
      if (ownWord !== word && bits !== 0) Atomics.or(heavyBits, word, bits)
      bits = (ownWord === word ? bits : 0) | (1 << base)
      word = ownWord
    }
    Atomics.or(heavyBits, word, bits)
  }
}
