// A suite's rows as the Markdown tables of the docs.
import { cost, duration, markdownTable, megabytes, peersOf } from './report.js'
import type { Figure, Race, Row } from './results.js'

/** Starts the heading of a column of ratios to a peer. */
export const VERSUS = 'vs '

export function markdown(rows: Row[]): string {
  const races = rows.filter((row) => row.kind === 'race')
  const contested = races.filter((race) => peersOf(race).length > 0)
  const alone = races.filter((race) => !contested.includes(race))
  const figures = rows.filter((row) => row.kind === 'figure')
  const tables = [...clusters(contested, peersOf).map(raceCells), raceCells(alone), ...figureTables(figures)]
  return [
    ...tables.filter((cells) => cells.length > 1).map((cells) => markdownTable(withoutEmptyColumns(cells))),
    ...rows.filter((row) => row.kind === 'table').map(({ name, cells }) => `${name}\n\n${markdownTable(cells)}`),
  ].join('\n\n')
}

/** A loss is in bold. */
export function ratio(speedup: number): string {
  const rounded = Number(speedup.toPrecision(2))
  return rounded < 1 ? `**${rounded}x**` : `${rounded}x`
}

function raceCells(races: Race[]): string[][] {
  const peers = [...new Set(races.flatMap(peersOf))]
  const lines = races.map((race) => {
    const { name, ours, others } = race
    const versus = (who: string): string => {
      if (!peersOf(race).includes(who)) return ''
      const { speedup, peakBytes } = others[who]
      return peakBytes ? `${ratio(speedup)} (${megabytes(peakBytes)})` : ratio(speedup)
    }
    const baselines = Object.entries(others).filter(([who]) => !peersOf(race).includes(who))
    const beside = baselines.map(([who, finish]) => `${who}: ${cost(finish)}`).join('; ')
    return [name, duration(ours.seconds), ours.peakBytes ? megabytes(ours.peakBytes) : '', ...peers.map(versus), beside]
  })
  return [['work', 'time', 'memory', ...peers.map((who) => VERSUS + who), 'compare'], ...lines]
}

/** Figures named `input: quantity` make a grid, where several inputs have the quantity. The rest make a list. */
function figureTables(figures: Figure[]): string[][][] {
  const inputOf = ({ name }: Figure): string => name.split(': ')[0]
  const quantityOf = ({ name }: Figure): string => name.slice(name.indexOf(': ') + 1).trim()
  const withQuantity = (quantity: string): Figure[] => figures.filter((figure) => quantityOf(figure) === quantity)
  const inputsOf = (quantity: string): string[] => withQuantity(quantity).map(inputOf)
  const shared = [...new Set(figures.map(quantityOf))].filter((quantity) => inputsOf(quantity).length > 1)

  const grids = clusters(shared, inputsOf).map((quantities) => {
    const inputs = [...new Set(quantities.flatMap(inputsOf))]
    const lines = quantities.map((quantity) =>
      gridLine(quantity, inputs, (input) => withQuantity(quantity).find((figure) => inputOf(figure) === input)),
    )
    const grid = [['', ...inputs], ...lines]
    return inputs.length > quantities.length ? transposed(grid) : grid
  })
  const listed = figures.filter((figure) => !shared.includes(quantityOf(figure)))
  return [...grids, listCells(listed)]
}

/** The peers' values stand in brackets, and the line's title names them. */
function gridLine(quantity: string, inputs: string[], figureFor: (input: string) => Figure | undefined): string[] {
  const figures = inputs.map(figureFor)
  const peers = [...new Set(figures.flatMap((figure) => Object.keys(figure?.peers ?? {})))]
  const bracketed = (first: string, rest: string[]): string =>
    rest.length > 0 ? `${first} (${rest.join('; ')})` : first
  const cell = (figure?: Figure): string =>
    figure
      ? bracketed(
          amount(figure),
          peers.map((who) => amount(figure, who) || 'none'),
        )
      : ''
  return [bracketed(quantity, peers), ...figures.map(cell)]
}

function listCells(figures: Figure[]): string[][] {
  const peers = [...new Set(figures.flatMap((figure) => Object.keys(figure.peers ?? {})))]
  const lines = figures.map((figure) => [figure.name, amount(figure), ...peers.map((who) => amount(figure, who))])
  return [['quantity', 'ours', ...peers], ...lines]
}

/** Our value, or a peer's. Counts are whole, and a share near 100% needs a fourth digit to differ. */
function amount({ ours, peers, unit }: Figure, peer?: string): string {
  const value = peer === undefined ? ours : peers?.[peer]
  if (value === undefined) return ''
  const maximumSignificantDigits = Number.isInteger(value) ? undefined : unit === '%' && value >= 10 ? 4 : 3
  return `${value.toLocaleString('en', { maximumSignificantDigits })}${unit === '%' ? '' : ' '}${unit}`.trim()
}

/** Groups the items that can share a table: each has only columns that the group's widest has. */
function clusters<Item>(items: Item[], columnsOf: (item: Item) => string[]): Item[][] {
  const widestFirst = items.toSorted((a, b) => columnsOf(b).length - columnsOf(a).length)
  const widest = (item: Item): Item =>
    widestFirst.find((other) => columnsOf(item).every((column) => columnsOf(other).includes(column)))!
  return [...new Set(items.map(widest))].map((head) => items.filter((item) => widest(item) === head))
}

function withoutEmptyColumns(cells: string[][]): string[][] {
  return transposed(transposed(cells).filter((column) => column.slice(1).some(Boolean)))
}

function transposed(cells: string[][]): string[][] {
  return cells[0].map((_, column) => cells.map((line) => line[column]))
}
