import escapeHtml from 'escape-html'

export const WIDTH = 760
const INK = '#24292f'
export const GRID = '#e3e6ea'
/** Okabe and Ito's colours, which colour-blind readers can tell apart. */
export const COLOURS = {
  blue: '#0072b2',
  orange: '#e69f00',
  green: '#009e73',
  purple: '#cc79a7',
  red: '#d55e00',
  sky: '#56b4e9',
  grey: '#999999',
}
const PALETTE = Object.values(COLOURS)
/** No font is at hand to measure text with, so layout allows this much for each character. */
export const CHARACTER_WIDTH = 7
/** Characters that XML allows in no form, even escaped, and others that draw as nothing. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu

/** A chart's markup, `WIDTH` wide. */
export interface Chart {
  height: number
  markup: string
}

type Attributes = Record<string, string | number>

export interface Series {
  name: string
  /** Default: the next of `COLOURS`. */
  colour?: string
}

export function coloursOf(series: Series[]): string[] {
  return series.map(({ colour }, i) => colour ?? PALETTE[i % PALETTE.length])
}

export function element(name: string, attributes: Attributes, ...children: string[]): string {
  const pairs = Object.entries(attributes).map(
    ([key, value]) => ` ${key}="${typeof value === 'number' ? Number(value.toFixed(1)) : escapeHtml(value)}"`,
  )
  return `<${name}${pairs.join('')}>${children.join('\n')}</${name}>`
}

export function text(content: string, x: number, y: number, attributes: Attributes = {}): string {
  return element('text', { x, y, ...attributes }, escapeHtml(content.replace(UNPRINTABLE, ' ')))
}

/** A chart's title and, where there are several series, a key to their colours. */
export function heading(title: string, series: Series[]): Chart {
  const colours = coloursOf(series)
  const parts = [text(title, 16, 26, { 'font-size': 15, 'font-weight': 'bold' })]
  let x = WIDTH
  let y = 30
  for (const [i, { name }] of (series.length > 1 ? series : []).entries()) {
    const width = 32 + name.length * CHARACTER_WIDTH
    if (x + width > WIDTH) [x, y] = [16, y + 18]
    parts.push(element('rect', { x, y: y - 10, width: 11, height: 11, fill: colours[i] }), text(name, x + 16, y))
    x += width
  }
  return { height: y + 16, markup: parts.join('\n') }
}

/** A whole SVG file that shows the charts one above another. */
export function toSvg(...charts: Chart[]): string {
  let height = 0
  const groups = charts.map((chart) => {
    const group = element('g', { transform: `translate(0 ${height})` }, chart.markup)
    height += chart.height
    return group
  })
  const page = { xmlns: 'http://www.w3.org/2000/svg', width: WIDTH, height, viewBox: `0 0 ${WIDTH} ${height}` }
  const style = { 'font-family': 'Helvetica, Arial, sans-serif', 'font-size': 12, fill: INK }
  const background = element('rect', { width: WIDTH, height, fill: 'white' })
  return `${element('svg', { ...page, ...style }, background, ...groups)}\n`
}
