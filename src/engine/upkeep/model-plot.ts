import { ByteBuffer } from '../../codec/bytes.js'
import { Column } from '../../codec/column.js'
import { SLOTS_PER_FENCE } from '../../models/directory.js'
import { FEATURE_BITS, featureAt } from '../../models/root.js'
import { barChart, lineChart, type Point, toSvg } from '../../plot/charts.js'
import type { Chart } from '../../plot/svg.js'
import * as format from '../table/leaf-format.js'
import type { Table } from '../table/table.js'
import type { Version } from '../version/version.js'

const CURVE_POINTS = 600
const SAMPLED_LEAVES = 2000
const FULLEST_SLOT = 4
const FULLEST_BUCKET = 24

/** Draws the models of a version's largest run as SVG: learned against true CDF, and how full slots and buckets are. */
export function plotModels({ runs }: Version): string {
  const tables = runs.toSorted((a, b) => b.rows - a.rows).at(0)?.tables ?? []
  const leaves = tables.reduce((sum, { index }) => sum + index.leaves, 0)
  return toSvg(...cdfCharts(tables, leaves), slotChart(tables, leaves), bucketChart(tables, leaves))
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

function cdfCharts(tables: readonly Table[], leaves: number): Chart[] {
  const ends = Column.of(tables.flatMap(({ entry }) => [entry.firstKey, entry.lastKey]))
  const prefixLength = tables.length > 0 ? ends.shared(0, ends, ends.count - 1) : 0
  const points = Array.from(spread(tables, leaves, CURVE_POINTS), ([{ index, model }, leaf, before]) => {
    const { keys, features } = index.fences
    const key = featureAt(keys.data.view, keys.starts[leaf] + prefixLength, keys.starts[leaf + 1]) / 2 ** FEATURE_BITS
    // The true CDF steps up by one leaf at a fence; this is the middle of the step.
    return { key, rank: before + leaf + 0.5, estimate: before + model.root.cdf(features[leaf]) * index.leaves }
  })
  const x = { label: 'key after the shared prefix, as a share of all possible keys' }
  const kinds = [...new Set(tables.map(({ model }) => model.provenance.kind))].join(', ')
  const learned = points.map(({ key, estimate }): Point => [key, estimate / leaves])
  const truth = points.map(({ key, rank }): Point => [key, rank / leaves])
  const errors = points.map(({ key, rank, estimate }): Point => [key, estimate - rank])
  return [
    lineChart({
      title: 'Learned and true CDF',
      x,
      y: { label: 'share of leaves below the key' },
      series: [
        { name: 'true', points: truth },
        { name: `learned (${kinds || 'no tables'})`, points: learned, dashed: true },
      ],
    }),
    lineChart({ title: 'Learned less true', x, y: { label: 'leaves' }, series: [{ name: 'error', points: errors }] }),
  ]
}

function slotChart(tables: readonly Table[], leaves: number): Chart {
  const slots = new Histogram(FULLEST_SLOT)
  for (const { index, model } of tables) {
    const { firstFence } = index.fences.directory(model.root)
    for (let slot = 1; slot < firstFence.length; slot++) slots.add(firstFence[slot] - firstFence[slot - 1])
  }
  const poisson = [Math.exp(-1 / SLOTS_PER_FENCE)]
  for (let fences = 1; fences < FULLEST_SLOT; fences++) poisson.push(poisson[fences - 1] / SLOTS_PER_FENCE / fences)
  poisson.push(1 - poisson.reduce((sum, share) => sum + share))
  return barChart({
    title: `Occupancy of the root's slots, by ${leaves.toLocaleString('en')} leaves`,
    x: { label: '% of slots' },
    categories: ['no leaf begins', '1 leaf', '2 leaves', '3 leaves', 'more'],
    series: [
      { name: 'learned', values: slots.percentages() },
      { name: 'an ideal random hash', values: poisson.map((share) => 100 * share) },
    ],
    format: (percent) => `${percent.toFixed(1)}%`,
  })
}

function bucketChart(tables: readonly Table[], leaves: number): Chart {
  const buckets = new Histogram(FULLEST_BUCKET)
  const buffer = new ByteBuffer(0)
  for (const [table, leaf] of spread(tables, leaves, SAMPLED_LEAVES)) {
    buffer.reserve(table.index.offsets[leaf + 1] - table.index.offsets[leaf])
    table.file.readLeaf(table.index, leaf, buffer, 0)
    const at = format.HEADER_BYTES + buffer.view.getUint16(format.PREFIX_LENGTH, true)
    const ends = buffer.bytes.subarray(at, at + buffer.bytes[format.BUCKETS])
    ends.forEach((end, bucket) => buckets.add(end - (ends[bucket - 1] ?? 0)))
  }
  return lineChart({
    title: "Occupancy of the leaves' buckets",
    x: { label: `rows in a bucket (the last point is ${FULLEST_BUCKET} or more)`, whole: true },
    y: { label: '% of buckets' },
    series: [{ name: 'buckets', points: buckets.percentages().map((percent, rows) => [rows, percent]) }],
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
