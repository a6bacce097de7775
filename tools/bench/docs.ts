// Rewrites the figures in the docs from the saved results, and leaves the prose alone.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Bench, type Suite } from './bench.js'
import { repository } from './cache.js'
import { DEFAULTS, loadResults, type Results } from './results.js'
import { sectionsOf, summaryChart, summaryTable } from './summary.js'
import { markdown } from './tables.js'

const PERFORMANCE = 'docs/performance.md'

const read = (path: string): string => readFileSync(join(repository, path), 'utf8')
const write = (path: string, text: string): void => writeFileSync(join(repository, path), text)

/** Takes the names of a suite's rows, and measures nothing. */
class Listing extends Bench {
  readonly names: string[] = []
  override race = (name: string): Promise<void> => this.figure(name)
  override table = (name: string): Promise<void> => this.figure(name)
  override figure = async (name: string): Promise<void> => void this.names.push(name)
}

/** Writes a suite's tables into the page that has its markers, and says which rows need measuring. */
export async function writeFigures(name: string, title: string, suite: Suite): Promise<void> {
  const listing = new Listing({ ...DEFAULTS, scale: 1 }, console.log)
  await suite(listing)
  const results = loadResults(name)
  for (const row of listing.names) {
    const saved = results?.rows.find((other) => other.name === row)
    if (saved === undefined) console.log(`${name}: no saved result: ${row}`)
    else if (saved.kind === 'race' && saved.rounds < DEFAULTS.rounds) console.log(`${name}: too few rounds: ${row}`)
  }
  const pages = readdirSync(join(repository, 'docs')).map((file) => `docs/${file}`)
  const path = pages.find((page) => between(read(page), name) !== undefined) ?? PERFORMANCE
  const page = results && withFigures(read(path), { name, title, rows: listing.names }, results)
  if (page === undefined) console.log(`${name}: its tables in ${path} are left as they were`)
  else write(path, page)
}

export function writeSummaries(): void {
  const sections = sectionsOf(read(PERFORMANCE))
  write('docs/performance.svg', summaryChart(sections))
  write('README.md', withBetween(read('README.md'), 'summary', summaryTable(sections, PERFORMANCE)))
}

interface Outline {
  name: string
  title: string
  /** The names of the rows that the suite has now, in its order. Saved rows of other names are left out. */
  rows: string[]
}

/** The page with a suite's tables made again, or undefined if that would lose a row. A new suite goes at the end. */
export function withFigures(page: string, { name, title, rows: names }: Outline, results: Results): string | undefined {
  const rows = names.flatMap((row) => results.rows.filter((saved) => saved.name === row))
  const shown = between(page, name)
  const unsaved = names.filter((row) => !rows.some((saved) => saved.name === row))
  // In a grid, the two parts of a row's name stand apart.
  const isShown = (row: string): boolean => row.split(': ').every((part) => shown?.includes(part))
  if (rows.length === 0 || unsaved.some(isShown)) return undefined
  const withMarkers = shown === undefined ? `${page}\n## ${title}\n\n<!-- ${name} -->\n<!-- /${name} -->\n` : page
  return withBetween(withMarkers, name, `${markdown(rows)}\n\n${method(name, { ...results, rows }, page)}`)
}

/** The command, and the hardware unless the page's prose names it. */
function method(suite: string, { hardware, threads, rows }: Results, page: string): string {
  const rounds = Math.min(DEFAULTS.rounds, ...rows.flatMap((row) => (row.kind === 'race' ? row.rounds : [])))
  const command = ['npm run bench --', suite]
  if (threads !== DEFAULTS.threads) command.push(`--threads ${threads}`)
  if (rounds !== DEFAULTS.rounds) command.push(`--rounds ${rounds}`)
  const prose = page.replace(/<!-- (\S+) -->.*?<!-- \/\1 -->/gs, '')
  return `From \`${command.join(' ')}\`${prose.includes(hardware) ? '' : `, on ${hardware}`}.`
}

function marked(name: string): RegExp {
  return new RegExp(`(?<=<!-- ${name} -->).*(?=<!-- /${name} -->)`, 's')
}

function between(page: string, name: string): string | undefined {
  return marked(name).exec(page)?.[0]
}

function withBetween(page: string, name: string, text: string): string {
  return page.replace(marked(name), () => `\n\n${text}\n\n`)
}
