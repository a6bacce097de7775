// The tasks that check and copy one table.
import { ByteBuffer } from '../../codec/bytes.js'
import { corruption } from '../../errors.js'
import { fitModel } from '../../models/fit.js'
import { decodeModel, encodeModel } from '../../models/snapshot.js'
import { type StopFlag, throwIfStopped } from '../../runtime/job.js'
import { holding } from '../../runtime/ref-counted.js'
import { task } from '../../runtime/task.js'
import { isTurnDue, turnIfDue } from '../../runtime/turns.js'
import { disk, writeFile } from '../fs/disk.js'
import { pathOf } from '../fs/file-names.js'
import { readFrom } from '../fs/immutable-file.js'
import { Leaf } from '../table/leaf.js'
import { ReadAhead } from '../table/read-ahead.js'
import { Table, type TableHandle } from '../table/table.js'
import { expandedBytes, type TableEntry } from '../table/table-file.js'
import { problemIn, problemWith } from './report.js'

const COPY_BYTES = 1 << 20
/** Reading a table is so quick that the calling thread is done with this much before new workers would be. */
const INLINE_READ_BYTES = 128 << 20

/** Whether to check or copy these on the calling thread, which gets its turns meanwhile. */
export function areFewBytes(entries: readonly TableEntry[]): boolean {
  return entries.reduce((sum, entry) => sum + expandedBytes(entry), 0) < INLINE_READ_BYTES
}

interface TableInput {
  folder: string
  entry: TableEntry
  stop: StopFlag
}

/** Says what is wrong with a table or, if nothing is, with its model. */
async function checkTable({ folder, entry, stop }: TableInput): Promise<{ table?: string; model?: string }> {
  try {
    await holding(Table.open(folder, entry), (table) => readWhole(table, stop))
  } catch (error) {
    return { table: problemIn(error) }
  }
  return { model: problemWith(() => checkModel(pathOf(folder, entry.file, 'model'), entry)) }
}

function checkModel(path: string, { checksum }: TableEntry): void {
  const bytes = disk.readFile(path)
  if (!bytes) throw corruption(path, 'it is missing')
  decodeModel(bytes, checksum, path)
}

interface CopyInput {
  handle: TableHandle
  to: string
  /** The copy's file number. */
  number?: number
  stop: StopFlag
}

/** Copies an open table, and its model, to another folder. It checks the copy, so that damage is never passed on. */
async function copyTable({ handle, to, number = handle.entry.file, stop }: CopyInput): Promise<void> {
  const { entry } = handle
  const source = new Table(handle)
  const copy = disk.create(pathOf(to, number, 'table'))
  try {
    const { bytes } = new ByteBuffer(Math.min(COPY_BYTES, entry.bytes))
    for (let position = 0; position < entry.bytes; position += COPY_BYTES) {
      const piece = bytes.subarray(0, Math.min(COPY_BYTES, entry.bytes - position))
      await turnIfDue()
      throwIfStopped(stop)
      readFrom(handle.source, piece, 0, piece.length, position)
      disk.write(copy, piece, position)
    }
    // Under the original's name, since that is where any damage came from.
    await readWhole(new Table({ ...handle, source: { fd: copy.fd, path: source.path } }), stop)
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

async function readWhole(table: Table, stop: StopFlag): Promise<void> {
  const source = new ReadAhead()
  const leaf = new Leaf()
  let rows = 0
  for (let number = 0; number < table.index.leaves; number++, rows += leaf.rows) {
    if (isTurnDue()) await turnIfDue()
    throwIfStopped(stop)
    source.load(table, number, leaf)
  }
  table.file.readFilter()
  if (rows !== table.entry.rows) throw corruption(table.path, `it has ${rows} rows, not ${table.entry.rows}`)
}
