import type { TableFooter } from '#proto/manifest'
import { ByteBuffer, compareBytes } from '../../codec/bytes.js'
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

/** A leaf of one row with a long value. Its fence begins with its key, so all but the value is known without reading it. */
export interface BulkyLeaf {
  leaf: number
  tag: number
  keyLength: number
  valueLength: number
}

const BULKY_FIELDS = 4

type Sections = Pick<TableFooter, 'leaves' | 'hasPacks' | 'bulkyLeaves'>

/** Where a table's leaves are, and the key at which each begins. */
export class LeafIndex {
  readonly fences: Column
  /** Leaf `n` spans `offsets[n]` to `offsets[n + 1]` of the leaves as they are read. */
  readonly offsets: Float64Array
  /** The same in the file, where the first leaf of a pack spans the whole pack, and the others nothing. */
  readonly positions: Float64Array
  readonly bulky: Map<number, BulkyLeaf> | undefined
  readonly entries: Int32Array
  /** How many of its leaves the cache has had to read. */
  misses = 0

  constructor(stored: ByteBuffer, { leaves, hasPacks, bulkyLeaves }: Sections) {
    const { view } = stored
    const lengthsAt = stored.length - 8 * leaves
    const storedLengthsAt = lengthsAt - (hasPacks ? 4 * leaves : 0)
    this.offsets = sumsOf(view, lengthsAt, 8, new Float64Array(leaves + 1))
    this.positions = hasPacks ? sumsOf(view, storedLengthsAt, 4, new Float64Array(leaves + 1)) : this.offsets
    this.bulky = bulkyLeaves > 0 ? bulkyBefore(view, storedLengthsAt, bulkyLeaves) : undefined
    this.entries = new Int32Array(entryOf(leaves + SPARE_ENTRIES))
    this.fences = new Column(stored, sumsOf(view, lengthsAt + 4, 8, new Int32Array(leaves + 1)))
    this.fences.count = leaves
  }

  /** The stored form: the fences end to end, the bulky leaves, any lengths in the file, and those of each leaf and fence. */
  static encode(fences: Column, lengths: number[], storedLengths: number[], bulky: BulkyLeaf[]): Buffer {
    const stored = ByteBuffer.from(fences.data.contents())
    const append = (number: number): void => {
      stored.view.setInt32(stored.length, number, true)
      stored.length += 4
    }
    stored.reserve(4 * (BULKY_FIELDS * bulky.length + storedLengths.length + 2 * fences.count))
    for (const { leaf, tag, keyLength, valueLength } of bulky) [leaf, tag, keyLength, valueLength].forEach(append)
    storedLengths.forEach(append)
    for (let leaf = 0; leaf < fences.count; leaf++) {
      append(lengths[leaf])
      append(fences.width(leaf))
    }
    return stored.contents()
  }

  get leaves(): number {
    return this.fences.count
  }

  get hasPacks(): boolean {
    return this.positions !== this.offsets
  }

  lengthOf(leaf: number): number {
    return this.offsets[leaf + 1] - this.offsets[leaf]
  }

  /** The first of the leaves that are read with this one: those of its pack, if it is in one. */
  packStart(leaf: number): number {
    while (this.positions[leaf + 1] === this.positions[leaf]) leaf--
    return leaf
  }

  /** The leaf after them. */
  packEnd(leaf: number): number {
    do leaf++
    while (leaf < this.leaves && this.positions[leaf + 1] === this.positions[leaf])
    return leaf
  }

  /** Compares a bulky leaf's key with another. */
  compareBulky({ leaf, keyLength }: BulkyLeaf, key: DataView, start: number, end: number): number {
    const { data, starts } = this.fences
    return compareBytes(data.view, starts[leaf], starts[leaf] + keyLength, key, start, end)
  }

  /** Whether the rows of a key that ends `leaf` may go on in the next, whose fence is then the key's successor. */
  mayContinue(leaf: number, keyLength: number): boolean {
    const keys = this.fences
    return leaf + 1 < keys.count && keys.width(leaf + 1) > keyLength && keys.data.bytes[keys.starts[leaf + 2] - 1] === 0
  }
}

/** Fills `sums` with the running totals of the numbers that lie `step` bytes apart from `at` on. */
function sumsOf<Sums extends Int32Array | Float64Array>(view: DataView, at: number, step: number, sums: Sums): Sums {
  for (let i = 1; i < sums.length; i++, at += step) sums[i] = sums[i - 1] + view.getInt32(at, true)
  return sums
}

function bulkyBefore(view: DataView, end: number, count: number): Map<number, BulkyLeaf> {
  const bulky = new Map<number, BulkyLeaf>()
  for (let at = end - 4 * BULKY_FIELDS * count; at < end; at += 4 * BULKY_FIELDS) {
    const field = (place: number): number => view.getInt32(at + 4 * place, true)
    bulky.set(field(0), { leaf: field(0), tag: field(1), keyLength: field(2), valueLength: field(3) })
  }
  return bulky
}
