import { cpSync } from 'node:fs'
import test from 'ava'
import { disk } from '../../src/engine/fs/disk.js'
import { LearnedLevel, Topics } from '../../src/index.js'
import { TopicStore } from '../../src/topics/store/topic-store.js'
import { scratchPath } from '../support/scratch.js'
import { filesWith, NEWS, reopened, topicsOf, trickyCorpus } from './fixtures.js'

/** Copies of the folder, as a kill before each change to its files would leave it. */
async function killedAtEachStep(folder, work) {
  const copies = []
  const real = { ...disk }
  for (const step of ['create', 'rename', 'remove']) {
    disk[step] = (...args) => {
      copies.push(scratchPath())
      cpSync(folder, copies.at(-1), { recursive: true })
      return real[step](...args)
    }
  }
  await work().finally(() => Object.assign(disk, real))
  return copies
}

async function using(db, work) {
  await db.open()
  const result = await work(db)
  await db.close()
  return result
}

async function selfTrained(topics, text) {
  const selfTraining = await topics.selfTraining()
  await selfTraining.classify(text)
  await selfTraining.finish()
  await topics.flush()
}

const ERASURES = {
  remove: {
    words: ['telescop', 'space'],
    erase: (topics) => topics.remove('space'),
    isDone: ({ topics }) => topics.length === 2,
  },
  forget: {
    words: ['xylophon'],
    erase: (topics) => topics.forgetSelfTraining(),
    isDone: ({ topics }) => topics.every(({ selfTrained }) => selfTrained === 0),
  },
  'keep: 0': {
    words: ['\x06rocket\x01\x05carri'],
    options: { keep: 0 },
    erase: (topics) => topics.learn([]),
    isDone: ({ keep }) => keep === 0,
  },
}

const FINISHERS = {
  "the engine's compact": (folder) => using(new LearnedLevel(folder), (db) => db.compact()),
  "the topics' compact": (folder) => using(new Topics(folder), (topics) => topics.compact()),
}

for (const [name, { words, options, erase, isDone }] of Object.entries(ERASURES)) {
  test.serial(`${name} erases the words, and after a kill at any step compact does`, async (t) => {
    const taught = await topicsOf(t, Array(5).fill(NEWS).flat())
    await selfTrained(taught, 'goal match xylophone')
    const topics = await reopened(t, taught, { ...options, threads: 0 })
    t.notDeepEqual(filesWith(topics.location, words), [])
    const killed = await killedAtEachStep(topics.location, () => erase(topics))
    t.deepEqual(filesWith(topics.location, words), [])

    let committed = 0
    for (const state of killed) {
      for (const [finisher, finish] of Object.entries(FINISHERS)) {
        const folder = scratchPath()
        cpSync(state, folder, { recursive: true })
        await finish(folder)
        const reader = new Topics(folder, { readOnly: true })
        const [stats, { topic }] = await using(reader, () => [reader.stats(), reader.classify('goal')])
        t.is(topic, 'sport')
        if (!isDone(stats)) continue
        committed++
        t.deepEqual(filesWith(folder, words), [], finisher)
      }
    }
    t.true(committed > 0)
  })
}

test.serial('the next writer finishes an erasure that was cut short', async (t) => {
  const topics = await reopened(t, await topicsOf(t), { threads: 0 })
  const cutShort = []
  for (const folder of await killedAtEachStep(topics.location, () => topics.remove('space'))) {
    const { length } = await using(new Topics(folder), (next) => next.stats().topics)
    if (length === 2) cutShort.push(folder)
  }
  t.true(cutShort.length > 0)
  for (const folder of cutShort) t.deepEqual(filesWith(folder, ['telescop', 'space']), [])
})

test.serial('compact replaces stored filters that still name a removed topic', async (t) => {
  const topics = await topicsOf(t)
  const stale = await TopicStore.open(topics.location, { readOnly: true })
  const snapshot = stale.readFilters()
  await stale.store.close()
  await topics.remove('space')
  await topics.close()
  const source = await TopicStore.open(topics.location, {})
  await source.publish(snapshot)
  await source.store.close()
  t.notDeepEqual(filesWith(topics.location, ['space']), [])
  const again = await reopened(t, topics)
  await again.compact()
  t.deepEqual(filesWith(topics.location, ['space']), [])
})

test.serial("forget erases the learner's weights for words that only self-training still had", async (t) => {
  const extra = trickyCorpus(60, 3).map(({ text }) => ({ topic: 'gamma', text: `xylophone ${text}` }))
  const topics = await topicsOf(t, [...trickyCorpus(200, 1), ...extra, ...Array(10).fill(NEWS[0])])
  t.true((await topics.retrain()).adopted)
  await selfTrained(topics, `${NEWS[0].text} xylophone`)
  await topics.remove('gamma')
  t.notDeepEqual(filesWith(topics.location, ['xylophon']), [])
  await topics.forgetSelfTraining()
  t.deepEqual(filesWith(topics.location, ['xylophon']), [])
})
