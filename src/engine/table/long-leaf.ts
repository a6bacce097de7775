import { ByteBuffer } from '../../codec/bytes.js'
import type { Leaf } from './leaf.js'
import type { Table } from './table.js'

/** A longer leaf is one huge row, and is neither cached nor read ahead. */
export const MAX_SHORT_LEAF = 1 << 20

let spare: WeakRef<ByteBuffer> | undefined

/** All such leaves pass through one buffer, however many runs are being read. Each is valid until the thread's next. */
export function loadLongLeaf(table: Table, number: number, leaf: Leaf): void {
  const buffer = spare?.deref() ?? new ByteBuffer(0)
  spare = new WeakRef(buffer)
  buffer.reserve(table.index.lengthOf(number))
  table.readLeaf(number, buffer, 0)
  leaf.open(buffer, 0)
}
