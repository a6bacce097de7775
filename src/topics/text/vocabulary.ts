import { ByteBuffer } from '../../codec/bytes.js'
import { Column, withRoom } from '../../codec/column.js'
import { hashBytes } from '../../codec/hash.js'
import { MISSING, WordTable } from './word-table.js'

/** The number that stands for stop words and numbers. Terms are numbered from 1. */
export const NO_TERM = 0

/** Numbers the terms as they are met. The numbers last only as long as this object, and are never stored. */
export class Vocabulary {
  /** Each term in UTF-8. */
  readonly terms = Column.of([new Uint8Array()])
  /** Two words for each term: its key in the filters. */
  hashes: Int32Array = new Int32Array(1024)
  private readonly numbers = new WordTable()
  private readonly scratch = new ByteBuffer()

  get size(): number {
    return this.terms.count
  }

  /** The number of the term with this hash, or `NO_TERM` if it has not been met. */
  find(low: number, high: number): number {
    return this.numbers.get(low, high, 0)
  }

  numberOfText(term: string): number {
    const { scratch } = this
    scratch.length = 0
    scratch.appendText(term)
    return this.numberOf(scratch, 0, scratch.length)
  }

  numberOf(source: ByteBuffer, start: number, end: number): number {
    const next = this.size
    const hashes = (this.hashes = withRoom(this.hashes, 2 * next + 2))
    hashBytes(source.view, start, end, hashes, 2 * next)
    const known = this.find(hashes[2 * next], hashes[2 * next + 1])
    if (known !== MISSING) return known
    this.numbers.set(hashes[2 * next], hashes[2 * next + 1], 0, next)
    this.terms.push(source, start, end)
    return next
  }
}
