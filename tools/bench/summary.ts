// The spread of our speed over each peer, for each section of the performance page, as a table and as a chart.
// It is read from the page, which outlasts the saved results.
import { bottomAxis, fitScale } from '../../src/plot/axis.js'
import { COLOURS, element, heading, text, toSvg, WIDTH } from '../../src/plot/svg.js'
import { markdownTable } from './report.js'
import { ratio, VERSUS } from './tables.js'
import { median } from './timing.js'

const LINE_HEIGHT = 19
const AXIS_HEIGHT = 48
const LABELS_WIDTH = 330
const [FASTER, SLOWER, MEDIAN] = [COLOURS.blue, COLOURS.red, 'black']

export interface Section {
  title: string
  /** By peer: the ratio of every row that it takes part in. */
  ratios: Map<string, number[]>
}

export function sectionsOf(page: string): Section[] {
  const sections = page.split(/^## /m).map((section) => ({ title: section.split('\n')[0], ratios: ratiosIn(section) }))
  return sections.filter(({ ratios }) => ratios.size > 0)
}

function ratiosIn(section: string): Section['ratios'] {
  const ratios: Section['ratios'] = new Map()
  for (const [table] of section.matchAll(/(^\|.*\n?)+/gm)) {
    const [header, , ...lines] = table
      .trim()
      .split('\n')
      .map((line) => line.split(/(?<!\\)\|/).map((cell) => cell.trim()))
    for (const [column, title] of header.entries()) {
      if (!title.startsWith(VERSUS)) continue
      const peer = title.slice(VERSUS.length)
      const found = lines.flatMap((cells) => /[\d.]+(?=x)/.exec(cells[column]) ?? []).map(Number)
      ratios.set(peer, [...(ratios.get(peer) ?? []), ...found])
    }
  }
  return ratios
}

/** Its links lead into the page at `path`. */
export function summaryTable(sections: Section[], path: string): string {
  const spread = ([peer, values]: [string, number[]]): string => {
    const [least, middle, most] = [Math.min(...values), median(values), Math.max(...values)].map(plainRatio)
    return values.length > 1 ? `${peer} ${middle} (${least} to ${most})` : `${peer} ${middle}`
  }
  const lines = sections.map(({ title, ratios }) => [
    `[${title}](${path}#${anchorOf(title)})`,
    [...ratios].map(spread).join('; '),
  ])
  return markdownTable([['task', 'times as fast as: median (worst to best)'], ...lines])
}

/** What follows `#` in a link to a heading. */
export function anchorOf(heading: string): string {
  return heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-')
}

function plainRatio(speedup: number): string {
  return ratio(speedup).replaceAll('*', '')
}

/** A strip for each section and peer, with a dot for each row. */
export function summaryChart(sections: Section[]): string {
  const { height: top, markup } = heading('Speed beside each peer, with a dot for every row of the tables', [
    { name: 'as fast or faster', colour: FASTER },
    { name: 'slower', colour: SLOWER },
    { name: 'median', colour: MEDIAN },
  ])
  const all = sections.flatMap(({ ratios }) => [...ratios.values()].flat())
  const scale = fitScale({ label: 'times as fast as the peer', log: true }, all, LABELS_WIDTH, WIDTH - 24)
  const marks: string[] = []
  const upright = (value: number, y1: number, y2: number, width: number): string =>
    element('line', { x1: scale.place(value), x2: scale.place(value), y1, y2, stroke: MEDIAN, 'stroke-width': width })
  let y = top
  for (const { title, ratios } of sections) {
    marks.push(text(title.replaceAll('`', ''), 16, y + LINE_HEIGHT + 4, { 'font-weight': 'bold' }))
    for (const [peer, values] of ratios) {
      y += LINE_HEIGHT
      marks.push(text(peer.replaceAll('`', ''), LABELS_WIDTH - 10, y + 4, { 'text-anchor': 'end' }))
      for (const value of values) {
        const fill = value < 1 ? SLOWER : FASTER
        marks.push(element('circle', { cx: scale.place(value), cy: y, r: 4, fill, opacity: 0.6 }))
      }
      marks.push(upright(median(values), y - 7, y + 7, 2))
    }
    y += LINE_HEIGHT / 2
  }
  const axis = [...bottomAxis(scale, top, y), upright(1, top, y, 0.5)]
  return toSvg({ height: y + AXIS_HEIGHT, markup: [markup, ...axis, ...marks].join('\n') })
}
