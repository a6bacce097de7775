import { readFileSync } from 'node:fs'
import test from 'ava'
import { scratchPath } from '../support/scratch.js'

process.env.LEARNED_LEVEL_BENCH = scratchPath('bench')
const { Bench } = await import('../../tools/bench/bench.js')
const { cached } = await import('../../tools/bench/cache.js')
const { run } = await import('../../tools/bench/programs.js')
const { describe, ranked } = await import('../../tools/bench/report.js')
const { loadResults, saveResults } = await import('../../tools/bench/results.js')
const { timeCall } = await import('../../tools/bench/timing.js')

function quietBench(settings = {}) {
  const lines = []
  return { lines, bench: new Bench({ rounds: 1, threads: 2, scale: 1, ...settings }, (line) => lines.push(line)) }
}

/** A contender that claims these times, one a round. */
function taking(...seconds) {
  return async () => ({ seconds: seconds.shift() })
}

function resultsOf(...rows) {
  return { hardware: 'a laptop', threads: 2, rows }
}

function figure(name, ours) {
  return { kind: 'figure', name, unit: 'bytes', ours }
}

test('contenders take turns, and the ratio is the median of the rounds', async (t) => {
  const { bench } = quietBench({ rounds: 3 })
  const turns = []
  const logged = (who, contender) => () => (turns.push(who), contender())
  await bench.race(
    'work',
    { ours: logged('o', taking(1, 2, 10)), peer: logged('p', taking(9, 4, 30)) },
    { operations: 2 },
  )
  t.is(turns.join(''), 'opopop')
  t.like(bench.rows[0], { ours: { seconds: 1 }, others: { peer: { seconds: 4.5, speedup: 3 } } })
})

test('a figure that varies is the median of the rounds', async (t) => {
  const values = [9, 1, 4, 100]
  t.is(await quietBench({ rounds: 3 }).bench.median(async () => values.shift()), 4)
})

test('a wrong answer fails its row and gives no time, and the suite goes on', async (t) => {
  const { bench, lines } = quietBench()
  const refuse = (answer) => Promise.reject(new Error(`${answer} is wrong`))
  await bench.race('bad', { ours: taking(1), peer: () => timeCall(() => 41, refuse) })
  await bench.race('good', { ours: taking(1) })
  t.deepEqual(bench.failures, ['bad'])
  t.is(bench.rows.map(({ name }) => name).join(), 'good')
  t.is(lines[0], 'FAILED bad: peer failed: 41 is wrong')
})

test('a missing peer is named with the line that installs it, and its target is not met', async (t) => {
  const { bench, lines } = quietBench()
  await bench.race('work', { ours: taking(1), peer: () => run(['no-such-peer']) }, { targets: { peer: 2 } })
  t.is(lines[0], 'work: no-such-peer is missing; install it with: apt-get install no-such-peer')
  t.regex(lines[1], /2x peer: not measured/)
})

test('rows that are not picked do no work', async (t) => {
  const { bench } = quietBench({ rows: /wanted/ })
  await bench.race('other', { ours: () => t.fail() })
  await bench.figure('wanted', async () => ({ unit: '', ours: 1 }))
  t.is(bench.rows.length, 1)
})

test('the terminal ranks by the ratio to the best peer, leaves baselines out of it, and judges the targets', async (t) => {
  const { bench } = quietBench()
  await bench.race(
    'win',
    { ours: taking(1), a: taking(3), floor: taking(0.25) },
    { targets: { a: 3 }, within: { floor: 2 } },
  )
  await bench.race('loss', { ours: taking(0.002), a: taking(0.008), b: taking(0.001) }, { targets: { b: 1 } })
  t.deepEqual(ranked(bench.rows).map(describe), [
    'loss: 2 ms | a 8 ms; b 1 ms | 0.5x | 1x b: MISSED (0.5x)',
    'win: 1 s | a 3 s; floor 250 ms | 3x | 3x a: met (3x); at most 2x the time of floor: MISSED (4x)',
  ])
})

test('a partial run updates its rows, and a whole run drops those that are gone', (t) => {
  saveResults('suite', resultsOf(figure('a', 1), figure('b', 1)), false)
  saveResults('suite', resultsOf(figure('a', 2)), true)
  t.deepEqual(loadResults('suite').rows, [figure('a', 2), figure('b', 1)])
  saveResults('suite', resultsOf(figure('b', 3)), false)
  t.deepEqual(loadResults('suite').rows, [figure('b', 3)])
  saveResults('suite', { ...resultsOf(figure('a', 4)), threads: 8 }, true)
  t.deepEqual(loadResults('suite').rows, [figure('a', 4)], 'rows taken on other threads are not mixed in')
})

test('a fixture whose making failed is made again, and a finished one is kept', async (t) => {
  const make = (script) => (stdout) => run(['sh', '-c', script], { stdout })
  await t.throwsAsync(cached('fixture', make('echo half; exit 3')), { message: /ended with 3/ })
  await cached('fixture', make('echo whole'))
  t.is(readFileSync(await cached('fixture', make('echo again')), 'utf8'), 'whole\n')
})
