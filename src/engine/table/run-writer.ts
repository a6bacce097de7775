import { encodeModel, type Model } from '../../models/snapshot.js'
import { disk, type OpenFile, writeFile } from '../fs/disk.js'
import { type FileSpace, pathOf, takeFileNumber } from '../fs/file-names.js'
import type { Rows } from '../rows/rows.js'
import { removeTableFiles } from './table.js'
import type { TableEntry } from './table-file.js'
import { type Annotator, TableWriter } from './table-writer.js'

/** Work is divided so that tables come out about this size. One table's filter then builds within the L3 cache. */
export const TABLE_ROWS = 4 << 20
export const TABLE_BYTES = 128 << 20
/** A table is cut when its share of the work turns out this many times too large. */
const OVERSHOOT = 2

/** Sorted batches of about this many rows, or bytes, stay in the L2 cache on their way into a table. */
export const BATCH_ROWS = 8192
export const BATCH_BYTES = 1 << 19

export interface TableWriteOptions {
  expectedRows: number
  /** Default: 0, which is where writes go. */
  keyspace?: number
  /** A table is cut once it has this many rows, for each of which its writer keeps some 12 bytes. */
  maxRows?: number
  /** The retrained models of the tables being replaced. */
  inherited?: Model[]
  /** Makes one for each table. */
  annotator?: () => Annotator
}

/**
 * Writes the batches that `produce` gives to `add`, in key order, as consecutive tables. Flushes, compactions and bulk
 * loads all write through here. After a failure no file is left. Syncing is for whoever publishes the tables.
 */
export function writeTables(
  space: FileSpace,
  { expectedRows, keyspace, maxRows = rowLimitFor(expectedRows), inherited = [], annotator }: TableWriteOptions,
  produce: (add: (rows: Rows) => void) => void,
): TableEntry[] {
  const entries: TableEntry[] = []
  const numbers: number[] = []
  let file: OpenFile | undefined
  let table: TableWriter | undefined

  function startTable(): TableWriter {
    numbers.push(takeFileNumber(space))
    const created = (file = disk.create(pathOf(space.folder, numbers.at(-1)!, 'table')))
    return new TableWriter(
      (bytes, at) => disk.write(created, bytes, at),
      Math.min(expectedRows, maxRows),
      annotator?.(),
    )
  }

  function finishTable(finished: TableWriter): void {
    const entry = finished.finish(numbers.at(-1)!, keyspace)
    entries.push(entry)
    writeFile(pathOf(space.folder, entry.file, 'model'), encodeModel(finished.fit(inherited), entry.checksum))
    closeTable()
  }

  function closeTable(): void {
    const open = file
    file = table = undefined
    if (open) disk.close(open)
  }

  function add(rows: Rows): void {
    if (rows.count === 0) return
    if (table && (table.rows >= maxRows || table.bytes >= OVERSHOOT * TABLE_BYTES)) {
      // A key's rows may span leaves, but never tables.
      if (table.lastKey.compare(0, rows.keys, 0) !== 0) finishTable(table)
    }
    table ??= startTable()
    table.add(rows)
  }

  try {
    produce(add)
    if (table) finishTable(table)
    return entries
  } catch (error) {
    closeTable()
    for (const number of numbers) removeTableFiles(space.folder, number)
    throw error
  }
}

function rowLimitFor(expectedRows: number): number {
  return Math.max(OVERSHOOT * TABLE_ROWS, Math.min(expectedRows, 4 * TABLE_ROWS))
}
