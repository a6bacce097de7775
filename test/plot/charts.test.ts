import test from 'ava'
import { barChart, lineChart, toSvg } from '../../src/plot/charts.js'

const attributes = (svg, pattern) => [...svg.matchAll(pattern)].map((match) => Number(match[1]))
const plot = (points, log) =>
  toSvg(lineChart({ title: 't', x: { label: 'x', log }, y: { label: 'y', log }, series: [{ name: 's', points }] }))

test('a logarithmic axis spaces powers of ten evenly, and leaves zero out', (t) => {
  const svg = plot(
    [0, 1, 10, 100].map((value) => [value, value]),
    true,
  )
  t.deepEqual(attributes(svg, /cx="([\d.]+)"/g), [80, 404, 728])
})

test('no points, one point and half a million points all draw', (t) => {
  for (const log of [false, true]) {
    for (const length of [0, 1, log ? 500_000 : 2]) {
      const points = Array.from({ length }, (_, i) => [i + 1, 7])
      t.notRegex(plot(points, log), /NaN|Infinity/)
    }
  }
})

test('bars are as long as their values, and a missing value has none', (t) => {
  const series = [
    { name: 'a', values: [1, 4] },
    { name: 'b', values: [2, undefined] },
  ]
  const svg = toSvg(barChart({ title: 't', x: { label: 'x' }, categories: ['p', 'q'], series }))
  const widths = attributes(svg, /width="([\d.]+)" height="14"/g)
  t.deepEqual(
    widths.map((width) => Math.round(width / widths[0])),
    [1, 2, 4],
  )
})

test('text stays text', (t) => {
  const name = '</text><script>"&\u0000\ud800'
  const series = [name, name].map((name) => ({ name, values: [1] }))
  const svg = toSvg(barChart({ title: name, x: { label: name }, categories: [name], series }))
  t.is(svg.split('&lt;/text&gt;&lt;script&gt;&quot;&amp;  <').length - 1, 5)
  t.false(svg.includes('<script'))
})
