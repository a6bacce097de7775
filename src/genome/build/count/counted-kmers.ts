import { BASES_PER_WORD, type Strands } from '../../sequence/strands.js'
import { copyRecord } from '../sort/distribute.js'
import { writeKmers } from '../sort/kmer-records.js'
import { type Spill, type SpilledBlock, spillRecords } from '../sort/spill.js'
import { keepInRange, type WordRange } from '../sort/word-range.js'
import type { CountFormat } from './count-rows.js'
import { fold } from './tally.js'

/** Where counted k-mers go. */
export interface KmerOutput {
  spill: Spill
  format: CountFormat
  /** Set in a shard: the keys to keep. */
  range?: WordRange
}

export interface Counted {
  blocks: SpilledBlock[]
  /** The occurrences that were in range, rare or not. */
  kmers: number
}

/** Gathers counted k-mers into blocks of the spill files. What is added after `start` can be thinned out. */
export class CountedKmers {
  readonly result: Counted = { blocks: [], kmers: 0 }
  readonly capacity: number
  private readonly stride: number
  private readonly words: Int32Array
  private readonly binned: Int32Array
  private from = 0
  private to = 0

  /** Half of `memory` holds the records. */
  constructor(
    readonly strands: Strands,
    private readonly output: KmerOutput,
    memory: Int32Array,
  ) {
    this.stride = output.spill.stride
    this.capacity = Math.floor(memory.length / 2 / this.stride)
    this.words = memory.subarray(0, this.capacity * this.stride)
    this.binned = memory.subarray(this.words.length)
  }

  /** Makes room for so many records. */
  start(records: number): void {
    if (this.to + records * this.stride > this.words.length) this.flush()
    this.from = this.to
  }

  /** Adds the windows of `strands` from `from` up to `to`, each with one tag and count. */
  addRun(from: number, to: number, tag: number, count = 1): void {
    const { format, range } = this.output
    const { words, stride, to: first } = this
    const tail = (count << format.classBits) | (tag - format.firstTag)
    this.to = writeKmers(this.strands, from, to, tail, false, words, first)
    if (range !== undefined) this.to = keepInRange(words, first, this.to, stride, range)
    this.result.kmers += ((this.to - first) / stride) * count
  }

  /** For a load of one class: adds the k-mers from `firstKmer` on that have a count. A k-mer's bases are its digits. */
  addCounters(counts: Int32Array, firstKmer: number): void {
    const { range } = this.output
    const { words, stride } = this
    const unused = 2 * (BASES_PER_WORD - this.strands.k)
    let at = this.to
    for (let i = 0; i < counts.length; i++) {
      words[at] = (firstKmer + i) << unused
      words[at + 1] = counts[i]
      at += stride & ((0 - counts[i]) >> 31)
    }
    const first = this.to
    this.to = range === undefined ? at : keepInRange(words, first, at, stride, range)
    this.result.kmers += sumCounts(words, first, this.to, stride)
  }

  fold(): void {
    this.to = fold(this.words, this.from, this.to, this.stride, this.output.format.classBits)
  }

  /** Only for a load of one class, after folding all the occurrences of these k-mers. */
  dropRare(): void {
    this.to = dropRare(this.words, this.from, this.to, this.stride, this.output.format.minCount)
  }

  flush(): void {
    this.result.blocks.push(spillRecords(this.output.spill, this.words.subarray(0, this.to), this.binned))
    this.from = this.to = 0
  }
}

function sumCounts(kmers: Int32Array, from: number, to: number, stride: number): number {
  let total = 0
  for (let at = from + stride - 1; at < to; at += stride) total += kmers[at]
  return total
}

/** Returns where the records then end. */
function dropRare(kmers: Int32Array, from: number, to: number, stride: number, minCount: number): number {
  let end = from
  for (let at = from; at < to; at += stride) {
    if (kmers[at + stride - 1] < minCount) continue
    copyRecord(kmers, at, kmers, end, stride)
    end += stride
  }
  return end
}
