import type { KeyRange } from '../../engine/key-range.js'
import { mapConcurrently } from '../../engine/pool.js'
import type { Store } from '../../engine/store.js'
import { type Job, type JobOptions, task } from '../../engine/task.js'
import { View, type ViewHandle } from '../../engine/view.js'
import { aborted, wholeNumber } from '../../errors.js'
import { type Criteria, criteriaOf, type KmerFilter, rangesOf, Tally } from './tally.js'

const ROWS_PER_TASK = 2 << 20
/** Counts below this are tallied in an array, and the few above it in a map. */
const COMMON_COUNTS = 4096
/** A longer tail would squeeze the coverage peak against the axis. */
const MAX_LINEAR_COUNT = 200

export interface SpectrumOptions extends JobOptions, KmerFilter {
  /** Gather all counts above this in one row, numbered one higher. */
  high?: number
}

export type Spectrum = [count: number, kmers: number][]

/** As Jellyfish means them. */
export interface Totals {
  /** K-mers that occur once. */
  unique: number
  distinct: number
  /** All occurrences. */
  total: number
  maxCount: number
}

export function spectrum(store: Store, options: SpectrumOptions & Job): Promise<Spectrum> {
  const lastRow = options.high === undefined ? Infinity : wholeNumber('high', options.high, 1) + 1
  return store.withTables(async (view) => {
    const criteria = criteriaOf(options, view.classes)
    const ranges = rangesOf(view, ROWS_PER_TASK)
    const rows = new Map<number, number>()
    let done = 0
    await mapConcurrently(ranges, store.pool.width, async (range) => {
      if (options.signal.aborted) throw aborted()
      const part = await store.pool.run(
        spectrumTask,
        { view: view.handle(range), range, criteria },
        ranges.length === 1,
      )
      for (const [count, kmers] of part)
        rows.set(Math.min(count, lastRow), (rows.get(Math.min(count, lastRow)) ?? 0) + kmers)
      options.onProgress?.({ stage: 'counting', done: ++done, total: ranges.length })
    })
    return [...rows].sort(([a], [b]) => a - b)
  })
}

export function spectrumOfRange(input: { view: ViewHandle; range: KeyRange; criteria: Criteria }): Map<number, number> {
  const tally = new Tally(View.borrow(input.view, 0), input.range, input.criteria)
  const common = new Int32Array(COMMON_COUNTS)
  const rows = new Map<number, number>()
  while (tally.next()) addCounts(tally.counts, tally.size, common, rows)
  common.forEach((kmers, count) => kmers > 0 && rows.set(count, kmers))
  return rows
}

const spectrumTask = task(import.meta.url, spectrumOfRange)

function addCounts(counts: Float64Array, size: number, common: Int32Array, rare: Map<number, number>): void {
  for (let i = 0; i < size; i++) {
    const count = counts[i]
    if (count < COMMON_COUNTS) common[count | 0]++
    else rare.set(count, (rare.get(count) ?? 0) + 1)
  }
}

export function totalsOf(rows: Spectrum): Totals {
  return {
    unique: rows.find(([count]) => count === 1)?.[1] ?? 0,
    distinct: rows.reduce((sum, [, kmers]) => sum + kmers, 0),
    total: rows.reduce((sum, [count, kmers]) => sum + count * kmers, 0),
    maxCount: rows.at(-1)?.[0] ?? 0,
  }
}

/** The spectrum as SVG. */
export async function plotSpectrum(rows: Spectrum): Promise<string> {
  const { lineChart, toSvg } = await import('../../plot/charts.js')
  const x = { label: 'times seen', log: totalsOf(rows).maxCount > MAX_LINEAR_COUNT, whole: true }
  const y = { label: 'distinct k-mers', log: true }
  return toSvg(lineChart({ title: 'K-mer spectrum', x, y, series: [{ name: 'k-mers', points: rows }] }))
}
