import { ByteBuffer } from '../../codec/bytes.js'
import { stemEnd } from '../sequence/mate-names.js'

/** The reads of one side of a batch, in a form that can be sent to a worker. */
export interface MateColumns {
  codes: ArrayBufferLike
  starts: Int32Array
  names: ArrayBufferLike
  nameStarts: Int32Array
  first: number
  step: number
}

/**
 * One side of a batch, by read. It copies the columns' fields, because V8 forgets the shape of a worker's messages
 * between batches, and with it the code that read them.
 */
export class Mate {
  codes = new ByteBuffer()
  names = new ByteBuffer()
  private starts: Int32Array = new Int32Array(0)
  private nameStarts: Int32Array = new Int32Array(0)
  private first = 0
  private step = 0

  load({ codes, starts, names, nameStarts, first, step }: MateColumns): this {
    this.codes = new ByteBuffer(codes)
    this.names = new ByteBuffer(names)
    this.starts = starts
    this.nameStarts = nameStarts
    this.first = first
    this.step = step
    return this
  }

  startOf(read: number): number {
    return this.starts[this.first + read * this.step]
  }

  /** After the closing break. */
  endOf(read: number): number {
    return this.starts[this.first + read * this.step + 1]
  }

  basesOf(read: number): number {
    return this.endOf(read) - 1 - this.startOf(read)
  }

  /** A pair's name leaves out the mark of its first mate. */
  writeName(read: number, isPair: boolean, out: ByteBuffer): void {
    const start = this.nameStarts[this.first + read * this.step]
    const end = this.nameStarts[this.first + read * this.step + 1]
    out.append(this.names, start, isPair ? stemEnd(this.names.bytes, start, end) : end)
  }
}
