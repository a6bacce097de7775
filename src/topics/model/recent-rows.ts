import { withRoom } from '../../codec/column.js'
import { MISSING, WordTable } from '../text/word-table.js'

/** A row follows the two words of its term's hash, its room, and its length. */
const HEAD = 4

/** The rows of the terms that have changed since the filters were built. A filter cannot unlearn, so these overrule it. */
export class RecentRows {
  private data: Int32Array = new Int32Array(HEAD)
  /** The hashes of the terms in the order that they changed, so that a cache of rows can catch up. */
  readonly changes: number[] = []
  /** From a term's hash to its number among these, counting from 1. */
  private numbers: WordTable | undefined
  /** By that number: the place in `data` of the row's length. */
  private readonly places = [0]
  private used = 0

  static unpack(packed: Uint8Array): RecentRows {
    const recent = new RecentRows()
    const data = new Int32Array(new Uint8Array(packed).buffer)
    for (let at = 0; at < data.length; at += 3 + data[at + 2]) {
      recent.set(data[at], data[at + 1], data.subarray(at + 3, at + 3 + data[at + 2]))
    }
    return recent
  }

  get bytes(): number {
    return Int32Array.BYTES_PER_ELEMENT * this.used
  }

  /** Undefined if the term has not changed. */
  get(low: number, high: number): Int32Array | undefined {
    const place = this.places[this.numbers?.get(low, high, 0) ?? MISSING]
    return place === 0 ? undefined : this.data.subarray(place + 1, place + 1 + this.data[place])
  }

  set(low: number, high: number, row: Int32Array): void {
    const { length } = row
    this.numbers ??= new WordTable()
    let number = this.numbers.get(low, high, 0)
    if (number === MISSING) this.numbers.set(low, high, 0, (number = this.places.push(0) - 1))
    let place = this.places[number]
    if (place === 0 || this.data[place - 1] < length) {
      const room = length + (length >> 2) + 1
      this.data = withRoom(this.data, this.used + HEAD + room)
      place = this.places[number] = this.used + HEAD - 1
      this.data[place - 3] = low
      this.data[place - 2] = high
      this.data[place - 1] = room
      this.used += HEAD + room
    }
    this.data[place] = length
    this.data.set(row, place + 1)
    this.changes.push(low, high)
  }

  /** For each term: its hash, the length of its row, and the row. */
  pack(): Uint8Array {
    const { data, places } = this
    const packed = new Int32Array(this.used)
    let size = 0
    for (let number = 1; number < places.length; number++) {
      const place = places[number]
      packed[size++] = data[place - 3]
      packed[size++] = data[place - 2]
      for (let at = place; at <= place + data[place]; at++) packed[size++] = data[at]
    }
    return new Uint8Array(packed.buffer, 0, Int32Array.BYTES_PER_ELEMENT * size)
  }
}
