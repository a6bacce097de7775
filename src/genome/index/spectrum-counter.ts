import { TableSpectrum } from '#proto/genome'
import type { Annotator, Rows } from '../../engine/index.js'
import type { KmerCodec } from './kmer-codec.js'

/** Counts below this are tallied in an array, and the few above it in a map. */
const COMMON_COUNTS = 4096

export type Spectrum = [count: number, kmers: number][]

/** Tallies how many k-mers have each count. A tally of changes may have fewer than none. */
export class SpectrumCounter {
  private readonly common = new Float64Array(COMMON_COUNTS)
  private readonly rare = new Map<number, number>()

  add(count: number, kmers: number): void {
    if (count < COMMON_COUNTS) this.common[count | 0] += kmers
    else this.rare.set(count, (this.rare.get(count) ?? 0) + kmers)
  }

  /** By rising count, from 1. */
  rows(): Spectrum {
    const rows = [...this.common.entries(), ...this.rare].filter(([count, kmers]) => count > 0 && kmers !== 0)
    return rows.sort(([a], [b]) => a - b)
  }
}

/** Leaves each table's spectrum in its footer, so that `histo` and `stats` of a new index need read no row. */
export class SpectrumNote implements Annotator {
  private readonly counter = new SpectrumCounter()
  /** That of the last k-mer so far, whose rows may go on in the next batch. */
  private lastCount = 0

  constructor(private readonly codec: KmerCodec) {}

  static read(note: Uint8Array): Spectrum {
    const { counts, kmers } = TableSpectrum.decode(note)
    return counts.map((count, row) => [count, kmers[row]])
  }

  add(rows: Rows, resumes: boolean): void {
    const first = resumes ? rows.keyEnd(0, rows.count) : 0
    const resumed = this.codec.countOf(rows.values.data, 0, rows.values.starts[first])
    this.lastCount = this.tally(rows, first, this.lastCount + resumed)
  }

  /** Tallies `pending` and the k-mers from `row` on, but for the last, whose count it returns. */
  private tally(rows: Rows, row: number, pending: number): number {
    const { codec, counter } = this
    const { count } = rows
    const { data, starts } = rows.values
    while (row < count) {
      counter.add(pending, 1)
      const end = rows.keyEnd(row, count)
      pending = codec.countOf(data, starts[row], starts[end])
      row = end
    }
    return pending
  }

  finish(): Uint8Array {
    this.counter.add(this.lastCount, 1)
    const rows = this.counter.rows()
    return TableSpectrum.encode({
      counts: rows.map(([count]) => count),
      kmers: rows.map(([, kmers]) => kmers),
    }).finish()
  }
}
