// Counting where there are so few k-mers that each can have a counter of its own.
import { lesser } from '../../../codec/integers.js'
import { task } from '../../../runtime/task.js'
import { type Chunk, keptStrands } from '../../sequence/chunks.js'
import { BASES_PER_WORD, type Strands } from '../../sequence/strands.js'
import { workspace } from '../sort/workspace.js'
import { visitRuns } from '../window-runs.js'
import { type Counted, CountedKmers, type KmerOutput } from './counted-kmers.js'

/** Longer k-mers have so many counters that each window waits for memory, and folding is as quick. */
export const MAX_DENSE_K = 11
/** No counter may reach the sign bit. */
export const MAX_DENSE_BASES = 2 ** 31 - 1
const BYTE_SPAN = 256

interface DenseInput {
  k: number
  canonical: boolean
  chunk: Chunk
  /** Shared memory, which one task has at a time. A k-mer's bases are the digits of its place. */
  counts: Uint8Array
  /** What has overflowed the counts of all tasks. Counting in these words would miss the cache far more often. */
  totals: Int32Array
}

/** The memory that this many threads' counters take. */
export function denseBytes(k: number, threads: number): number {
  return (Int32Array.BYTES_PER_ELEMENT + threads) * 4 ** k
}

function countDensely({ k, canonical, chunk, counts, totals }: DenseInput): void {
  const strands = keptStrands(k, canonical)
  visitRuns(chunk, strands, (from, to) => countWindows(strands, from, to, counts, totals))
}

function countWindows(strands: Strands, from: number, to: number, counts: Uint8Array, totals: Int32Array): void {
  const lag = BASES_PER_WORD - strands.k
  const mask = -1 >>> (2 * lag)
  const mayFlip = strands.canonical ? -1 : 0
  for (let window = from; window < to;) {
    // One word of each strand has several k-mers.
    let forward = strands.wordAt(window)
    let reverse = strands.wordAt(strands.opposite(window) - lag)
    for (const end = lesser(to, window + lag + 1); window < end; window++, forward <<= 2, reverse >>= 2) {
      const own = forward >>> (2 * lag)
      const lead = (reverse & mask) - own
      const kmer = own + (lead & (lead >> 31) & mayFlip)
      if (++counts[kmer] === BYTE_SPAN) Atomics.add(totals, kmer, BYTE_SPAN)
    }
  }
}

interface DrainInput extends KmerOutput {
  k: number
  canonical: boolean
  /** The same range of the totals and of each task's counts, and the k-mer at which that begins. */
  totals: Int32Array
  tables: Uint8Array[]
  firstKmer: number
}

/** Lists the k-mers that were counted. */
function drainCounters(input: DrainInput): Counted {
  const { k, canonical, spill, totals, tables, firstKmer } = input
  const words = 2 * spill.stride * totals.length
  const kmers = new CountedKmers(keptStrands(k, canonical), input, workspace(words).subarray(0, words))
  for (const counts of tables) addCounters(counts, totals)
  kmers.addCounters(totals, firstKmer)
  kmers.flush()
  return kmers.result
}

function addCounters(counts: Uint8Array, totals: Int32Array): void {
  for (let kmer = 0; kmer < counts.length; kmer++) totals[kmer] += counts[kmer]
}

export const denseTask = task(import.meta.url, countDensely)
export const drainTask = task(import.meta.url, drainCounters)
