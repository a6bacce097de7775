// The first pass of a bulk load: from a block of sequence to records, grouped by bin, in the spill files.
import type { Strands } from '../../codec/strands.js'
import { task } from '../../engine/task.js'
import { type Chunk, joinedCodes, keptStrands } from '../chunks.js'
import { keepInRange, type WordRange } from '../shards/range.js'
import { binOf, BINS, withTop } from './records.js'
import { workspace } from './scratch.js'
import { type Spill, type SpilledBlock, writeBlock } from './spill.js'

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
  const records = workspace().recordBuffer(codes.length * spill.stride)
  placeRecords(strands, windows, chunk, position, binStarts.slice(), records)
  return writeBlock(spill, records, binStarts)
}

export const scatterTask = task(import.meta.url, scatterBlock)

function countBins(strands: Strands, windows: number): Int32Array {
  const { origins } = strands
  const starts = new Int32Array(BINS + 1)
  for (let i = 0; i < windows; i++) starts[binOf(strands.keyWord(origins[i], 0)) + 1]++
  for (let bin = 1; bin <= BINS; bin++) starts[bin] += starts[bin - 1]
  return starts
}

function placeRecords(
  strands: Strands,
  windows: number,
  { overlap, starts }: Chunk,
  position: number,
  next: Int32Array,
  records: Int32Array,
): void {
  const { origins, keyWords } = strands
  const carried = overlap.length
  for (let i = 0, sequence = 0; i < windows; i++) {
    const origin = origins[i]
    const offset = strands.offsetOf(origin) - carried
    // The break that closes each sequence is a code, but has no position.
    while (offset >= starts[sequence + 1]) sequence++
    const entry = 2 * (position + offset - sequence) + strands.strandOf(origin)
    const high = (entry / 2 ** 32) | 0
    const firstWord = strands.keyWord(origin, 0)
    const at = next[binOf(firstWord)]++ * (keyWords + 1)
    records[at] = withTop(firstWord, high)
    for (let word = 1; word < keyWords; word++) records[at + word] = strands.keyWord(origin, word)
    records[at + keyWords] = entry - high * 2 ** 32
  }
}
