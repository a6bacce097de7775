import { withRoom } from '../../codec/column.js'
import type { Strands } from '../sequence/strands.js'
import { BREAK } from '../sequence/bases.js'

const MIN_TRIPLETS = 12
/** A bit for each triplet of bases. */
const seen = new Int32Array(2)

const BREAKS = BREAK * 0x01010101

/** The windows of some reads, each named by its offset. Those whose key is never asked for cost nothing. */
export class SampledWindows {
  /** The current read has the samples from `first` up to `end`, and `count` windows without a break. */
  first = 0
  end = 0
  count = 0
  /** The first and last window of each stretch between breaks, and every `stride`-th one between. */
  samples: Int32Array = new Int32Array(64)
  sampleCount = 0
  /** For each sample, how many windows lie between it and the next of its stretch. */
  gaps: Int32Array = new Int32Array(64)

  constructor(
    readonly strands: Strands,
    readonly stride: number,
  ) {}

  /** Takes reads and mates that each end with a break. */
  load(codes: DataView, start: number, end: number): void {
    this.end = this.sampleCount = 0
    this.strands.pack(codes, start, end)
    for (let at = start, stretch = start; at < end; at++) {
      while (at + 4 < end && (codes.getInt32(at) & BREAKS) === 0) at += 4
      if (codes.getUint8(at) !== BREAK) continue
      this.addStretch(stretch - start, at - start)
      stretch = at + 1
    }
  }

  /** Moves on to the read, or pair, that ends at this offset. */
  advance(offset: number): void {
    const { samples, gaps, sampleCount } = this
    let end = (this.first = this.end)
    let count = 0
    for (; end < sampleCount && samples[end] < offset; end++) count += gaps[end] + 1
    this.end = end
    this.count = count
  }

  /** Whether the k-mer is mostly a short repeat, such as AAAA or ATAT, which unrelated genomes share. */
  isSimple(window: number): boolean {
    const { strands } = this
    const triplets = strands.k - 2
    // Random bases have twice as many, or more.
    const enough = Math.min(MIN_TRIPLETS, triplets * 0.4)
    let distinct = 0
    seen[0] = seen[1] = 0
    for (let at = 0; at < triplets && distinct < enough; at++) {
      const triplet = strands.keyWord(window + at, 0) >>> 26
      distinct += (~seen[triplet >> 5] >> triplet) & 1
      seen[triplet >> 5] |= 1 << triplet
    }
    return distinct < enough
  }

  private addStretch(start: number, end: number): void {
    const last = end - this.strands.k
    if (last < start) return
    const { stride } = this
    const steps = ((last - start + stride - 1) / stride) | 0
    let sample = this.sampleCount
    const samples = (this.samples = withRoom(this.samples, sample + steps + 1))
    const gaps = (this.gaps = withRoom(this.gaps, sample + steps + 1))
    for (let window = start; window < last; window += stride, sample++) {
      samples[sample] = window
      gaps[sample] = Math.min(stride, last - window) - 1
    }
    samples[sample] = last
    gaps[sample] = 0
    this.sampleCount = sample + 1
  }
}
