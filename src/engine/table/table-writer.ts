import { crc32 } from 'node:zlib'
import { TableFooter } from '#proto/manifest'
import { ByteBuffer } from '../../codec/bytes.js'
import { Column } from '../../codec/column.js'
import { FORMAT_VERSION, newFileId } from '../../codec/sealed.js'
import { fitModel } from '../../models/fit.js'
import type { Model } from '../../models/snapshot.js'
import type { Rows } from '../rows/rows.js'
import { FilterBuilder } from './filter-builder.js'
import { CHECKSUM_BYTES, checksumOf } from './leaf-format.js'
import { LeafIndex } from './leaf-index.js'
import { leafEnd, writeLeaf } from './leaf-writer.js'
import type { TableEntry } from './table-file.js'

const WRITE_BYTES = 1 << 19

/** The large buffers of the last writer on this thread: fresh memory costs more to touch than to fill. */
let spare: WeakRef<Buffers> | undefined

class Buffers {
  readonly filter = new FilterBuilder()
  readonly output = new ByteBuffer()
}

/** Sees the rows of one table go by, and makes the note for its footer. */
export interface Annotator {
  /** `resumes` says that the first row has the key of the last batch's last. */
  add(rows: Rows, resumes: boolean): void
  finish(): Uint8Array
}

/** Takes a table's bytes, piece after piece. They are valid only during the call. */
export type TableSink = (bytes: Uint8Array, position: number) => void

/** Makes one table, and its model, from sorted rows. */
export class TableWriter {
  rows = 0
  /** Holds the last key added. */
  readonly lastKey = new Column()
  private readonly id = newFileId()
  private readonly buffers: Buffers
  private readonly fences = new Column()
  private readonly leafLengths: number[] = []
  private written = 0

  constructor(
    private readonly sink: TableSink,
    expectedRows: number,
    private readonly annotator?: Annotator,
  ) {
    this.buffers = spare?.deref() ?? new Buffers()
    spare = undefined
    this.buffers.filter.reset(expectedRows)
    this.buffers.output.length = 0
  }

  get bytes(): number {
    return this.written + this.buffers.output.length
  }

  /** `rows` must not be empty, nor begin below the last key added. */
  add(rows: Rows): void {
    const { output, filter } = this.buffers
    for (let from = 0, to = 0; from < rows.count; from = to) {
      const start = output.length
      to = leafEnd(rows, from)
      this.addFence(rows.keys, from)
      writeLeaf(rows, from, to, output)
      const checksum = checksumOf(output, start, output.length, this.id, this.written + start)
      output.view.setInt32(output.length - CHECKSUM_BYTES, checksum, true)
      this.leafLengths.push(output.length - start)
      if (output.length >= WRITE_BYTES) this.drain()
    }
    filter.add(rows)
    this.annotator?.add(rows, this.rows > 0 && this.lastKey.compare(0, rows.keys, 0) === 0)
    this.rows += rows.count
    this.lastKey.clear()
    this.lastKey.pushFrom(rows.keys, rows.count - 1)
  }

  /** `file` is the table's number. */
  finish(file: number, keyspace = 0): TableEntry {
    const { filter } = this.buffers
    this.drain()
    const leafBytes = this.written
    const { bits, shape } = filter.build()
    const index = LeafIndex.encode(this.fences, this.leafLengths)
    const footer = TableFooter.encode({
      formatVersion: FORMAT_VERSION,
      leaves: this.leafLengths.length,
      leafBytes,
      filterBlocks: shape.blocks,
      filterProbes: shape.probes,
      filterGroupWidth: shape.groupWidth,
      filterChecksum: crc32(bits),
      indexChecksum: crc32(index),
      classIds: filter.classIds,
      classRows: filter.classRows,
      deletes: filter.deletes,
      note: this.annotator?.finish(),
      id: this.id,
    }).finish()
    for (const section of [bits, index, footer]) this.write(section)
    spare = new WeakRef(this.buffers)
    return {
      file,
      id: this.id,
      keyspace,
      bytes: this.written,
      rows: this.rows,
      firstKey: new Uint8Array(this.fences.copy(0)),
      lastKey: new Uint8Array(this.lastKey.copy(0)),
      footerBytes: footer.length,
      checksum: crc32(footer),
    }
  }

  /** `inherited` are the models of the tables that this one replaces. */
  fit(inherited: Model[]): Model {
    return fitModel(this.fences, inherited)
  }

  /** A fence is the shortest key above the last row of the leaf before. The first is the table's first key. */
  private addFence(keys: Column, row: number): void {
    if (this.fences.count === 0) return this.fences.pushFrom(keys, row)
    const shared = row === 0 ? keys.shared(0, this.lastKey, 0) : keys.shared(row, keys, row - 1)
    const start = keys.starts[row]
    this.fences.data.append(keys.data, start, start + shared)
    this.fences.data.appendByte(shared < keys.width(row) ? keys.data.bytes[start + shared] : 0)
    this.fences.endItem()
  }

  private drain(): void {
    this.write(this.buffers.output.contents())
    this.buffers.output.length = 0
  }

  private write(bytes: Uint8Array): void {
    this.sink(bytes, this.written)
    this.written += bytes.length
  }
}
