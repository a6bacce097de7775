import { cpSync } from 'node:fs'
import { setImmediate } from 'node:timers/promises'
import test from 'ava'
import { readLabelled, Topics } from '../../src/index.js'
import { TopicStore } from '../../src/topics/store/topic-store.js'
import { scratchPath } from '../support/scratch.js'
import {
  answers,
  collect,
  filesWith,
  fileWith,
  madeUpCorpus,
  NEWS,
  reopened,
  topicsOf,
  trickyCorpus,
} from './fixtures.js'

const NAMES = ['a', 'b', 'c', 'd']
const CORPUS = madeUpCorpus(NAMES, 300, 1)
const UNSEEN = madeUpCorpus(NAMES, 300, 2)

const totals = (topics) => topics.stats().topics.map(({ name, documents }) => `${name} ${documents}`)
const withIds = (documents) => documents.map((document, id) => ({ id, ...document }))

async function readerOf(t, location) {
  const reader = new Topics(location, { readOnly: true })
  t.teardown(() => reader.close())
  await reader.open()
  return reader
}

async function published({ location }) {
  const source = await TopicStore.open(location, { readOnly: true })
  const { filters } = source.readFilters()
  await source.store.close()
  return filters
}

test('one document is seen at once, by both rules, and changes no filter', async (t) => {
  const topics = await topicsOf(t, CORPUS)
  const [reader, before] = [await readerOf(t, topics.location), await published(topics)]
  for (const [topic, text] of [
    ['b', 'zeppelin'],
    ['aa', 'violin oboe'],
  ]) {
    for (const rule of ['weighted', 'paper']) t.is(topics.classify(text, { rule }).topic, undefined)
    await topics.learn({ topic, text })
    for (const rule of ['weighted', 'paper']) t.is(topics.classify(text, { rule }).topic, topic)
  }
  await topics.flush()
  t.deepEqual((await published(topics)).banks, before.banks)
  await reader.refresh()
  const probes = [...UNSEEN, { text: 'zeppelin' }, { text: 'oboe' }]
  t.deepEqual(answers(reader, probes), answers(topics, probes))
  t.deepEqual(reader.lookup('oboe'), topics.lookup('oboe'))
})

test('documents learned one at a time make as good a model, and one as well calibrated', async (t) => {
  const unseen = madeUpCorpus(NAMES, 1000, 2)
  const whole = await (await topicsOf(t, CORPUS)).test(unseen)
  for (const keep of [5000, 0]) {
    const topics = await topicsOf(t, [], { keep })
    for (let n = 0; n < CORPUS.length; n++) await topics.learn(CORPUS[(n * 301) % CORPUS.length])
    const { accuracy, calibrationError } = await (await reopened(t, topics)).test(unseen)
    t.true(Math.abs(accuracy - whole.accuracy) < 0.01, `${accuracy} beside ${whole.accuracy}`)
    t.true(calibrationError < 0.07, `error ${calibrationError}, keeping ${keep}`)
  }
})

test('among many topics too, each document is seen at once, and they make as good a model', async (t) => {
  const names = Array.from({ length: 100 }, (_, n) => `t${n}n`)
  // Every topic has these words, and one has more of them.
  const corpus = (each, seed) =>
    madeUpCorpus(names, each, seed, 0.5).map(({ topic, text }) => ({
      topic,
      text: `${text} ${topic === names[0] ? 'hello hello hello' : 'hello'}`,
    }))
  const [first, later, unseen] = [corpus(20, 1), corpus(4, 2), corpus(10, 3)]
  const topics = await topicsOf(t, first)
  for (const document of later) {
    await topics.learn(document)
    t.is(topics.classify(document.text).topic, document.topic)
  }
  await topics.learn({ topic: 'greeting', text: 'hello' })
  t.is(topics.classify('hello', { rule: 'paper' }).scores.greeting, 1)
  const patched = await topics.test(unseen)
  const rebuilt = await (await reopened(t, topics)).test(unseen)
  t.true(Math.abs(patched.accuracy - rebuilt.accuracy) < 0.02, `${patched.accuracy} beside ${rebuilt.accuracy}`)
})

test.serial('while the filters are rebuilt, the event loop goes round and the old ones answer', async (t) => {
  const topics = await topicsOf(t, CORPUS)
  const probe = () => topics.classify(CORPUS[0].text)
  await topics.learn({ id: 1, topic: 'gone', text: 'violin' })
  const [patched, seen] = [probe(), []]
  let learned = false
  // A correction names topics that the old filters lack, and a topic goes, which takes a rebuild.
  const learning = topics
    .learn([
      { topic: 'music', text: CORPUS[0].text },
      { topic: 'new', text: CORPUS[0].text },
      { id: 1, topic: 'gone', text: '' },
    ])
    .then(() => (learned = true))
  for (; !learned; await setImmediate()) if (totals(topics).includes('music 1')) seen.push(probe())
  await learning
  t.deepEqual(seen.slice(0, 2), [patched, patched])
  for (const answer of seen) t.deepEqual(answer, 'music' in answer.scores ? probe() : patched)
  t.like(topics.explain(CORPUS[0].text), { topic: 'new', corrected: true })
})

test('a document with a known id replaces the earlier one, and unlearn takes it back', async (t) => {
  const topics = await topicsOf(t, withIds(CORPUS))
  const before = [totals(topics), answers(topics, UNSEEN)]
  await topics.learn(withIds(CORPUS))
  t.deepEqual([totals(topics), answers(topics, UNSEEN)], before)

  await topics.learn({ id: 'x', topic: 'a', text: 'zeppelin a1x' })
  await topics.learn({ id: 'x', topic: ['b', 'music'], text: 'violin a1x' })
  t.deepEqual(totals(topics), ['a 300', 'b 301', 'c 300', 'd 300', 'music 1'])
  t.deepEqual([topics.classify('zeppelin').topic, topics.classify('violin').tied], [undefined, ['b', 'music']])
  const again = await reopened(t, topics)
  t.deepEqual(await again.unlearn(['x', 'x', 'y']), { documents: 1, unknown: ['y'] })
  t.deepEqual([totals(again), answers(again, UNSEEN)], before)
  t.deepEqual(await again.unlearn('7'), { documents: 1, unknown: [] })
})

test('what is unlearned is gone from the answers at once, and from the disk after compact', async (t) => {
  const topics = await topicsOf(t, [
    ...trickyCorpus(400, 1),
    { id: 'ticket-9', topic: 'alpha', text: 'xylophone beta1x' },
  ])
  t.true((await topics.retrain()).adopted)
  t.notDeepEqual(filesWith(topics.location, ['xylophon']), [])
  await topics.unlearn('ticket-9')
  for (const rule of ['weighted', 'paper']) t.is(topics.classify('xylophone', { rule }).topic, undefined)
  await topics.compact()
  t.deepEqual(filesWith(topics.location, ['xylophon', 'ticket-9']), [])
})

test('removing a topic, or keeping nothing, erases its documents that have ids', async (t) => {
  const topics = await topicsOf(t, [...withIds(NEWS), { id: 'both', topic: ['space', 'food'], text: 'moon cheese' }])
  await topics.learn({ topic: 'space', text: NEWS[2].text })
  await topics.remove('space')
  t.deepEqual(filesWith(topics.location, ['space', 'telescop']), [])
  t.deepEqual(await topics.unlearn([4, 'both']), { documents: 1, unknown: ['4'] })
  await topics.learn({ id: 'ticket-9', topic: 'food', text: 'cheese' })
  const again = await reopened(t, topics, { keep: 0 })
  await again.learn([])
  t.deepEqual(filesWith(topics.location, ['ticket-9']), [])
  for (const call of [again.learn({ id: 1, ...NEWS[0] }), again.unlearn(1)]) {
    await t.throwsAsync(call, { code: 'LEVEL_NOT_SUPPORTED', message: /keeps none/ })
  }
})

test('a bad id or list of topics is refused, and nothing is learned', async (t) => {
  const topics = await topicsOf(t)
  const before = totals(topics)
  const bad = [{ id: '' }, { id: null }, { id: 1.5 }, { id: 'x'.repeat(1001) }, { topic: [] }, { topic: ['a', 1] }]
  for (const fields of bad) {
    await t.throwsAsync(topics.learn([NEWS[0], { ...NEWS[1], ...fields }]), { message: /^document 2: / })
  }
  await t.throwsAsync(topics.unlearn(undefined), { code: 'LEARNED_BAD_INPUT' })
  t.deepEqual(totals(topics), before)
})

for (const [how, teach] of Object.entries({
  'all at once': (topics, mistakes) => topics.learn(mistakes),
  'one at a time': (topics, mistakes) => Promise.all(withIds(mistakes).map((mistake) => topics.learn(mistake))),
})) {
  test(`corrections take, and last, and harm no other text: ${how}`, async (t) => {
    const topics = await topicsOf(t, CORPUS)
    const mistakes = UNSEEN.filter(({ topic, text }) => topics.classify(text).topic !== topic).slice(0, 100)
    const others = madeUpCorpus(NAMES, 500, 3)
    const before = (await topics.test(others)).accuracy
    t.is(mistakes.length, 100)
    await teach(topics, mistakes)
    t.is((await topics.test(mistakes)).accuracy, 1)
    t.true((await topics.test(others)).accuracy > before - 0.02)
    const signed = mistakes.map(({ topic, text }) => ({ topic, text: `${text} regards Ann` }))
    t.true((await topics.test(signed)).accuracy >= 0.95)
    await topics.retrain()
    t.true((await (await reopened(t, topics, { readOnly: true })).test(mistakes)).accuracy >= 0.95)
  })
}

test('the last label of a text has the last word, until it is taken back', async (t) => {
  const topics = await topicsOf(t, CORPUS)
  const text = 'a1x a2x a3x a4x a5x a6x a7x a8x'
  for (const topic of ['b', 'c', 'a', 'd']) {
    await topics.learn({ id: topic, topic, text })
    t.like(topics.explain(text, { minScore: 0.9 }), { topic, corrected: true })
  }
  t.is(topics.classify('a1x a2x a3x a9x a10x a11x').topic, 'a')
  await topics.unlearn(['b', 'c', 'd'])
  t.like(topics.explain(text), { topic: 'a', corrected: undefined })
})

test('a kill loses no document, id or correction that was learned', async (t) => {
  const topics = await topicsOf(t, CORPUS)
  const correction = { id: 'x', topic: 'd', text: 'a1x a2x a3x a4x a5x a6x' }
  await topics.learn({ topic: 'music', text: 'violin' })
  await topics.flush()
  await topics.learn(correction)
  const killed = scratchPath()
  cpSync(topics.location, killed, { recursive: true })
  for (const options of [{ readOnly: true }, {}]) {
    const found = await reopened(t, new Topics(killed), options)
    t.deepEqual([found.classify(correction.text).topic, found.classify('violin').topic], ['d', 'music'])
    if (!options.readOnly) t.is((await found.unlearn('x')).documents, 1)
  }
})

test('a write that fails leaves the answers as they were', async (t) => {
  const topics = await topicsOf(t, CORPUS)
  const before = answers(topics, UNSEEN)
  const { store } = topics.session.source
  store.write = () => Promise.reject(new Error('disk full'))
  await t.throwsAsync(topics.learn({ topic: 'music', text: `violin ${UNSEEN[0].text}` }), { message: 'disk full' })
  t.deepEqual(answers(topics, UNSEEN), before)
  delete store.write
  await topics.learn({ topic: 'a', text: 'zeppelin' })
  t.deepEqual([topics.classify('zeppelin').topic, topics.classify('violin').topic], ['a', undefined])
})

test('ids are read from a column or a field, exactly as they are written', async (t) => {
  const read = (content, idColumn) => collect(readLabelled(fileWith(content), { idColumn }))
  const expected = [{ id: '12345678901234567891', topic: 'sport', text: 'a late goal' }]
  for (const [content, column] of [
    ['Ticket,label,text\n12345678901234567891,sport,a late goal\n', 'ticket'],
    ['desk\twords\tkey\nsport\ta late goal\t 12345678901234567891\n', 'key'],
    ['12345678901234567891\tsport\ta late goal\n', 1],
    ['{"n": 12345678901234567891, "x": {"n": 1}, "label": ["sport"], "text": "a late goal"}\n', 'n'],
  ]) {
    t.deepEqual(await read(content, column), expected)
  }
  t.like(await read('{"id": 1, "label": ["a", "b"], "text": "x"}', 'id'), [{ id: '1', topic: ['a', 'b'] }])
  for (const [content, message] of [
    ['label,text\nsport,goal\n', /line 1: there is no column called "id"/],
    ['id,label,text\n1,sport,goal\n,food,butter\n', /line 3: an id is/],
    ['{"label": "a", "text": "x"}', /line 1: expected the field "id"/],
    ['__label__sport goal', /no column of ids/],
  ]) {
    await t.throwsAsync(read(content, 'id'), { message })
  }
})
