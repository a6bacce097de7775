import type { ByteBuffer } from '../../codec/bytes.js'
import type { SequenceBlock } from '../sequence/block.js'
import { writeNumber } from './lines.js'

/** Says which record each window of a block lies in. Windows are asked for in order. */
export class RecordNames {
  private record = 0

  /** Windows are numbered from `overlap` codes before the block. */
  constructor(
    private readonly block: SequenceBlock,
    private readonly overlap: number,
  ) {}

  /** Adds two columns to a line: the record's name, and the window's offset in it. */
  write(window: number, separator: number, out: ByteBuffer): void {
    const { starts, names, firstOffset } = this.block
    const at = window - this.overlap
    while (at >= starts[this.record + 1]) this.record++
    const { record } = this
    out.appendByte(separator)
    out.append(names.data, names.starts[record], names.starts[record + 1])
    out.appendByte(separator)
    writeNumber(at - starts[record] + (record === 0 ? firstOffset : 0), out)
  }
}
