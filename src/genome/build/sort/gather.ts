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
import { Records } from '../../index/records.js'
import { RowBuilder, type RowFormat } from '../../index/row-builder.js'
import { settingsOf } from '../../index/settings.js'
import { SpectrumNote } from '../../index/spectrum-counter.js'
import { type CountFormat, CountRowBuilder } from '../count/count-rows.js'
import { RareFilter } from '../count/rare-filter.js'
import { BinSorter } from './bin-sorter.js'
import { HeavyMarker } from './heavy-marker.js'
import { BINS_PER_FILE, readSpilled, type Spill, type SpilledBlock } from './spill.js'
import { workspace } from './workspace.js'

/** Neighbouring bins are read together until each block's share is worth a system call, or fills the L2 cache. */
const RECORDS_PER_READ = 2048
const MIN_GROUP_RECORDS = 1 << 16
/** A scratch run that is being merged takes as much memory as this many records that are being sorted. */
const RECORDS_PER_RUN = 1 << 17
const MIN_FAN_IN = 4

interface GatherInput {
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

function gatherBins(input: GatherInput): TableEntry[] {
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
  /** The most records that a group of several bins may have. */
  private readonly groupRecords: number
  /** A group's records as they are read, the same by bin, and the offsets of one bin's. */
  private readonly byBlock: Int32Array
  private readonly byBin: Int32Array
  private readonly order: Int32Array

  constructor(private readonly input: GatherInput) {
    const { binSizes, blocks, maxRecords, spill } = input
    this.groupRecords = Math.min(maxRecords, Math.max(MIN_GROUP_RECORDS, blocks.length * RECORDS_PER_READ))
    const records = Math.min(maxRecords, Math.max(this.groupRecords, ...binSizes))
    const words = records * spill.stride
    const memory = workspace(2 * words + records)
    this.byBlock = memory.subarray(0, words)
    this.byBin = memory.subarray(words, 2 * words)
    this.order = memory.subarray(2 * words)
  }

  /** Bins are numbered from the start of the range here. */
  gatherAll(add: Add): void {
    const { binSizes, blocks, firstBin, maxRecords, format } = this.input
    const { groupRecords } = this
    const builder = builderFor(format, add)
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
    const { spill, format, firstBin, stop } = this.input
    const { stride } = spill
    const { byBlock, byBin, order } = this
    throwIfStopped(stop)
    const binEnds = this.readGroup(blocks, from, to)
    const records = new Records(byBin, stride - 1)
    const sorter = new BinSorter(records, byBlock, 8 * format.keyBytes)
    for (let bin = from, start = 0; bin < to; start = binEnds[bin++ - from]) {
      const end = binEnds[bin - from]
      sorter.sort(start, end)
      builder.addBin(firstBin + bin, records, order, listRecords(start, end, stride, order))
    }
  }

  /** Fills `byBin`, with each bin's records in the order of the input. Returns the word at which each bin ends. */
  private readGroup(blocks: SpilledBlock[], from: number, to: number): number[] {
    const { spill, firstBin } = this.input
    const { stride } = spill
    const { byBlock, byBin } = this
    const bytes = new Uint8Array(byBlock.buffer)
    // Where each block's next bin begins in `byBlock`.
    const next = new Int32Array(blocks.length + 1)
    for (const [i, block] of blocks.entries()) {
      const { binStarts } = block
      readSpilled(spill, block, firstBin + from, binStarts[from], binStarts[to], bytes, 4 * next[i])
      next[i + 1] = next[i] + stride * (binStarts[to] - binStarts[from])
    }
    const binEnds: number[] = []
    for (let bin = from, end = 0; bin < to; bin++) {
      for (let i = 0; i < blocks.length; i++) {
        const { binStarts } = blocks[i]
        const words = stride * (binStarts[bin + 1] - binStarts[bin])
        if (words > 0) byBin.set(byBlock.subarray(next[i], (next[i] += words)), end)
        end += words
      }
      binEnds.push(end)
    }
    return binEnds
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

/** Returns how many there are. */
function listRecords(from: number, to: number, stride: number, order: Int32Array): number {
  let count = 0
  for (let record = from; record < to; record = (record + stride) | 0) order[count++] = record
  return count
}
