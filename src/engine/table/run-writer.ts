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
 * Writes batches of rows, given in key order, as consecutive tables. Flushes, compactions and bulk loads all write
 * through one. Syncing is for whoever publishes the tables.
 */
export class RunWriter {
  private readonly entries: TableEntry[] = []
  private readonly numbers: number[] = []
  private readonly maxRows: number
  private file: OpenFile | undefined = undefined
  private table: TableWriter | undefined = undefined

  constructor(
    private readonly space: FileSpace,
    private readonly options: TableWriteOptions,
  ) {
    this.maxRows = options.maxRows ?? rowLimitFor(options.expectedRows)
  }

  add(rows: Rows): void {
    if (rows.count === 0) return
    const { table } = this
    if (table && (table.rows >= this.maxRows || table.bytes >= OVERSHOOT * TABLE_BYTES)) {
      // A key's rows may span leaves, but never tables.
      if (table.lastKey.compare(0, rows.keys, 0) !== 0) this.finishTable(table)
    }
    this.table ??= this.startTable()
    this.table.add(rows)
  }

  /** Does all of `finish` but the fitting of the last model, for a caller that must not hold its thread for long. */
  endRows(): void {
    if (this.table && this.entries.length < this.numbers.length) {
      this.entries.push(this.table.finish(this.numbers.at(-1)!, this.options.keyspace))
    }
  }

  finish(): TableEntry[] {
    if (this.table) this.finishTable(this.table)
    return this.entries
  }

  /** Removes all that was written. Call it after any failure. */
  abandon(): void {
    this.closeTable()
    for (const number of this.numbers) removeTableFiles(this.space.folder, number)
  }

  private startTable(): TableWriter {
    const { space, numbers, options } = this
    numbers.push(takeFileNumber(space))
    const file = (this.file = disk.create(pathOf(space.folder, numbers.at(-1)!, 'table')))
    const expectedRows = Math.min(options.expectedRows, this.maxRows)
    const tableOptions = { expectedRows, compresses: space.compresses, annotator: options.annotator?.() }
    return new TableWriter((bytes, at) => disk.write(file, bytes, at), tableOptions)
  }

  private finishTable(table: TableWriter): void {
    this.endRows()
    const { file, checksum } = this.entries.at(-1)!
    writeFile(pathOf(this.space.folder, file, 'model'), encodeModel(table.fit(this.options.inherited ?? []), checksum))
    this.closeTable()
  }

  private closeTable(): void {
    const { file } = this
    this.file = this.table = undefined
    if (file) disk.close(file)
  }
}

/** Writes the batches that `produce` gives to `add`. After a failure no file is left. */
export function writeTables(
  space: FileSpace,
  options: TableWriteOptions,
  produce: (add: (rows: Rows) => void) => void,
): TableEntry[] {
  const writer = new RunWriter(space, options)
  try {
    produce((rows) => writer.add(rows))
    return writer.finish()
  } catch (error) {
    writer.abandon()
    throw error
  }
}

function rowLimitFor(expectedRows: number): number {
  return Math.max(OVERSHOOT * TABLE_ROWS, Math.min(expectedRows, 4 * TABLE_ROWS))
}
