import type { ByteBuffer } from '../../codec/bytes.js'
import { withRoom } from '../../codec/column.js'
import { keyEndAt, ROW_HEADER, rowEndAt } from '../rows/row-log.js'

/** Listing, hashing or sorting this many entries takes a few milliseconds at most, even before V8 has compiled the code. */
export const ENTRIES_A_STEP = 1 << 13

/** Where the rows of a log are. Entry `i` has its key from `keyStarts[i]` to `keyEnds[i]`. */
export class Entries {
  keyStarts: Int32Array = new Int32Array(16)
  keyEnds: Int32Array = new Int32Array(16)
  count = 0
  listedBytes = 0

  constructor(readonly log: ByteBuffer) {}

  /** Finds where new rows begin, up to `most` of them. Returns whether that was all. */
  list(most = Infinity): boolean {
    const { view, length } = this.log
    let row = this.listedBytes
    for (const limit = this.count + most; row < length && this.count < limit; row = rowEndAt(view, row)) {
      if (this.count === this.keyStarts.length) {
        this.keyStarts = withRoom(this.keyStarts, this.count + 1)
        this.keyEnds = withRoom(this.keyEnds, this.count + 1)
      }
      this.keyStarts[this.count] = row + ROW_HEADER
      this.keyEnds[this.count++] = keyEndAt(view, row)
    }
    this.listedBytes = row
    return row === length
  }

  /** About how many rows the log has, judged by its first. */
  estimate(): number {
    return this.list(ENTRIES_A_STEP) ? this.count : (this.count * this.log.length) / this.listedBytes
  }
}
