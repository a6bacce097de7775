import { sumVarints } from '../../../codec/varint.js'
import { Rows } from '../../../engine/index.js'

/** Passes on the sorted rows of those k-mers whose counts, in all classes, add up to at least `minCount`. */
export class RareFilter {
  /** Between batches, the rows of the last k-mer, which may go on in the next. */
  private pending = new Rows()
  private out = new Rows()

  constructor(
    private readonly minCount: number,
    private readonly write: (rows: Rows) => void,
  ) {}

  add(rows: Rows): void {
    if (rows.count === 0) return
    const { pending, out } = this
    pending.pushRange(rows, 0, rows.count)
    let last = pending.count - 1
    while (last > 0 && pending.keys.compare(last - 1, pending.keys, last) === 0) last--
    this.passOn(last)
    out.pushRange(pending, last, pending.count)
    pending.clear()
    this.pending = out
    this.out = pending
  }

  finish(): void {
    this.passOn(this.pending.count)
  }

  private passOn(limit: number): void {
    const { pending, out } = this
    const { data, starts } = pending.values
    let first = 0
    for (let row = 0, end = 0; row < limit; row = end) {
      end = pending.keyEnd(row, limit)
      if (sumVarints(data.bytes, starts[row], starts[end]) >= this.minCount) continue
      out.pushRange(pending, first, row)
      first = end
    }
    out.pushRange(pending, first, limit)
    this.write(out)
    out.clear()
  }
}
