import { SpareBuffer } from '../../codec/spares.js'
import type { Leaf } from './leaf.js'
import type { LeafIndex } from './leaf-index.js'
import type { TableFile } from './table-file.js'

/** What it takes to read a table's leaves. */
export interface Leaves {
  readonly file: TableFile
  readonly index: LeafIndex
}

/** Somewhere to get checked leaves from. A leaf stays valid until the thread's next `load`. */
export interface LeafSource {
  load(table: Leaves, number: number, leaf: Leaf): void
}

/** A longer leaf is one huge row, and is neither cached nor read ahead. */
export const MAX_SHORT_LEAF = 1 << 20

const spare = new SpareBuffer()

/** All such leaves pass through one buffer, however many runs are being read. */
export function loadLongLeaf({ file, index }: Leaves, number: number, leaf: Leaf): void {
  const buffer = spare.withRoom(index.lengthOf(number))
  file.readPack(index, number, buffer, 0)
  leaf.open(buffer, 0)
}
