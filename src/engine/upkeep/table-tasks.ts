// The tasks that check, salvage and copy one table.
import { ByteBuffer } from '../../codec/bytes.js'
import { corruption } from '../../errors.js'
import { fitModel } from '../../models/fit.js'
import { decodeModel, encodeModel } from '../../models/snapshot.js'
import { type StopFlag, throwIfStopped } from '../../runtime/job.js'
import { task } from '../../runtime/task.js'
import { disk, writeFile } from '../fs/disk.js'
import { pathOf } from '../fs/file-names.js'
import { readFrom } from '../fs/immutable-file.js'
import { Leaf } from '../table/leaf.js'
import { ReadAhead } from '../table/read-ahead.js'
import { Table, type TableHandle } from '../table/table.js'
import type { TableEntry } from '../table/table-file.js'
import { problemWith } from './report.js'

const COPY_BYTES = 1 << 20

export interface TableInput {
  folder: string
  entry: TableEntry
  stop: StopFlag
}

/** Says what is wrong with a table or, if nothing is, with its model. */
function checkTable({ folder, entry, stop }: TableInput): { table?: string; model?: string } {
  const path = pathOf(folder, entry.file, 'model')
  const table = problemWith(() => withTable(folder, entry, (opened) => readWhole(opened, stop)))
  if (table) return { table }
  return {
    model: problemWith(() => {
      const bytes = disk.readFile(path)
      if (!bytes) throw corruption(path, 'it is missing')
      decodeModel(bytes, entry.checksum, path)
    }),
  }
}

interface CopyInput {
  handle: TableHandle
  to: string
  /** The copy's file number. */
  number?: number
  stop: StopFlag
}

/** Copies an open table, and its model, to another folder. It checks the copy, so that damage is never passed on. */
function copyTable({ handle, to, number = handle.entry.file, stop }: CopyInput): void {
  const { entry } = handle
  const source = new Table(handle)
  const copy = disk.create(pathOf(to, number, 'table'))
  try {
    const { bytes } = new ByteBuffer(Math.min(COPY_BYTES, entry.bytes))
    for (let position = 0; position < entry.bytes; position += COPY_BYTES) {
      const piece = bytes.subarray(0, Math.min(COPY_BYTES, entry.bytes - position))
      throwIfStopped(stop)
      readFrom(handle.source, piece, 0, piece.length, position)
      disk.write(copy, piece, position)
    }
    // Under the original's name, since that is where any damage came from.
    readWhole(new Table({ ...handle, source: { fd: copy.fd, path: source.path } }), stop)
  } finally {
    disk.close(copy)
  }
  writeFile(pathOf(to, number, 'model'), modelBytes(source))
}

export const checkTask = task(import.meta.url, checkTable)
export const copyTask = task(import.meta.url, copyTable)

/** The table's model snapshot, fitted again if it is lost. */
export function modelBytes(table: Table): Buffer {
  let model: ReturnType<Table['readModel']>
  problemWith(() => (model = table.readModel()))
  return encodeModel(model ?? fitModel(table.index.fences), table.entry.checksum)
}

/** Opens a table afresh, so that nothing is taken from memory. */
export function withTable<T>(folder: string, entry: TableEntry, use: (table: Table) => T): T {
  const table = Table.open(folder, entry).hold()
  try {
    return use(table)
  } finally {
    table.release()
  }
}

function readWhole(table: Table, stop: StopFlag): void {
  const source = new ReadAhead()
  const leaf = new Leaf()
  let rows = 0
  for (let number = 0; number < table.index.leaves; number++, rows += leaf.rows) {
    throwIfStopped(stop)
    source.load(table, number, leaf)
  }
  table.file.readFilter()
  if (rows !== table.entry.rows) throw corruption(table.path, `it has ${rows} rows, not ${table.entry.rows}`)
}
