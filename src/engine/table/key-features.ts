import { featureAt } from '../../models/root.js'
import { Rows } from '../rows/rows.js'
import { Leaf } from './leaf.js'
import { MAX_LEAF_ROWS } from './leaf-format.js'
import type { LeafSource } from './leaf-source.js'
import type { Table } from './table.js'

/** The features of a table's keys, in order: all of them, or those of one leaf in every `stride`. */
export function keyFeatures(table: Table, source: LeafSource, stride = 1): Int32Array {
  const { leaves, fences } = table.index
  const features = new Int32Array(Math.min(table.entry.rows, Math.ceil(leaves / stride) * MAX_LEAF_ROWS))
  const leaf = new Leaf()
  const rows = new Rows()
  let count = 0
  for (let number = 0; number < leaves; number += stride) {
    source.load(table, number, leaf)
    rows.clear()
    leaf.decode(0, leaf.rows, rows)
    const { data, starts } = rows.keys
    for (let row = 0; row < leaf.rows; row++) {
      if (row > 0 && leaf.repeatsKey(row)) continue
      features[count++] = featureAt(data.view, starts[row] + fences.prefixLength, starts[row + 1])
    }
  }
  return features.subarray(0, count)
}
