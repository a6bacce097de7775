import type { Spectrum } from '../index/spectrum-counter.js'

/** A longer tail would squeeze the coverage peak against the axis. */
const MAX_LINEAR_COUNT = 200

/** What `histo` gives, as the text of an SVG file. */
export async function plotSpectrum(rows: Spectrum): Promise<string> {
  const { lineChart, toSvg } = await import('../../plot/charts.js')
  const x = { label: 'times seen', log: (rows.at(-1)?.[0] ?? 0) > MAX_LINEAR_COUNT, whole: true }
  const y = { label: 'distinct k-mers', log: true }
  return toSvg(lineChart({ title: 'K-mer spectrum', x, y, series: [{ name: 'k-mers', points: rows }] }))
}
