import { Column } from '../../codec/column.js'
import { Alphabets, spell } from '../../models/features.js'
import { PLACES } from '../../models/root.js'
import { type Axis, barChart, lineChart, type Point, toSvg } from '../../plot/charts.js'
import { type Chart, COLOURS } from '../../plot/svg.js'
import { Leaf } from '../table/leaf.js'
import { entryOf, PLACE } from '../table/leaf-index.js'
import { ReadAhead } from '../table/read-ahead.js'
import type { Table } from '../table/table.js'
import type { Version } from '../version/version.js'

const CURVE_POINTS = 600
const SAMPLED_LEAVES = 2000
const FULLEST_BUCKET = 24
const LABEL_BYTES = 18
const LABEL_HEX_BYTES = 4
const ERRORS = ['under 1 leaf', '1 to 2', '2 to 4', '4 to 8', '8 or more']
/** Each has its colour in every chart. */
const TRUTH = COLOURS.grey
const ROOT = COLOURS.blue
const LEAVES = COLOURS.green

/** Draws the models of a version's largest run as SVG: the roots' CDF and errors, and how full the leaves' buckets are. */
export function plotModels({ runs }: Version): string {
  const tables = runs.toSorted((a, b) => b.rows - a.rows).at(0)?.tables ?? []
  const leaves = tables.reduce((sum, { index }) => sum + index.leaves, 0)
  return toSvg(...cdfCharts(tables, leaves), errorChart(tables, leaves), bucketChart(tables, leaves))
}

/** About `count` of the leaves, evenly spaced, each with the number of leaves in the tables before its own. */
function* spread(tables: readonly Table[], leaves: number, count: number): Generator<[Table, number, number]> {
  const stride = Math.ceil(leaves / count)
  let before = 0
  for (const table of tables) {
    for (let leaf = 0; leaf < table.index.leaves; leaf += stride) yield [table, leaf, before]
    before += table.index.leaves
  }
}

/** The leaf that the root predicts for a leaf's fence, less the true one. */
function errorAt({ fences: { index } }: Table, leaf: number): number {
  return (index.entries[entryOf(leaf) + PLACE] / PLACES) * index.leaves - leaf
}

function cdfCharts(tables: readonly Table[], leaves: number): Chart[] {
  const keys = new Column()
  const points = Array.from(spread(tables, leaves, CURVE_POINTS), ([table, leaf, before]) => {
    keys.pushFrom(table.index.fences, leaf)
    return { rank: before + leaf, error: errorAt(table, leaf) }
  })
  const depth = keys.count > 1 ? keys.shared(0, keys, keys.count - 1) : 0
  const labels = labelsOf(keys, depth)
  const axis = (label: string, values: number[]): Axis => ({
    label,
    marks: values.map((value, i) => ({ value, label: labels[i] })),
  })
  const numbers = numbersOf(keys, depth)
  const ranks = points.map(({ rank }) => rank)
  const truth = ranks.map((rank, i): Point => [numbers[i], rank / leaves])
  const learned = points.map(({ rank, error }, i): Point => [numbers[i], (rank + error) / leaves])
  const kinds = [...new Set(tables.map(({ model }) => model.provenance.kind))].join(', ')
  return [
    lineChart({
      title: 'Learned and true CDF',
      x: axis('keys from first to last, spaced by their values', numbers),
      y: { label: 'share of leaves below the key' },
      series: [
        { name: 'true', points: truth, colour: TRUTH },
        { name: `learned (${kinds || 'no tables'})`, points: learned, colour: ROOT, dashed: true },
      ],
    }),
    lineChart({
      title: "The root's error",
      x: axis('keys from first to last, spaced evenly', ranks),
      y: { label: 'predicted leaf less true leaf' },
      series: [{ name: 'error', points: points.map(({ rank, error }) => [rank, error]), colour: ROOT }],
    }),
  ]
}

/** Sorted keys as numbers that spend no room on their shared prefix, nor on bytes that they do not use. */
function numbersOf(keys: Column, depth: number): number[] {
  const { starts, data, count } = keys
  const alphabets = new Alphabets(Infinity)
  const { positions, plainBits } = alphabets.learn(keys, 0, count, depth, Infinity)
  return Array.from({ length: count }, (_, i) =>
    spell(positions, 0, positions.length, alphabets.codes, plainBits, data.view, starts[i] + depth, starts[i + 1]),
  )
}

/** The keys where they start to differ: as text if all are that, and otherwise in hexadecimal. */
function labelsOf(keys: Column, depth: number): string[] {
  const all = Array.from({ length: keys.count }, (_, i) => keys.copy(i))
  // A fence may end within a character, or in a zero byte.
  const texts = all.map((key) => key.toString().replace(/[\0\uFFFD]$/, ''))
  const isText = texts.every((text) => !/[\p{Cc}\uFFFD]/u.test(text))
  const length = isText ? LABEL_BYTES : LABEL_HEX_BYTES
  const from = depth < length / 2 ? 0 : depth
  return all.map((key) => {
    const shown = key.subarray(from, from + length).toString(isText ? 'utf8' : 'hex')
    return `${from > 0 ? '…' : ''}${shown.replaceAll('\uFFFD', '')}`
  })
}

function errorChart(tables: readonly Table[], leaves: number): Chart {
  const errors = new Histogram(ERRORS.length - 1)
  for (const [table, leaf] of spread(tables, leaves, leaves))
    errors.add(32 - Math.clz32(Math.abs(errorAt(table, leaf))))
  return barChart({
    title: `How far the root is out, over ${leaves.toLocaleString('en')} leaves`,
    x: { label: '% of leaves' },
    categories: ERRORS,
    series: [{ name: 'learned', values: errors.percentages(), colour: ROOT }],
    format: (percent) => `${percent.toFixed(1)}%`,
  })
}

function bucketChart(tables: readonly Table[], leaves: number): Chart {
  const buckets = new Histogram(FULLEST_BUCKET)
  const leaf = new Leaf()
  for (const [table, number] of spread(tables, leaves, SAMPLED_LEAVES)) {
    new ReadAhead().load(table, number, leaf)
    const ends = leaf.bucketEnds
    ends.forEach((end, bucket) => buckets.add(end - (ends[bucket - 1] ?? 0)))
  }
  const percentages = buckets.percentages()
  const fullest = percentages.findLastIndex((percent) => percent > 0)
  const points = percentages.slice(0, fullest + 1).map((percent, rows): Point => [rows, percent])
  const note = fullest === FULLEST_BUCKET ? ` (the last point is ${FULLEST_BUCKET} or more)` : ''
  return lineChart({
    title: "Occupancy of the leaves' buckets",
    x: { label: `rows in a bucket${note}`, whole: true },
    y: { label: '% of buckets' },
    series: [{ name: 'buckets', points, colour: LEAVES }],
  })
}

/** Counts small whole numbers. Those above `most` count as `most`. */
class Histogram {
  private readonly counts: number[]

  constructor(most: number) {
    this.counts = new Array<number>(most + 1).fill(0)
  }

  add(value: number): void {
    this.counts[Math.min(value, this.counts.length - 1)]++
  }

  percentages(): number[] {
    const total = this.counts.reduce((sum, count) => sum + count)
    return this.counts.map((count) => (100 * count) / (total || 1))
  }
}
