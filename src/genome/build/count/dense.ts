// Counting where there are so few k-mers that each can have a counter of its own.
import { lesser } from '../../../codec/integers.js'
import { task } from '../../../runtime/task.js'
import { keptStrands } from '../../sequence/chunks.js'
import { BASES_PER_WORD, type Strands } from '../../sequence/strands.js'
import { workspace } from '../sort/workspace.js'
import { type Counted, CountedKmers, type KmerOutput } from './counted-kmers.js'
import { addRuns, type ClassedChunk } from './window-runs.js'

/** Longer k-mers have so many counters that each window waits for memory, and folding is as quick. */
export const MAX_DENSE_K = 11
/** No counter may reach the sign bit. */
export const MAX_DENSE_BASES = 2 ** 31 - 1

interface Counters {
  k: number
  canonical: boolean
  /** Shared memory, which one task has at a time. A k-mer's bases are the digits of its place. */
  counts: Int32Array
}

export function denseBytes(k: number): number {
  return Int32Array.BYTES_PER_ELEMENT * 4 ** k
}

function countDensely(input: Counters & ClassedChunk): void {
  const strands = keptStrands(input.k, input.canonical)
  const { counts } = input
  addRuns(input, { strands, addRun: (from, to) => countWindows(strands, from, to, counts) })
}

function countWindows(strands: Strands, from: number, to: number, counts: Int32Array): void {
  const lag = BASES_PER_WORD - strands.k
  const mask = -1 >>> (2 * lag)
  const mayFlip = strands.canonical ? -1 : 0
  for (let window = from; window < to;) {
    // One word of each strand has several k-mers.
    let forward = strands.wordAt(window)
    let reverse = strands.wordAt(strands.opposite(window) - lag)
    for (const end = lesser(to, window + lag + 1); window < end; window++, forward <<= 2, reverse >>= 2) {
      const kmer = forward >>> (2 * lag)
      const lead = (reverse & mask) - kmer
      counts[kmer + (lead & (lead >> 31) & mayFlip)]++
    }
  }
}

interface DrainInput extends KmerOutput {
  k: number
  canonical: boolean
  /** The same range of each table of counters, and the k-mer at which that begins. */
  tables: Int32Array[]
  firstKmer: number
}

/** Lists the k-mers that were counted. */
function drainCounters(input: DrainInput): Counted {
  const { k, canonical, spill, tables, firstKmer } = input
  const [totals, ...others] = tables
  const words = 2 * spill.stride * totals.length
  const kmers = new CountedKmers(keptStrands(k, canonical), input, workspace().recordBuffer(words).subarray(0, words))
  for (const counts of others) addCounters(counts, totals)
  kmers.addCounters(totals, firstKmer)
  kmers.flush()
  return kmers.result
}

function addCounters(counts: Int32Array, totals: Int32Array): void {
  for (let kmer = 0; kmer < counts.length; kmer++) totals[kmer] += counts[kmer]
}

export const denseTask = task(import.meta.url, countDensely)
export const drainTask = task(import.meta.url, drainCounters)
