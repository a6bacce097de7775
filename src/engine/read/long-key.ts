// One key may have hundreds of megabytes of parts, as a k-mer of a long repeat does. Most readers want only to know
// whose they are and how many numbers they hold, which is worked out once for each table.
import { countVarints } from '../../codec/varint.js'
import { LEAF_BYTES } from '../table/leaf-format.js'
import { Leaf } from '../table/leaf.js'
import { ReadAhead } from '../table/read-ahead.js'
import type { Table } from '../table/table.js'

/** How many varints a key's rows hold, by tag. */
export type Tail = Map<number, number>

const tails = new WeakMap<Table, Map<number, Tail>>()

/** Only a leaf that holds one huge row is this long. */
export function isLong(table: Table, leaf: number): boolean {
  const { offsets } = table.index
  return offsets[leaf + 1] - offsets[leaf] > 2 * LEAF_BYTES
}

/** Sums up the rows of a key from leaf `first` on. The key must have ended the leaf before. */
export function tailOf(table: Table, first: number, key: DataView, start: number, end: number): Tail {
  if (!tails.has(table)) tails.set(table, new Map())
  const known = tails.get(table)!
  if (!known.has(first)) known.set(first, readTail(table, first, key, start, end))
  return known.get(first)!
}

function readTail(table: Table, first: number, key: DataView, start: number, end: number): Tail {
  const tail: Tail = new Map()
  const source = new ReadAhead()
  const leaf = new Leaf()
  for (let number = first; ; number++) {
    source.load(table, number, leaf)
    let row = leaf.lowerBound(key, start, end)
    if (!leaf.matched) return tail
    do {
      const count = countVarints(leaf.buffer.view, leaf.valueStart(row), leaf.valueStart(row + 1))
      tail.set(leaf.tag(row), (tail.get(leaf.tag(row)) ?? 0) + count)
    } while (++row < leaf.rows && leaf.repeatsKey(row))
    if (row < leaf.rows || !table.index.mayContinue(number, end - start)) return tail
  }
}
