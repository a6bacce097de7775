import { crc32 } from 'node:zlib'
import { TableFooter } from '#proto/manifest'
import { ByteBuffer } from '../../codec/bytes.js'
import { Column } from '../../codec/column.js'
import { FORMAT_VERSION } from '../../codec/sealed.js'
import { fitModel } from '../../models/fit.js'
import { encodeModel, type Model } from '../../models/snapshot.js'
import { disk, type OpenFile, writeFile } from '../disk.js'
import { pathOf } from '../layout.js'
import type { Rows } from '../rows.js'
import { featuresOf } from './fences.js'
import { FilterBuilder } from './filter-builder.js'
import { LeafIndex } from './leaf-index.js'
import { leafEnd, writeLeaf } from './leaf-writer.js'
import type { TableEntry } from './table.js'

const WRITE_BYTES = 1 << 19
/** Prime, so that the sample falls evenly over the places in a leaf. */
const SAMPLE_STRIDE = 59

/** The large buffers of the last writer on this thread: fresh memory costs more to touch than to fill. */
let spare: WeakRef<Buffers> | undefined

class Buffers {
  readonly filter = new FilterBuilder()
  readonly output = new ByteBuffer()
}

/** Sees the rows of one table go by, and makes the note for its footer. */
export interface Annotator {
  add(rows: Rows): void
  finish(): Uint8Array
}

/** Writes one table and its model from sorted rows. The files are not synced: that is for whoever publishes them. */
export class TableWriter {
  rows = 0
  /** Holds the last key added. */
  readonly lastKey = new Column()
  private readonly folder: string
  private readonly number: number
  private readonly file: OpenFile
  private readonly buffers: Buffers
  private readonly annotator: Annotator | undefined
  private readonly fences = new Column()
  /** The keys on which models are judged. */
  private readonly sample = new Column()
  private readonly leafLengths: number[] = []
  private nextSample = 0
  private written = 0

  constructor(folder: string, number: number, expectedRows: number, annotator?: Annotator) {
    this.annotator = annotator
    this.folder = folder
    this.number = number
    this.file = disk.create(pathOf(folder, number, 'table'))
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
      for (; this.nextSample < to; this.nextSample += SAMPLE_STRIDE) this.sample.pushFrom(rows.keys, this.nextSample)
      writeLeaf(rows, from, to, output)
      this.leafLengths.push(output.length - start)
      if (output.length >= WRITE_BYTES) this.drain()
    }
    filter.add(rows)
    this.annotator?.add(rows)
    this.rows += rows.count
    this.nextSample -= rows.count
    this.lastKey.clear()
    this.lastKey.pushFrom(rows.keys, rows.count - 1)
  }

  /** `inherited` are the models of the tables that this one replaces. */
  finish(inherited: Model[]): TableEntry {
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
    }).finish()
    for (const section of [bits, index, footer]) this.write(section)
    const checksum = crc32(footer)
    writeFile(pathOf(this.folder, this.number, 'model'), encodeModel(this.fit(inherited), checksum))
    return {
      file: this.number,
      bytes: this.written,
      rows: this.rows,
      firstKey: new Uint8Array(this.fences.copy(0)),
      lastKey: new Uint8Array(this.lastKey.copy(0)),
      footerBytes: footer.length,
      checksum,
    }
  }

  close(): void {
    spare = new WeakRef(this.buffers)
    disk.close(this.file)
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

  private fit(inherited: Model[]): Model {
    const prefixLength = this.fences.shared(0, this.lastKey, 0)
    return fitModel(featuresOf(this.fences, prefixLength), featuresOf(this.sample, prefixLength), inherited)
  }

  private drain(): void {
    this.write(this.buffers.output.contents())
    this.buffers.output.length = 0
  }

  private write(bytes: Uint8Array): void {
    disk.write(this.file, bytes, this.written)
    this.written += bytes.length
  }
}
