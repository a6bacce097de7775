import { scaleLinear, scaleLog } from 'd3-scale'
import { CHARACTER_WIDTH, element, GRID, text, WIDTH } from './svg.js'

const TICKS = 7
/** The least gap between the labels of marks. */
const MARK_GAP = 40

export interface Axis {
  label: string
  /** Values of zero and less have no place on a logarithmic axis, and are left out. */
  log?: boolean
  /** Whether the axis counts things, and so has no fractional ticks. */
  whole?: boolean
  /** Named values, in rising order, to be the ticks as far as there is room. The axis then spans just its values. */
  marks?: { value: number; label: string }[]
}

/** Places values along an axis, from the pixel `start` to the pixel `end`. */
export interface Scale {
  label: string
  start: number
  end: number
  place: (value: number) => number
  ticks: { at: number; label: string }[]
}

export function shows({ log }: Axis, value: number): boolean {
  return Number.isFinite(value) && (!log || value > 0)
}

/** A scale with round ends that covers `values`, and zero too unless it is logarithmic. */
export function fitScale(axis: Axis, values: number[], start: number, end: number): Scale {
  if (axis.marks) return markedScale(axis.label, axis.marks, start, end)
  const shown = values.filter((value) => shows(axis, value))
  const low = shown.reduce((a, b) => Math.min(a, b), axis.log ? (shown[0] ?? 1) : 0)
  const high = shown.reduce((a, b) => Math.max(a, b), low)
  const place = axis.log
    ? scaleLog([low, high > low ? high : low * 10], [start, end]).nice()
    : scaleLinear([low, high > low ? high : low + 1], [start, end]).nice(TICKS)
  // A logarithmic scale thins its ticks by giving some an empty label.
  const labelled = place.tickFormat(TICKS)
  const ticks = place
    .ticks(TICKS)
    .filter((value) => labelled(value) !== '' && (!axis.whole || Number.isInteger(value)))
    .map((value) => ({ at: place(value), label: formatNumber(value) }))
  return { label: axis.label, start, end, place, ticks }
}

function markedScale(label: string, marks: NonNullable<Axis['marks']>, start: number, end: number): Scale {
  const place = scaleLinear([marks.at(0)?.value ?? 0, marks.at(-1)?.value ?? 1], [start, end])
  const ticks: Scale['ticks'] = []
  let free = 0
  for (const mark of marks) {
    const at = place(mark.value)
    const reach = (mark.label.length * CHARACTER_WIDTH) / 2
    if (at - reach < free || at + reach > WIDTH) continue
    ticks.push({ at, label: mark.label })
    free = at + reach + MARK_GAP
  }
  return { label, start, end, place, ticks }
}

export function formatNumber(value: number): string {
  return value.toLocaleString('en', { notation: value < 10_000 ? 'standard' : 'compact', maximumSignificantDigits: 3 })
}

export function bottomAxis({ label, start, end, ticks }: Scale, top: number, bottom: number): string[] {
  return [
    ...ticks.flatMap(({ at, label }) => [
      element('line', { x1: at, x2: at, y1: top, y2: bottom, stroke: GRID }),
      text(label, at, bottom + 16, { 'text-anchor': 'middle' }),
    ]),
    text(label, (start + end) / 2, bottom + 36, { 'text-anchor': 'middle' }),
  ]
}

export function leftAxis({ label, start, end, ticks }: Scale, left: number, right: number): string[] {
  return [
    ...ticks.flatMap(({ at, label }) => [
      element('line', { x1: left, x2: right, y1: at, y2: at, stroke: GRID }),
      text(label, left - 8, at + 4, { 'text-anchor': 'end' }),
    ]),
    text(label, -(start + end) / 2, 24, { 'text-anchor': 'middle', transform: 'rotate(-90)' }),
  ]
}
