// Charts as SVG text. Import this lazily: it loads d3.
import { line } from 'd3-shape'
import { type Axis, bottomAxis, fitScale, formatNumber, leftAxis, shows } from './axis.js'
import { CHARACTER_WIDTH, type Chart, coloursOf, element, heading, type Series, text, WIDTH } from './svg.js'

export type { Axis }
export { toSvg } from './svg.js'

const PLOT_HEIGHT = 280
const AXIS_HEIGHT = 52
const BAR_HEIGHT = 15
const GROUP_GAP = 10
/** Up to this many points are marked with dots, so that one point alone shows too. */
const MOST_DOTS = 60

export type Point = [x: number, y: number]

export interface LineChart {
  title: string
  x: Axis
  y: Axis
  series: (Series & { points: Point[]; dashed?: boolean })[]
}

export interface BarChart {
  title: string
  x: Axis
  /** Each category has a group of horizontal bars, one from each series. */
  categories: string[]
  /** `values` are in the order of `categories`; an undefined one has no bar. */
  series: (Series & { values: (number | undefined)[] })[]
  /** Writes the figure at the end of a bar. */
  format?: (value: number) => string
}

export function lineChart({ title, x, y, series }: LineChart): Chart {
  const { height: top, markup } = heading(title, series)
  const colours = coloursOf(series)
  const bottom = top + PLOT_HEIGHT
  const lines = series.map(({ points }) => points.filter((point) => shows(x, point[0]) && shows(y, point[1])))
  const coordinates = (axis: 0 | 1): number[] => lines.flat().map((point) => point[axis])
  const across = fitScale(x, coordinates(0), 80, WIDTH - 32)
  const up = fitScale(y, coordinates(1), bottom, top)
  const marks = lines.flatMap((points, i) => {
    const pixels = points.map((point): Point => [across.place(point[0]), up.place(point[1])])
    const stroke = { stroke: colours[i], 'stroke-width': 2, 'stroke-dasharray': series[i].dashed ? '5 5' : 'none' }
    const dots = pixels.length <= MOST_DOTS ? pixels : []
    return [
      element('path', { d: line().digits(1)(pixels) ?? '', fill: 'none', 'stroke-linejoin': 'round', ...stroke }),
      ...dots.map(([cx, cy]) => element('circle', { cx, cy, r: 3, fill: colours[i] })),
    ]
  })
  const axes = [...bottomAxis(across, top, bottom), ...leftAxis(up, across.start, across.end)]
  return { height: bottom + AXIS_HEIGHT, markup: [markup, ...axes, ...marks].join('\n') }
}

export function barChart({ title, x, categories, series, format = formatNumber }: BarChart): Chart {
  const { height: top, markup } = heading(title, series)
  const colours = coloursOf(series)
  const longest = categories.reduce((most, category) => Math.max(most, category.length), 0)
  const left = Math.min(WIDTH / 2, 24 + longest * CHARACTER_WIDTH)
  const values = series.flatMap(({ values }) => values.filter((value) => value !== undefined))
  // On a logarithmic axis, the least value would otherwise have a bar of no length.
  const across = fitScale(x, [...values, ...values.map((value) => value * 0.9)], left, WIDTH - 72)
  const marks: string[] = []
  let y = top + GROUP_GAP / 2
  categories.forEach((category, group) => {
    const groupTop = y
    series.forEach(({ values }, i) => {
      const value = values[group]
      if (value === undefined) return
      const end = shows(x, value) ? Math.max(left, across.place(value)) : left
      marks.push(element('rect', { x: left, y, width: end - left, height: BAR_HEIGHT - 1, fill: colours[i] }))
      marks.push(text(format(value), end + 5, y + BAR_HEIGHT - 4))
      y += BAR_HEIGHT
    })
    y = Math.max(y, groupTop + BAR_HEIGHT)
    marks.push(text(category, left - 8, (groupTop + y) / 2 + 4, { 'text-anchor': 'end' }))
    y += GROUP_GAP
  })
  return { height: y + AXIS_HEIGHT, markup: [markup, ...bottomAxis(across, top, y), ...marks].join('\n') }
}
