import { ByteBuffer } from '../../codec/bytes.js'
import { corruption } from '../../errors.js'
import { type StopFlag, throwIfStopped } from '../../runtime/job.js'
import { task } from '../../runtime/task.js'
import { disk } from '../fs/disk.js'
import { type FileSpace, pathOf } from '../fs/file-names.js'
import { readFrom } from '../fs/immutable-file.js'
import { Rows } from '../rows/rows.js'
import { Leaf } from '../table/leaf.js'
import { HEADER_BYTES, PACK_LENGTH, ROWS } from '../table/leaf-format.js'
import { BATCH_BYTES, BATCH_ROWS, writeTables } from '../table/run-writer.js'
import type { Table } from '../table/table.js'
import { leavesOfPack, type TableEntry } from '../table/table-file.js'
import { type KeySpan, problemWith } from './report.js'
import { withTable } from './table-tasks.js'

interface SalvageInput {
  space: FileSpace
  entry: TableEntry
  stop: StopFlag
}

export interface Salvaged {
  tables: TableEntry[]
  /** Each runs from the last key before a loss to the first after it, since those may have lost parts too. */
  lostKeys: KeySpan[]
}

/** Writes the sound leaves of a damaged table as a new one. */
function salvageTable({ space, entry, stop }: SalvageInput): Salvaged {
  const whole = { first: entry.firstKey, last: entry.lastKey }
  if (!disk.size(pathOf(space.folder, entry.file, 'table'))) return { tables: [], lostKeys: [whole] }
  const lostKeys: KeySpan[] = []
  const tables = withTable(space.folder, entry, (table) =>
    writeTables(space, { expectedRows: entry.rows, keyspace: entry.keyspace }, (add) => {
      const rows = new Rows()
      let lastSound = whole.first
      let loss: KeySpan | undefined
      for (const leaf of leavesOf(table)) {
        throwIfStopped(stop)
        if (!leaf) {
          if (!loss) lostKeys.push((loss = { ...whole, first: lastSound }))
          continue
        }
        leaf.decode(0, leaf.rows, rows)
        if (loss) loss.last = new Uint8Array(rows.keys.copy(rows.count - leaf.rows))
        loss = undefined
        lastSound = new Uint8Array(rows.keys.copy(rows.count - 1))
        if (rows.count < BATCH_ROWS && rows.bytes < BATCH_BYTES) continue
        add(rows)
        rows.clear()
      }
      add(rows)
    }),
  )
  return { tables, lostKeys }
}

export const salvageTask = task(import.meta.url, salvageTable)

/** Each leaf in turn, or undefined in place of what is unreadable. */
function* leavesOf(table: Table): Generator<Leaf | undefined> {
  const reader = new PackReader(table)
  if (!problemWith(() => table.index)) {
    const { index } = table
    for (let first = 0; first < index.leaves; first = index.packEnd(first)) yield* reader.read(index.positions[first])
    return
  }
  // Without an index, each leaf or pack says where the next begins, so the first damaged one ends the walk.
  for (let position = 0, rows = 0; rows < table.entry.rows; position += reader.length) {
    for (const leaf of reader.read(position)) {
      yield leaf
      if (!leaf) return
      rows += leaf.rows
    }
  }
}

/** Reads leaves and packs by their own headers. */
class PackReader {
  /** What the last one takes in the file. */
  length = 0
  private readonly buffer = new ByteBuffer()
  private readonly leaf = new Leaf()

  constructor(private readonly table: Table) {}

  /** The leaf at a position, those of the pack there, or one undefined. */
  *read(position: number): Generator<Leaf | undefined> {
    const { buffer, leaf } = this
    if (problemWith(() => this.load(position))) return yield undefined
    for (let start = 0; start < buffer.length; start = leaf.end) {
      leaf.open(buffer, start)
      yield leaf
    }
  }

  private load(position: number): void {
    const { table, buffer, leaf } = this
    buffer.length = 0
    this.makeRoom(position, HEADER_BYTES)
    readFrom(table.file.source, buffer.bytes, 0, HEADER_BYTES, position)
    const isPack = buffer.bytes[ROWS] === 0
    leaf.open(buffer, 0)
    this.length = isPack ? buffer.view.getInt32(PACK_LENGTH, true) : leaf.end
    this.makeRoom(position, this.length)
    if (!table.file.readStored(position, this.length, buffer, 0)) throw corruption(table.path, 'a leaf is damaged')
    if (isPack) buffer.appendArray(leavesOfPack(buffer.bytes.subarray(0, this.length)))
    else buffer.length = this.length
  }

  private makeRoom(position: number, length: number): void {
    const { path, entry } = this.table
    if (length < HEADER_BYTES || position + length > entry.bytes) throw corruption(path, 'a leaf does not fit')
    this.buffer.reserve(length)
  }
}
