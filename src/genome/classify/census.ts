import { type Evidence, type Holders, NO_HOLDERS, Screening } from './evidence.js'
import { NOBODY } from './gate.js'
import type { Sample } from './sample.js'
import type { Windows } from './windows.js'

/** Samples are less than k apart. */
const MAX_GAP = 255

/**
 * Counts every window of a read that each class holds, by the rows. Two overlapping k-mers of the same classes come
 * from one stretch of them, and so do those between: rows are read only to find where the classes change.
 */
export class Census {
  /** Windows by class id. */
  readonly hits = new Map<number, number>()
  private readonly windows: Windows
  private readonly evidence: Evidence
  private readonly sample: Sample
  private readonly gap = new Int32Array(MAX_GAP)
  private readonly screening = new Screening(MAX_GAP)

  constructor(windows: Windows, evidence: Evidence, sample: Sample) {
    this.windows = windows
    this.evidence = evidence
    this.sample = sample
  }

  /** The sample must have been screened. */
  take(): void {
    const { samples, sampleCount, gaps } = this.windows
    const { gap, sample } = this
    if (this.hits.size > 0) this.hits.clear()
    for (let i = 0; i < sampleCount; i++) {
      const before = sample.holders(i)
      this.add(before, 1)
      const size = gaps[i]
      if (size === 0) continue
      const after = sample.holders(i + 1)
      if (!areOneStretch(before, after)) {
        for (let n = 0; n < size; n++) gap[n] = samples[i] + 1 + n
        if (!this.evidence.screen(gap, size, this.screening)) continue
      }
      this.countBetween(before, 0, size, after)
    }
  }

  /** Counts windows `from` to `to` of the gap, given the holders of the windows on either side. */
  private countBetween(before: Holders, from: number, to: number, after: Holders): void {
    if (from === to) return
    if (areOneStretch(before, after)) return this.add(before, to - from)
    const middle = (from + to) >> 1
    const holders = this.screening.owners[middle] === NOBODY ? NO_HOLDERS : this.evidence.holders(this.gap[middle])
    this.add(holders, 1)
    this.countBetween(before, from, middle, holders)
    this.countBetween(holders, middle + 1, to, after)
  }

  private add(holders: Holders, windows: number): void {
    for (const id of holders) this.hits.set(id, (this.hits.get(id) ?? 0) + windows)
  }
}

function areOneStretch(a: Holders, b: Holders): boolean {
  return a.length > 0 && a.length === b.length && a.every((id, i) => id === b[i])
}
