// The first pass of a bulk load: from a block of sequence to records, grouped by bin, in the spill files.
import { task } from '../../../runtime/task.js'
import { type Chunk, keptStrands } from '../../sequence/chunks.js'
import { visitRuns } from '../window-runs.js'
import { PlacedKmers } from './placed-kmers.js'
import type { Spill, SpilledBlock } from './spill.js'
import type { WordRange } from './word-range.js'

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

function scatterBlock({ k, canonical, spill, chunk, position, range }: ScatterInput): SpilledBlock {
  const strands = keptStrands(k, canonical)
  const carried = chunk.overlap.length
  const kmers = new PlacedKmers(spill, position - carried, chunk.codes.length, range)
  visitRuns(chunk, strands, (from, to, offset) => kmers.addRun(strands, from, to, carried + offset))
  return kmers.spillAll()
}

export const scatterTask = task(import.meta.url, scatterBlock)
