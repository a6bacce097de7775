import { NO_CLASS } from '../../engine/index.js'
import { type Evidence, type Holders, NO_HOLDERS, Screening } from './evidence.js'
import type { Sample } from './sample.js'
import type { SampledWindows } from './windows.js'

/** SampledWindows are screened at least this many at a time, where a read has them. No gap has more. */
const BATCH = 128

/**
 * Counts the windows of a read that each class holds, by the rows. Two overlapping k-mers of the same classes come
 * from one stretch of them, and so do those between: rows are read only to find where the classes change.
 */
export class ExactCount {
  /** SampledWindows by class id. */
  readonly hits = new Map<number, number>()
  /** Whether any of them is more than a simple repeat. */
  hasComplexHit = false
  /** The windows to screen, gap after gap. */
  private readonly list = new Int32Array(2 * BATCH)
  private readonly screening = new Screening(2 * BATCH)
  /** For each of those gaps, the sample before it and its place in `list`. */
  private readonly openGaps = new Int32Array(BATCH)
  private readonly gapStarts = new Int32Array(BATCH + 1)

  constructor(
    private readonly windows: SampledWindows,
    private readonly evidence: Evidence,
    private readonly sample: Sample,
  ) {}

  /** Looks at every `step`-th window between samples, and at the others beside a hit. Screen the sample first. */
  take(step: number): void {
    const { samples, first, end, gaps } = this.windows
    const { list, openGaps, gapStarts, sample } = this
    let listed = 0
    let open = 0
    if (this.hits.size > 0) this.hits.clear()
    this.hasComplexHit = false
    for (let i = first; i < end; i++) {
      const holders = sample.holders(i)
      const size = gaps[i]
      const filled = size > 0 && areOneStretch(holders, sample.holders(i + 1))
      this.count(samples[i], holders)
      if (filled) this.add(holders, size)
      if (size > 0 && !filled) {
        for (let n = 1; n * step < size + 1; n++) list[listed++] = samples[i] + ((n * step) | 0)
        openGaps[open++] = i
        gapStarts[open] = listed
      }
      if (listed < BATCH && open < BATCH && i + 1 < end) continue
      this.search(open)
      listed = open = 0
    }
  }

  private search(open: number): void {
    const { sample, gapStarts } = this
    const { samples } = this.windows
    const anyPassed = this.evidence.screen(this.list, gapStarts[open], this.screening)
    for (let gap = 0; gap < open; gap++) {
      const i = this.openGaps[gap]
      const before = sample.holders(i)
      const after = sample.holders(i + 1)
      if (!anyPassed && before.length + after.length === 0) continue
      this.countBetween(samples[i], before, samples[i + 1], after, gapStarts[gap], gapStarts[gap + 1])
    }
  }

  /** Counts the windows between two whose holders are known. Those that were screened are `from` to `to` of `list`. */
  private countBetween(left: number, before: Holders, right: number, after: Holders, from: number, to: number): void {
    if (areOneStretch(before, after)) return this.add(before, right - left - 1)
    if (from === to) {
      if (before.length + after.length === 0) return
      for (let window = left + 1; window < right; window++) this.count(window, this.evidence.holders(window))
      return
    }
    const place = (from + to) >> 1
    const middle = this.list[place]
    const holders = this.screening.owners[place] === NO_CLASS ? NO_HOLDERS : this.evidence.holders(middle)
    this.count(middle, holders)
    this.countBetween(left, before, middle, holders, from, place)
    this.countBetween(middle, holders, right, after, place + 1, to)
  }

  private count(window: number, holders: Holders): void {
    if (holders.length === 0) return
    this.add(holders, 1)
    this.hasComplexHit ||= !this.windows.isSimple(window)
  }

  private add(holders: Holders, windows: number): void {
    for (const id of holders) this.hits.set(id, (this.hits.get(id) ?? 0) + windows)
  }
}

function areOneStretch(a: Holders, b: Holders): boolean {
  return a.length > 0 && a.length === b.length && a.every((id, i) => id === b[i])
}
