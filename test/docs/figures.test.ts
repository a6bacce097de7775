import { readFileSync } from 'node:fs'
import test from 'ava'
import { withFigures } from '../../tools/bench/docs.js'
import { sectionsOf, summaryChart, summaryTable } from '../../tools/bench/summary.js'
import { markdown } from '../../tools/bench/tables.js'

function race(name, speedups, more = {}) {
  const others = Object.fromEntries(
    Object.entries(speedups).map(([who, speedup]) => [who, { seconds: speedup, speedup }]),
  )
  return { kind: 'race', name, rounds: 3, ours: { seconds: 1 }, others, ...more }
}

function figure(name, ours, peers?) {
  return { kind: 'figure', name, unit: '%', ours, peers, atLeast: 50 }
}

function rewritten(page, names, ...rows) {
  return withFigures(page, { name: 'sizes', title: 'Sizes', rows: names }, { hardware: 'a laptop', threads: 2, rows })
}

const RACES = [
  race('win', { a: 3.14, floor: 0.25 }, { targets: { a: 9 }, within: { floor: 2 } }),
  race('loss', { a: 120, b: 0.5 }),
  race('a | b', { a: 0.999 }),
]

test('each peer has a column of ratios, a loss is bold, and no target shows', (t) => {
  t.deepEqual(markdown(RACES).split('\n'), [
    '| work | time | vs a | vs b | compare |',
    '| --- | --- | --- | --- | --- |',
    '| win | 1 s | 3.1x |  | floor: 250 ms |',
    '| loss | 1 s | 120x | **0.5x** |  |',
    '| a \\| b | 1 s | 1x |  |  |',
  ])
})

test('a quantity that several inputs have makes a grid, and the rest a list', (t) => {
  const rows = [figure('x: recall', 99.912, { a: 9.876 }), figure('y: recall', 1), figure('y: waste', 2, { b: 3 })]
  t.deepEqual(markdown(rows).split('\n'), [
    '|  | recall (a) |',
    '| --- | --- |',
    '| x | 99.91% (9.88%) |',
    '| y | 1% (none) |',
    '',
    '| quantity | ours | b |',
    '| --- | --- | --- |',
    '| y: waste | 2% | 3% |',
  ])
})

test("figures replace what stands between their suite's markers, and a row that the suite has dropped goes", (t) => {
  const first = rewritten('# Speed\n', ['old'], figure('old', 1))
  const second = rewritten(`${first}\nProse.\n`, ['new'], figure('old', 1), figure('new', 2))
  t.is(second, `${first.replace('| old | 1%', '| new | 2%')}\nProse.\n`)
})

test('partial results never take a row off the page, and a row that was never measured holds nothing up', (t) => {
  const names = ['x: recall', 'y: recall']
  const page = rewritten('', names, ...names.map((name) => figure(name, 1)))
  t.is(rewritten(page, names, figure(names[0], 2)), undefined)
  t.is(rewritten(page, [], figure(names[0], 2)), undefined)
  t.regex(rewritten(page, [...names, 'unseen: recall'], ...names.map((name) => figure(name, 2))), /\| y \| 2% \|/)
})

test('the method gives fewer rounds, and hardware that the prose does not name', (t) => {
  const once = race('work', {}, { rounds: 1 })
  t.regex(rewritten('', ['work'], once), /From `npm run bench -- sizes --rounds 1`, on a laptop\./)
  t.regex(rewritten('All on a laptop.', ['work'], race('work', {})), /From `npm run bench -- sizes`\./)
})

test('the summary has every ratio of a section, the losses too', (t) => {
  const sections = sectionsOf(
    `## Method\n\nProse.\n\n## Read \`keys\`\n\n${markdown(RACES)}\n\n${markdown([race('w', { b: 2 })])}\n`,
  )
  t.is(
    summaryTable(sections, 'page.md').split('\n').slice(2).join('\n'),
    '| [Read `keys`](page.md#read-keys) | a 3.1x (1x to 120x); b 1.3x (0.5x to 2x) |',
  )
})

test("the README's summary and the chart agree with the performance page", (t) => {
  const sections = sectionsOf(readFileSync('docs/performance.md', 'utf8'))
  t.true(readFileSync('README.md', 'utf8').includes(summaryTable(sections, 'docs/performance.md')))
  t.is(readFileSync('docs/performance.svg', 'utf8'), summaryChart(sections))
})
