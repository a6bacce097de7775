import type { Rows, RowStream } from '../../engine/index.js'
import type { KmerCodec } from '../index/kmer-codec.js'

/** The k-mers of a stream that have at least `minCount`. Each batch is a range of one of its batches, and may be empty. */
export class FrequentKmers implements RowStream {
  from = 0
  to = 0

  /** The stream must give values, whole or abridged. */
  constructor(
    private readonly stream: RowStream,
    private readonly codec: KmerCodec,
    private readonly minCount: number,
  ) {}

  get rows(): Rows {
    return this.stream.rows
  }

  get omitted(): RowStream['omitted'] {
    return this.to === this.stream.to ? this.stream.omitted : undefined
  }

  next(): boolean {
    const { stream } = this
    if (stream.from === stream.to && !stream.next()) return false
    this.from = this.skip(stream.from, false)
    this.to = stream.from = this.skip(this.from, true)
    return true
  }

  close(): void {
    this.stream.close()
  }

  /** Passes k-mers for as long as they are, or are not, frequent. */
  private skip(row: number, frequent: boolean): number {
    const { rows, to, omitted } = this.stream
    const { data, starts } = rows.values
    for (let end = 0; row < to; row = end) {
      end = rows.keyEnd(row, to)
      let count = this.codec.countOf(data, starts[row], starts[end])
      if (end === to && omitted !== undefined) for (const weight of omitted.values()) count += weight
      if (count >= this.minCount !== frequent) break
    }
    return row
  }
}
