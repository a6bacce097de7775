import { ANY_CLASS } from '../../engine/index.js'
import { type Evidence, Screening } from './evidence.js'
import type { Sample } from './sample.js'
import type { SampledWindows } from './windows.js'

/** A generous bound on the share of absent k-mers that pass a filter lane. */
const LANE_ERRORS = 0.02

/** Finds out from the filters whether a class holds enough of a read's windows, looking at as few as it can. */
export class Threshold {
  /** How many windows passed, of those looked at. After a `false` that is all of them. */
  passed = 0
  private readonly list: Int32Array
  private readonly screening: Screening

  constructor(
    private readonly windows: SampledWindows,
    private readonly evidence: Evidence,
    private readonly sample: Sample,
  ) {
    this.list = new Int32Array(windows.stride)
    this.screening = new Screening(windows.stride)
  }

  /** Undefined if the filters' errors could tip the answer. */
  isMet(classId: number, wanted: number): boolean | undefined {
    const { sample } = this
    const { first, end, gaps, stride, count } = this.windows
    // SampledWindows between two hits are hits. The margin allows for two false samples.
    let spanned = 0
    for (let i = first; i < end; i++) if (this.endsHit(i, classId) === 2) spanned += gaps[i] + 1
    if (spanned - 4 * stride - LANE_ERRORS * count >= wanted) return true

    let seen = end - first
    this.passed = sample.leaderHits
    // The likeliest gaps first.
    for (let ends = 2; ends >= 0; ends--) {
      for (let i = first; i < end; i++) {
        if (gaps[i] === 0 || this.endsHit(i, classId) !== ends) continue
        this.passed += this.passingAfter(i, classId)
        seen += gaps[i]
        if (this.passed - laneErrors(seen - wanted) >= wanted) return true
      }
    }
    return this.passed < wanted ? false : undefined
  }

  /** How many ends of the gap after a sample the class may hold. */
  private endsHit(sample: number, classId: number): number {
    if (this.windows.gaps[sample] === 0) return 0
    return +this.sample.mayHold(sample, classId) + +this.sample.mayHold(sample + 1, classId)
  }

  private passingAfter(sample: number, classId: number): number {
    const { list, screening, evidence } = this
    const size = this.windows.gaps[sample]
    for (let i = 0; i < size; i++) list[i] = this.windows.samples[sample] + 1 + i
    evidence.screen(list, size, screening)
    let passing = 0
    for (let i = 0; i < size; i++) {
      const owner = screening.owners[i]
      if (owner === classId || (owner === ANY_CLASS && evidence.mayHold(list[i], classId))) passing++
    }
    return passing
  }
}

/** More of so many absent k-mers than will pass a lane. */
function laneErrors(absent: number): number {
  const expected = Math.max(0, absent) * LANE_ERRORS
  return expected + 5 * Math.sqrt(expected)
}
