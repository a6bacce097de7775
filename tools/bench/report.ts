// Results as text for the terminal: a line for each row, with the verdict on its targets.
import type { Figure, Finish, Race, Row } from './results.js'

const digits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 })
const TIME_UNITS = ['s', 'ms', 'µs', 'ns']

export function duration(seconds: number): string {
  let unit = 0
  while (unit < TIME_UNITS.length - 1 && seconds * 1000 ** unit < 0.9995) unit++
  return `${digits.format(seconds * 1000 ** unit)} ${TIME_UNITS[unit]}`
}

/** Our speed over the fastest peer's; undefined for a race with no peer. */
function lead(race: Race): number | undefined {
  const peers = peersOf(race)
  return peers.length === 0 ? undefined : Math.min(...peers.map((who) => race.others[who].speedup))
}

/** The rivals in a race, without its baselines. */
export function peersOf({ others, within = {} }: Race): string[] {
  return Object.keys(others).filter((who) => !(who in within))
}

/** The races among the rows, from our worst showing to our best, and then those with no peer. */
export function ranked(rows: Row[]): Race[] {
  const rank = (race: Race): number => lead(race) ?? Number.MAX_VALUE
  return rows.filter((row) => row.kind === 'race').sort((a, b) => rank(a) - rank(b))
}

export function describe(row: Row): string {
  if (row.kind === 'table') return `${row.name}\n${markdownTable(row.cells)}`
  const [name, ...rest] = row.kind === 'race' ? raceCells(row) : figureCells(row)
  return `${name}: ${rest.filter(Boolean).join(' | ')}`
}

function raceCells(race: Race): string[] {
  const { name, ours, others, targets = {}, within = {}, peakBytesAtMost } = race
  const verdicts = [
    ...Object.entries(targets).map(([who, least]) =>
      verdict(`${times(least)} ${who}`, others[who]?.speedup, times, (speedup) => speedup >= least),
    ),
    ...Object.entries(within).map(([who, most]) =>
      verdict(`at most ${times(most)} the time of ${who}`, 1 / others[who]?.speedup, times, (cost) => cost <= most),
    ),
  ]
  if (peakBytesAtMost !== undefined) {
    const fits = (bytes: number): boolean => bytes <= peakBytesAtMost
    verdicts.push(verdict(`at most ${megabytes(peakBytesAtMost)}`, ours.peakBytes, megabytes, fits))
  }
  const best = lead(race)
  const rivals = Object.entries(others).map(([who, finish]) => `${who} ${cost(finish)}`)
  return [name, cost(ours), rivals.join('; '), best === undefined ? '' : times(best), verdicts.join('; ')]
}

function figureCells({ name, unit, ours, peers = {}, atLeast, atMost }: Figure): string[] {
  const show = (value: number): string => `${value.toLocaleString('en', showsFigure(value))} ${unit}`.trim()
  const verdicts = [
    ...(atLeast === undefined ? [] : [`at least ${show(atLeast)}: ${outcome(ours >= atLeast)}`]),
    ...(atMost === undefined ? [] : [`at most ${show(atMost)}: ${outcome(ours <= atMost)}`]),
  ]
  const rivals = Object.entries(peers).map(([who, value]) => `${who} ${show(value)}`)
  return [name, show(ours), rivals.join('; '), verdicts.join('; ')]
}

/** Counts are shown whole, and other quantities to four digits. */
function showsFigure(value: number): Intl.NumberFormatOptions {
  return Number.isInteger(value) ? {} : { maximumSignificantDigits: 4 }
}

function verdict(
  target: string,
  value: number | undefined,
  show: (value: number) => string,
  holds: (value: number) => boolean,
): string {
  return value ? `${target}: ${outcome(holds(value))} (${show(value)})` : `${target}: not measured`
}

function outcome(met: boolean): string {
  return met ? 'met' : 'MISSED'
}

export function cost({ seconds, peakBytes }: Finish): string {
  return peakBytes === undefined ? duration(seconds) : `${duration(seconds)}, ${megabytes(peakBytes)}`
}

function times(ratio: number): string {
  return `${digits.format(ratio)}x`
}

export function megabytes(bytes: number): string {
  return `${digits.format(bytes / 1e6)} MB`
}

export function markdownTable([header, ...body]: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`
  return [header, header.map(() => '---'), ...body].map(line).join('\n')
}
