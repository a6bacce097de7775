import { ByteBuffer } from '../../codec/bytes.js'
import { Column } from '../../codec/column.js'
import { Fences } from './fences.js'

export const CACHE_NOTE = 3

/** Where a table's leaves are, and the key at which each begins. */
export class LeafIndex {
  readonly fences: Fences
  /** Leaf `n` spans `offsets[n]` to `offsets[n + 1]` of the file. */
  readonly offsets: Float64Array
  /** A few numbers for each leaf, which belong to the `Cache`. */
  readonly cached: Int32Array

  constructor(stored: ByteBuffer, leaves: number, prefixLength: number) {
    const { view } = stored
    const starts = new Int32Array(leaves + 1)
    this.offsets = new Float64Array(leaves + 1)
    this.cached = new Int32Array(CACHE_NOTE * leaves)
    for (let leaf = 0, at = stored.length - 8 * leaves; leaf < leaves; leaf++, at += 8) {
      this.offsets[leaf + 1] = this.offsets[leaf] + view.getInt32(at, true)
      starts[leaf + 1] = starts[leaf] + view.getInt32(at + 4, true)
    }
    const keys = new Column(stored, starts)
    keys.count = leaves
    this.fences = new Fences(keys, prefixLength)
  }

  /** The stored form: the fences end to end, then the length of each leaf and of its fence. */
  static encode(fences: Column, leafLengths: number[]): Buffer {
    const stored = ByteBuffer.from(fences.data.contents())
    stored.reserve(8 * fences.count)
    for (let leaf = 0; leaf < fences.count; leaf++, stored.length += 8) {
      stored.view.setInt32(stored.length, leafLengths[leaf], true)
      stored.view.setInt32(stored.length + 4, fences.width(leaf), true)
    }
    return stored.contents()
  }

  get leaves(): number {
    return this.fences.keys.count
  }

  lengthOf(leaf: number): number {
    return this.offsets[leaf + 1] - this.offsets[leaf]
  }

  /** Whether the rows of a key that ends `leaf` may go on in the next, whose fence is then the key's successor. */
  mayContinue(leaf: number, keyLength: number): boolean {
    const { keys } = this.fences
    return leaf + 1 < keys.count && keys.width(leaf + 1) > keyLength && keys.data.bytes[keys.starts[leaf + 2] - 1] === 0
  }
}
