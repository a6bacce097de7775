import { withRoom } from '../../codec/column.js'
import type { Strands } from '../../codec/strands.js'
import { BREAK } from '../reader/bases.js'

const MIN_TRIPLETS = 12
/** A bit for each triplet of bases. */
const seen = new Int32Array(2)

/** The windows of a read, each named by its offset. Those whose key is never asked for cost nothing. */
export class Windows {
  /** How many windows there are, not counting those with a break in them. */
  count = 0
  /** The first and last window of each stretch between breaks, and every `stride`-th one between. */
  samples: Int32Array = new Int32Array(64)
  sampleCount = 0
  /** For each sample, how many windows lie between it and the next of its stretch. */
  gaps: Int32Array = new Int32Array(64)
  readonly strands: Strands
  readonly stride: number

  constructor(strands: Strands, stride: number) {
    this.strands = strands
    this.stride = stride
  }

  /** A pair is loaded as one read with a break between the mates. */
  load(codes: DataView, start: number, end: number): void {
    let stretch = start
    this.count = this.sampleCount = 0
    if (!this.strands.pack(codes, start, end)) {
      for (let at = start; at < end; at++) {
        if (codes.getUint8(at) !== BREAK) continue
        this.addStretch(stretch - start, at - start)
        stretch = at + 1
      }
    }
    this.addStretch(stretch - start, end - start)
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
    this.count += last - start + 1
  }
}
