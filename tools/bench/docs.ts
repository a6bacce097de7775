// Rewrites the figures in docs/performance.md from the saved results, and leaves its prose alone.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { repository } from './cache.js'
import { markdown, ranked } from './report.js'
import { loadResults, type Results } from './results.js'

const PAGE = join(repository, 'docs/performance.md')

export function writeDocs(suites: Record<string, { about: string }>): void {
  let page = readFileSync(PAGE, 'utf8')
  for (const [suite, { about }] of Object.entries(suites)) {
    const results = loadResults(suite)
    if (results) page = withFigures(page, suite, about, results)
  }
  writeFileSync(PAGE, page)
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
