import type { ByteBuffer } from '../../codec/bytes.js'
import type { Column } from '../../codec/column.js'
import type { Selection } from '../rows/classes.js'
import type { KeyRange } from '../rows/key-range.js'
import type { Rows } from '../rows/rows.js'
import type { Visitor } from './lookup-many.js'
import type { Omitted } from './omitted.js'
import type { Parts } from './parts.js'
import type { ScanOptions } from './scan.js'

/** Rows in key order, a batch at a time: after `next`, those from `from` up to `to`. `Scan` has the details. */
export interface RowStream {
  readonly rows: Rows
  from: number
  readonly to: number
  readonly omitted: Omitted | undefined
  next(): boolean
  close(): void
}

/** The keys and values that users see. `Snapshot` documents the calls, and is one unless the layer derives rows. */
export interface Reader {
  find(key: ByteBuffer, selection: Selection, keepBytes: number): Parts | undefined
  findMany(keys: Column, selection: Selection, keepBytes: number, visit: Visitor): void
  scan(options: ScanOptions): RowStream
  bytesIn(range: KeyRange): number
}
