// The second pass of a bulk load: from the spilled records of a range of bins to finished tables.
import {
  classOf,
  type FileSpace,
  type Rows,
  type Schema,
  ScratchRuns,
  type TableEntry,
  writeTables,
} from '../../../engine/index.js'
import { type StopFlag, throwIfStopped } from '../../../runtime/job.js'
import { task } from '../../../runtime/task.js'
import { KmerCodec } from '../../index/kmer-codec.js'
import { BIN_BITS, Records } from '../../index/records.js'
import { RowBuilder, type RowFormat } from '../../index/row-builder.js'
import { settingsOf } from '../../index/settings.js'
import { SpectrumNote } from '../../index/spectrum-counter.js'
import { type CountFormat, CountRowBuilder } from '../count/count-rows.js'
import { RareFilter } from '../count/rare-filter.js'
import { HeavyMarker } from './heavy-marker.js'
import { BINS_PER_FILE, readSpilled, type Spill, type SpilledBlock } from './spill.js'
import { MIN_SPLIT_RECORDS } from './split.js'
import { workspace } from './workspace.js'

/** Neighbouring bins are read together until each block's share is worth a system call, or fills the L2 cache. */
const RECORDS_PER_READ = 2048
const MIN_GROUP_RECORDS = 1 << 16
/** A scratch run that is being merged takes as much memory as this many records that are being sorted. */
const RECORDS_PER_RUN = 1 << 17
const MIN_FAN_IN = 4

export interface GatherInput {
  space: FileSpace
  spill: Spill
  schema: Schema
  format: RowFormat | CountFormat
  firstBin: number
  /** The records in each bin of the range. */
  binSizes: Float64Array
  /** In the order of the input, with `binStarts` cut down to the range. */
  blocks: SpilledBlock[]
  /** The most records that may be in memory at once. No block has more. */
  maxRecords: number
  maxTableRows: number
  keyspace: number
  /** For seeds: a bit for each base, which is set where a heavy one lies. */
  heavyBits?: Int32Array
  stop: StopFlag
}

type Add = (rows: Rows) => void
type Builder = RowBuilder | CountRowBuilder

export function gatherBins(input: GatherInput): TableEntry[] {
  const expectedRows = input.binSizes.reduce((sum, size) => sum + size, 0)
  const { space, schema, keyspace } = input
  const annotator = keyspace === 0 ? () => new SpectrumNote(new KmerCodec(settingsOf(schema))) : undefined
  return writeTables(space, { expectedRows, maxRows: input.maxTableRows, keyspace, annotator }, (add) => {
    const stage = lastStage(input, add)
    new Gatherer(input).gatherAll(stage ? (rows) => stage.add(rows) : add)
    stage?.finish()
  })
}

/** What the sorted rows go through on their way to the tables, if anything. */
function lastStage({ format, heavyBits }: GatherInput, add: Add): HeavyMarker | RareFilter | undefined {
  if ('minCount' in format) return format.minCount > 1 ? new RareFilter(format.minCount, add) : undefined
  return heavyBits && new HeavyMarker(format, heavyBits, add)
}

function builderFor(format: RowFormat | CountFormat, add: Add): Builder {
  return 'minCount' in format ? new CountRowBuilder(format, add) : new RowBuilder(format, add)
}

export const gatherTask = task(import.meta.url, gatherBins)

class Gatherer {
  private readonly work = workspace()

  constructor(private readonly input: GatherInput) {}

  /** Bins are numbered from the start of the range here. */
  gatherAll(add: Add): void {
    const { binSizes, blocks, firstBin, maxRecords, format } = this.input
    const groupRecords = Math.min(maxRecords, Math.max(MIN_GROUP_RECORDS, blocks.length * RECORDS_PER_READ))
    const builder = builderFor(format, add)
    this.work.reserve(Math.min(maxRecords, Math.max(...binSizes)), this.input.spill.stride)
    for (let from = 0, to = 1; from < binSizes.length; from = to++) {
      let records = binSizes[from]
      if (records > maxRecords) {
        builder.flush()
        this.gatherInPieces(from, add)
        continue
      }
      while (to < binSizes.length && (firstBin + to) % BINS_PER_FILE !== 0 && records + binSizes[to] <= groupRecords) {
        records += binSizes[to++]
      }
      if (records > 0) this.gatherGroup(blocks, from, to, builder)
    }
    builder.flush()
  }

  private gatherGroup(blocks: SpilledBlock[], from: number, to: number, builder: Builder): void {
    const { spill, firstBin, stop } = this.input
    const { stride } = spill
    const { work } = this
    const { sorter, splitter, order } = work
    throwIfStopped(stop)
    const words = work.recordBuffer(
      stride * blocks.reduce((sum, { binStarts }) => sum + binStarts[to] - binStarts[from], 0),
    )
    const bytes = new Uint8Array(words.buffer)
    // Adding a record's number in its block gives its number in `words`.
    const shifts = new Int32Array(blocks.length)
    for (let i = 0, read = 0; i < blocks.length; i++) {
      const { binStarts } = blocks[i]
      readSpilled(spill, blocks[i], firstBin + from, binStarts[from], binStarts[to], bytes, 4 * stride * read)
      shifts[i] = read - binStarts[from]
      read += binStarts[to] - binStarts[from]
    }
    const records = new Records(words, stride - 1)
    const addSorted = (bin: number, source: Records, count: number, depth: number): void => {
      sorter.sort(source, order, count, depth)
      builder.addBin(firstBin + bin, source, order, count)
    }
    for (let bin = from; bin < to; bin++) {
      const count = this.listRecords(blocks, shifts, bin)
      // A bin that is likely to be one k-mer's would not divide.
      if (count < MIN_SPLIT_RECORDS || this.isMostlyOneKey(records, count)) {
        addSorted(bin, records, count, BIN_BITS)
        continue
      }
      splitter.split(records, order, count)
      for (let part = 0; part < splitter.parts; part++) {
        addSorted(bin, splitter.records, splitter.list(part, order), splitter.depth)
      }
    }
  }

  private isMostlyOneKey(records: Records, count: number): boolean {
    const { order } = this.work
    return [count >> 1, count - 1].every((item) => records.compare(order[0], order[item]) === 0)
  }

  /** Fills `order` with a bin's records, in the order of their positions, which the stable sort keeps. */
  private listRecords(blocks: SpilledBlock[], shifts: Int32Array, bin: number): number {
    const { stride } = this.input.spill
    const { order } = this.work
    let count = 0
    for (let i = 0; i < blocks.length; i++) {
      const first = blocks[i].binStarts[bin] + shifts[i]
      const end = blocks[i].binStarts[bin + 1] + shifts[i]
      for (let record = first; record < end; record++) order[count++] = record * stride
    }
    return count
  }

  /** A bin too large for memory is sorted a piece at a time into scratch runs, which are then merged. */
  private gatherInPieces(bin: number, add: Add): void {
    const { format, maxRecords } = this.input
    const fanIn = Math.max(MIN_FAN_IN, Math.floor(maxRecords / RECORDS_PER_RUN))
    const runs = new ScratchRuns({ ...this.input, classIds: Array.from(format.classTags, classOf), fanIn })
    try {
      for (const piece of this.piecesOf(bin)) {
        runs.write((addToPiece) => {
          const builder = builderFor(format, addToPiece)
          this.gatherGroup(piece, bin, bin + 1, builder)
          builder.flush()
        })
      }
      runs.merge(add)
    } finally {
      runs.remove()
    }
  }

  private piecesOf(bin: number): SpilledBlock[][] {
    const pieces: SpilledBlock[][] = []
    let room = -1
    for (const block of this.input.blocks) {
      const records = block.binStarts[bin + 1] - block.binStarts[bin]
      if (records === 0) continue
      if (records > room) {
        pieces.push([])
        room = this.input.maxRecords
      }
      pieces.at(-1)!.push(block)
      room -= records
    }
    return pieces
  }
}
