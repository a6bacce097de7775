// Counting in one pass, where stretches would not repay their cutting: from a block of sequence to counted k-mers.
import { task } from '../../../runtime/task.js'
import { keptStrands } from '../../sequence/chunks.js'
import { workspace } from '../sort/workspace.js'
import { visitRuns } from '../window-runs.js'
import { type ClassedChunk, tagAt } from './classed-chunk.js'
import { type Counted, CountedKmers, type KmerOutput } from './counted-kmers.js'

/** Up to this length there are so few k-mers that any block has each many times. */
export const MAX_FEW_K = 9

export interface ListInput extends ClassedChunk, KmerOutput {
  k: number
  canonical: boolean
}

function listKmers(input: ListInput): Counted {
  const { k, canonical, spill, chunk } = input
  const words = 2 * spill.stride * (chunk.overlap.length + chunk.codes.length)
  const kmers = new CountedKmers(keptStrands(k, canonical), input, workspace(words).subarray(0, words))
  visitRuns(chunk, kmers.strands, (from, to, offset) => kmers.addRun(from, to, tagAt(input, offset)))
  if (k <= MAX_FEW_K) kmers.fold()
  kmers.flush()
  return kmers.result
}

export const listTask = task(import.meta.url, listKmers)
