import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { readLabelled } from '../../src/index.js'
import { PARALLEL_BYTES } from '../../src/topics/stream.js'
import { scratchPath } from '../support/scratch.js'
import { collect, NEWS, reopened, topicsOf } from './fixtures.js'

/** Gives its items and then nothing, for ever. `stalled` resolves when it is asked for more. */
function silentAfter(...items) {
  let stall
  const stalled = new Promise((resolve) => (stall = resolve))
  async function* source() {
    yield* items
    stall()
    await new Promise(() => {})
  }
  return Object.assign(source(), { stalled })
}

const VIOLIN = { topic: 'music', text: 'violin' }
const lines = (options?) => (topics, source, signal) => collect(topics.classifyLines(source, { ...options, signal }))

const CALLS = {
  learn: [[VIOLIN], (topics, source, signal) => topics.learn(source, { signal })],
  test: [[VIOLIN], (topics, source, signal) => topics.test(source, { signal })],
  classifyLines: [['goal\n'], lines()],
  'classifyLines with selfTrain': [['goal\n'], lines({ selfTrain: true })],
  'classifyLines in workers': [
    ['goal\n', 'orbit\n', 'butter\n'],
    (topics, source, signal) => lines()(topics, Object.assign(source, { size: PARALLEL_BYTES }), signal),
  ],
}

for (const [name, [items, call]] of Object.entries(CALLS)) {
  for (const cause of ['its signal', 'close']) {
    test(`${name} is aborted by ${cause} while its source is silent`, async (t) => {
      t.timeout(60_000)
      const topics = await topicsOf(t, Array(5).fill(NEWS).flat(), { threads: 2 })
      const source = silentAfter(...items)
      const stop = new AbortController()
      const refused = t.throwsAsync(call(topics, source, stop.signal), { code: 'LEVEL_ABORTED' })
      await source.stalled
      await (cause === 'close' ? topics.close() : stop.abort())
      await refused
      t.is((await reopened(t, topics)).classify('violin').topic, undefined)
    })
  }
}

test('a store that is opened again takes async sources again', async (t) => {
  const topics = await topicsOf(t)
  await topics.close()
  await topics.open()
  async function* violins() {
    yield VIOLIN
  }
  t.deepEqual(await topics.learn(violins()), { documents: 1, skipped: 0 })
})

test('self-training cannot write to a closed store', async (t) => {
  const topics = await topicsOf(t, Array(5).fill(NEWS).flat())
  const selfTraining = await topics.selfTraining()
  await selfTraining.classify('goal match offside')
  await topics.close()
  await t.throwsAsync(selfTraining.finish(), { code: 'LEVEL_DATABASE_NOT_OPEN' })
})

test('reading a folder can be aborted', async (t) => {
  const folder = scratchPath('sport')
  mkdirSync(folder)
  writeFileSync(join(folder, 'one.txt'), 'goal')
  await t.throwsAsync(collect(readLabelled(folder, { signal: AbortSignal.abort() })), { code: 'LEVEL_ABORTED' })
})
