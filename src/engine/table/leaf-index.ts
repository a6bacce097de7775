import { ByteBuffer } from '../../codec/bytes.js'
import { Column } from '../../codec/column.js'

// A leaf's *entry* has all that a lookup needs on its way from the root to the leaf, in a quarter of a cache line.
/** The place that the root gives the leaf's fence. It belongs to `Fences`. */
export const PLACE = 0
/** These three belong to the `LeafCache`. */
export const SEGMENT = 1
export const OFFSET = 2
export const OUTLINE = 3
export const ENTRY_FIELDS = 4
/** There are so many entries before the first leaf's and after the last's, so that searches need no bounds. */
const SPARE_ENTRIES = 8

/** Where a leaf's entry starts. */
export function entryOf(leaf: number): number {
  return (leaf + SPARE_ENTRIES) << 2
}

/** Where a leaf's keys and values start and where it ends, each to four bytes and up to 4 KiB from its start. */
export function outlineOf(keys: number, values: number, end: number): number {
  const field = (offset: number): number => Math.min(offset, 4095) >> 2
  return field(keys) | (field(values) << 10) | (field(end) << 20)
}

export function keysIn(outline: number): number {
  return (outline << 2) & 4092
}

export function valuesIn(outline: number): number {
  return (outline >> 8) & 4092
}

export function endIn(outline: number): number {
  return (outline >> 18) & 4092
}

/** Where a table's leaves are, and the key at which each begins. */
export class LeafIndex {
  readonly fences: Column
  /** Leaf `n` spans `offsets[n]` to `offsets[n + 1]` of the file. */
  readonly offsets: Float64Array
  readonly entries: Int32Array
  /** How many of its leaves the cache has had to read. */
  misses = 0

  constructor(stored: ByteBuffer, leaves: number) {
    const { view } = stored
    const starts = new Int32Array(leaves + 1)
    const offsets = new Float64Array(leaves + 1)
    this.offsets = offsets
    this.entries = new Int32Array(entryOf(leaves + SPARE_ENTRIES))
    this.fences = new Column(stored, starts)
    this.fences.count = leaves
    for (let leaf = 0, at = stored.length - 8 * leaves; leaf < leaves; leaf++, at += 8) {
      offsets[leaf + 1] = offsets[leaf] + view.getInt32(at, true)
      starts[leaf + 1] = starts[leaf] + view.getInt32(at + 4, true)
    }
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
    return this.fences.count
  }

  lengthOf(leaf: number): number {
    return this.offsets[leaf + 1] - this.offsets[leaf]
  }

  /** Whether the rows of a key that ends `leaf` may go on in the next, whose fence is then the key's successor. */
  mayContinue(leaf: number, keyLength: number): boolean {
    const keys = this.fences
    return leaf + 1 < keys.count && keys.width(leaf + 1) > keyLength && keys.data.bytes[keys.starts[leaf + 2] - 1] === 0
  }
}
