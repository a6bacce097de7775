import { crc32 } from 'node:zlib'
import { TableFooter } from '#proto/manifest'
import { ByteBuffer } from '../../codec/bytes.js'
import { Column } from '../../codec/column.js'
import { FORMAT_VERSION, newFileId } from '../../codec/sealed.js'
import { Spares } from '../../codec/spares.js'
import { fitModel } from '../../models/fit.js'
import type { Model } from '../../models/snapshot.js'
import { DELETE, type Rows } from '../rows/rows.js'
import { FilterBuilder } from './filter-builder.js'
import { LEAF_BYTES } from './leaf-format.js'
import { type BulkyLeaf, LeafIndex } from './leaf-index.js'
import { LeafOutput, type TableSink } from './leaf-output.js'
import { leafEnd } from './leaf-writer.js'
import type { TableEntry } from './table-file.js'

/** A bulky row's whole key is kept in memory, so its value must be this many times as long. */
const BULKY_RATIO = 8

const spares = new Spares<Buffers>()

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

export interface TableWriterOptions {
  expectedRows: number
  compresses?: boolean
  annotator?: Annotator
}

/** Makes one table, and its model, from sorted rows. */
export class TableWriter {
  rows = 0
  /** Holds the last key added. */
  readonly lastKey = new Column()
  private readonly id = newFileId()
  private readonly buffers: Buffers
  private readonly output: LeafOutput
  private readonly annotator: Annotator | undefined
  private readonly fences = new Column()
  private readonly bulky: BulkyLeaf[] = []
  private firstDelete: Uint8Array | undefined = undefined
  private lastDelete: Uint8Array | undefined = undefined

  constructor(sink: TableSink, { expectedRows, compresses = false, annotator }: TableWriterOptions) {
    this.buffers = spares.take() ?? new Buffers()
    this.buffers.filter.reset(expectedRows)
    this.output = new LeafOutput(sink, this.id, this.buffers.output, compresses)
    this.annotator = annotator
  }

  /** As they would be without compression. */
  get bytes(): number {
    return this.output.bytes
  }

  /** `rows` must not be empty, nor begin below the last key added. */
  add(rows: Rows): void {
    for (let from = 0, to = 0; from < rows.count; from = to) {
      to = leafEnd(rows, from)
      this.addFence(rows, from)
      this.output.add(rows, from, to)
    }
    const { filter } = this.buffers
    const { deletes } = filter
    filter.add(rows)
    if (filter.deletes > deletes) this.spanDeletes(rows)
    this.annotator?.add(rows, this.rows > 0 && this.lastKey.compare(0, rows.keys, 0) === 0)
    this.rows += rows.count
    this.lastKey.clear()
    this.lastKey.pushFrom(rows.keys, rows.count - 1)
  }

  /** `file` is the table's number. */
  finish(file: number, keyspace = 0): TableEntry {
    const { output, fences, bulky } = this
    const { filter } = this.buffers
    output.drain()
    const { lengths, storedLengths, savedBytes, written: leafBytes } = output
    const { bits, shape } = filter.build()
    const index = LeafIndex.encode(fences, lengths, savedBytes > 0 ? storedLengths : [], bulky)
    const footer = TableFooter.encode({
      formatVersion: FORMAT_VERSION,
      leaves: lengths.length,
      leafBytes,
      hasPacks: savedBytes > 0,
      bulkyLeaves: bulky.length,
      filterBlocks: shape.blocks,
      filterProbes: shape.probes,
      filterGroupWidth: shape.groupWidth,
      filterChecksum: crc32(bits),
      indexChecksum: crc32(index),
      classIds: filter.classIds,
      classRows: filter.classRows,
      deletes: filter.deletes,
      firstDelete: this.firstDelete,
      lastDelete: this.lastDelete,
      note: this.annotator?.finish(),
      id: this.id,
    }).finish()
    for (const section of [bits, index, footer]) output.write(section)
    spares.giveBack(this.buffers)
    return {
      file,
      id: this.id,
      keyspace,
      bytes: output.written,
      savedBytes,
      rows: this.rows,
      firstKey: new Uint8Array(fences.copy(0)),
      lastKey: new Uint8Array(this.lastKey.copy(0)),
      footerBytes: footer.length,
      checksum: crc32(footer),
    }
  }

  /** `inherited` are the models of the tables that this one replaces. */
  fit(inherited: Model[]): Model {
    return fitModel(this.fences, inherited)
  }

  /**
   * A fence is the shortest key above the last row of the leaf before. The first is the table's first key, and that of a
   * bulky leaf has all of its key.
   */
  private addFence({ keys, values, tags }: Rows, row: number): void {
    const { fences } = this
    const keyLength = keys.width(row)
    const valueLength = values.width(row)
    const isBulky = valueLength > LEAF_BYTES && valueLength >= BULKY_RATIO * keyLength
    if (isBulky) this.bulky.push({ leaf: fences.count, tag: tags[row], keyLength, valueLength })
    if (fences.count === 0) return fences.pushFrom(keys, row)
    const shared = row === 0 ? keys.shared(0, this.lastKey, 0) : keys.shared(row, keys, row - 1)
    const start = keys.starts[row]
    fences.data.append(keys.data, start, start + (isBulky ? keyLength : Math.min(keyLength, shared + 1)))
    if (shared === keyLength) fences.data.appendByte(0)
    fences.endItem()
  }

  private spanDeletes({ keys, tags, count }: Rows): void {
    this.firstDelete ??= keys.copy(tags.indexOf(DELETE))
    this.lastDelete = keys.copy(tags.lastIndexOf(DELETE, count - 1))
  }
}
