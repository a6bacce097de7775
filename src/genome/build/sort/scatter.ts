// The first pass of a bulk load: from a block of sequence to records, grouped by bin, in the spill files.
import { LOW_ENTRY_BITS, LOW_ENTRY_SPAN } from '../../index/positions.js'
import { HEAD_BITS, type Strands } from '../../sequence/strands.js'
import { task } from '../../../runtime/task.js'
import { type Chunk, joinedCodes, keptStrands } from '../../sequence/chunks.js'
import { keepInRange, type WordRange } from './word-range.js'
import { BIN_BITS, BINS, withTop } from '../../index/records.js'
import { workspace } from './workspace.js'
import { type Spill, type SpilledBlock, writeBlock } from './spill.js'

const HEAD_TO_BIN = HEAD_BITS - BIN_BITS
const STRETCH_BITS = 5

export interface ScatterInput {
  k: number
  canonical: boolean
  spill: Spill
  chunk: Chunk
  /** The position, counted from the start of the load, of the block's first base. */
  position: number
  /** Set in a shard: the keys to keep. */
  range?: WordRange
}

export function scatterBlock({ k, canonical, spill, chunk, position, range }: ScatterInput): SpilledBlock {
  const strands = keptStrands(k, canonical)
  const codes = joinedCodes(chunk)
  const whole = strands.loadCodes(codes, codes.length)
  const windows = range ? keepInRange(strands, whole, range) : whole
  const binStarts = countBins(strands, windows)
  for (let bin = 1; bin <= BINS; bin++) binStarts[bin] += binStarts[bin - 1]
  const buffer = workspace().recordBuffer(codes.length * (spill.stride + 1))
  // Scattering four bytes a k-mer, and then writing the records in order, misses the cache far less than scattering them.
  const sorted = buffer.subarray(0, windows)
  const records = buffer.subarray(windows)
  const sequences = sequencesByStretch(chunk.starts, chunk.overlap.length)
  sortOrigins(strands, binStarts.slice(), sorted)
  return writeBlock(spill, binStarts, (from, to) => {
    writeRecords(strands, sorted.subarray(from, to), chunk, sequences, position, records)
    return records
  })
}

export const scatterTask = task(import.meta.url, scatterBlock)

/** The size of each bin, one place up. */
function countBins(strands: Strands, windows: number): Int32Array {
  const { heads } = strands
  const starts = new Int32Array(BINS + 1)
  for (let i = 0; i < windows; i++) starts[(heads[i] >> HEAD_TO_BIN) + 1]++
  return starts
}

function sortOrigins(strands: Strands, next: Int32Array, sorted: Int32Array): void {
  const { origins, heads } = strands
  for (let i = 0; i < sorted.length; i++) sorted[next[heads[i] >> HEAD_TO_BIN]++] = origins[i]
}

function writeRecords(
  strands: Strands,
  origins: Int32Array,
  chunk: Chunk,
  sequences: Int32Array,
  position: number,
  records: Int32Array,
): void {
  const { keyWords } = strands
  const { starts } = chunk
  const carried = chunk.overlap.length | 0
  // An entry is added up in two parts, each a small integer. The overlap lies before `position`, hence `carried`.
  const firstEntry = 2 * (position - carried)
  const firstHigh = Math.floor(firstEntry / LOW_ENTRY_SPAN) | 0
  const firstLow = (firstEntry - firstHigh * LOW_ENTRY_SPAN) | 0
  for (let i = 0, at = 0; i < origins.length; i++, at += keyWords + 1) {
    const origin = origins[i]
    const offset = strands.offsetOf(origin)
    // The break that closes each sequence is a code, but has no position.
    let sequence = sequences[offset >> STRETCH_BITS]
    while (offset - carried >= starts[sequence + 1]) sequence++
    const low = firstLow + 2 * (offset - sequence) + strands.strandOf(origin)
    const high = firstHigh + (low >> LOW_ENTRY_BITS)
    records[at] = withTop(strands.keyWord(origin, 0), high >> (32 - LOW_ENTRY_BITS))
    for (let word = 1; word < keyWords; word++) records[at + word] = strands.keyWord(origin, word)
    records[at + keyWords] = (high << LOW_ENTRY_BITS) | (low & (LOW_ENTRY_SPAN - 1))
  }
}

/** The sequence in which each stretch of the codes begins. */
function sequencesByStretch(starts: Int32Array, carried: number): Int32Array {
  const sequences = new Int32Array(((starts[starts.length - 1] + carried) >> STRETCH_BITS) + 1)
  for (let stretch = 0, sequence = 0; stretch < sequences.length; stretch++) {
    while (sequence + 2 < starts.length && (stretch << STRETCH_BITS) - carried >= starts[sequence + 1]) sequence++
    sequences[stretch] = sequence
  }
  return sequences
}
