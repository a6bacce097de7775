import type { KeyRange } from '../../engine/key-range.js'
import { mapConcurrently, type Pool } from '../../engine/pool.js'
import type { Store } from '../../engine/store.js'
import type { Table } from '../../engine/table/table.js'
import { type Job, type JobOptions, task } from '../../engine/task.js'
import { View, type ViewHandle } from '../../engine/view.js'
import { aborted, wholeNumber } from '../../errors.js'
import { type Spectrum, SpectrumCounter, SpectrumNote } from '../spectrum-counter.js'
import { type Criteria, criteriaOf, type KmerFilter, rangesOf, Tally } from './tally.js'

const ROWS_PER_TASK = 2 << 20
/** A longer tail would squeeze the coverage peak against the axis. */
const MAX_LINEAR_COUNT = 200

export interface SpectrumOptions extends JobOptions, KmerFilter {
  /** Gather all counts above this in one row, numbered one higher. */
  high?: number
}

export type { Spectrum }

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
    const counter = new SpectrumCounter()
    for (const part of notedSpectra(view, criteria) ?? (await scanSpectra(store.pool, view, criteria, options))) {
      for (const [count, kmers] of part) {
        if (count >= criteria.lower && count <= criteria.upper) counter.add(Math.min(count, lastRow), kmers)
      }
    }
    return counter.rows()
  })
}

/** The tables' own spectra add up to the store's while each k-mer is in one table, and all its rows count. */
function notedSpectra({ runs, tables, classes }: View, { required, excluded }: Criteria): Spectrum[] | undefined {
  const isNoted = ({ footer }: Table): boolean =>
    footer.note.length > 0 && footer.classIds.every((id) => classes.withId(id))
  if (runs.length > 1 || required.length + excluded.length > 0 || !tables.every(isNoted)) return undefined
  return tables.map(({ footer }) => SpectrumNote.read(footer.note))
}

function scanSpectra(pool: Pool, view: View, criteria: Criteria, job: Job): Promise<Spectrum[]> {
  const ranges = rangesOf(view, ROWS_PER_TASK)
  let done = 0
  return mapConcurrently(ranges, pool.width, async (range) => {
    if (job.signal.aborted) throw aborted()
    const part = await pool.run(spectrumTask, { view: view.handle(range), range, criteria }, ranges.length === 1)
    job.onProgress?.({ stage: 'counting', done: ++done, total: ranges.length })
    return part
  })
}

function spectrumOfRange(input: { view: ViewHandle; range: KeyRange; criteria: Criteria }): Spectrum {
  const tally = new Tally(View.borrow(input.view, 0), input.range, input.criteria)
  const counter = new SpectrumCounter()
  while (tally.next()) addCounts(tally, counter)
  return counter.rows()
}

const spectrumTask = task(import.meta.url, spectrumOfRange)

function addCounts({ counts, size }: Tally, counter: SpectrumCounter): void {
  for (let i = 0; i < size; i++) counter.add(counts[i], 1)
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
