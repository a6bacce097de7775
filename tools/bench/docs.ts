// Rewrites the figures in the docs from the saved results, and leaves the prose alone.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { barChart, toSvg } from '../../src/plot/charts.js'
import { repository } from './cache.js'
import { markdown, ranked, times } from './report.js'
import { loadResults, type Results } from './results.js'

const PAGE = join(repository, 'docs/performance.md')
/** The figures of the `models` suite open a page of their own. */
const MODELS_PAGE = join(repository, 'docs/models.md')
const CHART = join(repository, 'docs/performance.svg')
/** As in `; 2x lmdb: met (2.4x)`. */
const VERDICT = /[|;] ([\d.]+)x ([^:|;]+): \S+ \(([\d.,]+)x\)/g

export function writeDocs(suites: Record<string, { about: string }>): void {
  for (const [suite, { about }] of Object.entries(suites)) {
    const results = loadResults(suite)
    const page = suite === 'models' ? MODELS_PAGE : PAGE
    if (results !== undefined) writeFileSync(page, withFigures(readFileSync(page, 'utf8'), suite, about, results))
  }
  writeFileSync(CHART, chart(readFileSync(PAGE, 'utf8')))
}

/** Draws every ratio that has a target, met or not. They come from the page, which outlasts the saved results. */
function chart(page: string): string {
  const bars = page
    .split('\n')
    .flatMap((line) =>
      Array.from(line.matchAll(VERDICT), ([, target, peer, speedup]) => ({
        name: line.split('|')[1].trim(),
        peer,
        target: Number(target),
        speedup: Number(speedup.replaceAll(',', '')),
      })),
    )
    .sort((a, b) => b.speedup - a.speedup)
  return toSvg(
    barChart({
      title: 'Speed beside the peer, for all work that has a target',
      x: { label: 'times as fast as the peer' },
      categories: bars.map(({ name, peer }) => `${name} / ${peer}`.replaceAll('`', '')),
      series: [
        { name: 'measured', values: bars.map(({ speedup }) => speedup) },
        { name: 'target', values: bars.map(({ target }) => target) },
      ],
      format: times,
    }),
  )
}

/** Replaces what stands between a suite's markers. A suite that has none gets a new section at the end. */
export function withFigures(page: string, suite: string, title: string, results: Results): string {
  const [open, close] = [`<!-- ${suite} -->`, `<!-- /${suite} -->`]
  const marked = page.includes(open) ? page : `${page}\n## ${title}\n\n${open}\n${close}\n`
  const before = marked.slice(0, marked.indexOf(open) + open.length)
  return [before, method(suite, results), markdown(results.rows), marked.slice(marked.indexOf(close))].join('\n\n')
}

function method(suite: string, { date, hardware, threads, rows }: Results): string {
  const rounds = Math.min(...ranked(rows).map((race) => race.rounds))
  const flag = Number.isFinite(rounds) ? ` --rounds ${rounds}` : ''
  return `\`npm run bench -- ${suite} --threads ${threads}${flag}\` on ${date}; ${hardware}.`
}
