import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { LearnedLevel, Topics } from '../../src/index.js'
import { Knowledge } from '../../src/topics/store/knowledge.js'
import { TopicStore } from '../../src/topics/store/topic-store.js'
import { PARALLEL_BYTES } from '../../src/topics/stream.js'
import { scratchPath } from '../support/scratch.js'
import { answers, collect, filesWith, madeUpCorpus, NEWS, reopened, topicsOf, trickyCorpus } from './fixtures.js'

function filesOf({ location }) {
  const paths = readdirSync(location).map((name) => join(location, name))
  return paths.filter((path) => statSync(path).isFile())
}

const onDisk = (topics, word) => filesWith(topics.location, [word]).length > 0

test('it classifies by word stems, with scores that add up to at most 1, before and after reopening', async (t) => {
  const topics = await topicsOf(t)
  const answer = topics.classify('Rockets and telescopes, orbiting')
  t.is(answer.topic, 'space')
  t.true(answer.score > 0.9 && answer.score === answer.scores.space)
  t.true(Object.values(answer.scores).reduce((a, b) => a + b) < 1 + 1e-9)
  t.is(topics.classify('CAFE\u0301').topic, 'food')
  t.is(topics.classify('goal', { minScore: 1 }).topic, undefined)
  t.deepEqual((await reopened(t, topics, { readOnly: true })).classify('Rockets and telescopes, orbiting'), answer)
})

test('text with no evidence has no topic', async (t) => {
  const topics = await topicsOf(t)
  const none = { topic: undefined, score: 0, scores: { food: 0, space: 0, sport: 0 } }
  for (const text of ['', 'the and of', '12 345 !', 'xylophone']) t.deepEqual(topics.classify(text), none)
  for (let n = 0; n < 5000; n++) if (topics.classify(`unseen${n}x`).topic) t.fail(`unseen${n}x has a topic`)
  t.deepEqual((await topicsOf(t, [])).classify('goal'), { topic: undefined, score: 0, scores: {} })
})

test('one topic, many topics and awkward names all work', async (t) => {
  const lone = await topicsOf(t, [{ topic: '__proto__', text: 'goal' }])
  t.deepEqual(Object.keys(lone.classify('goal').scores), ['__proto__'])
  t.deepEqual([lone.classify('goal').topic, lone.classify('butter').topic], ['__proto__', undefined])
  const documents = Array.from({ length: 333 }, (_, n) => ({ topic: `t${n}`, text: `shared own${n}x` }))
  const many = await reopened(t, await topicsOf(t, documents))
  t.is((await many.test(documents)).accuracy, 1)
  t.is((await many.test(documents, { rule: 'paper' })).accuracy, 1)
})

test('Ukrainian is stemmed, and the language is stored', async (t) => {
  const documents = [
    { topic: 'спорт', text: 'Команда забила м’яч у ворота' },
    { topic: 'їжа', text: 'Борщ варять із буряком і капустою' },
  ]
  const topics = await reopened(t, await topicsOf(t, documents, { language: 'uk' }))
  t.deepEqual([topics.classify("Командою з м'ячем").topic, topics.classify('капуста').topic], ['спорт', 'їжа'])
  await t.throwsAsync(reopened(t, topics, { language: 'en' }), { message: /language of .* is uk, not en/ })
})

test('lookup gives the topics that have a word, strongest first', async (t) => {
  const others = [{ topic: 'space', text: 'The goal of the long lunar mission is water ice' }]
  const topics = await topicsOf(t, [...NEWS, ...others, ...Array(3).fill({ topic: 'sport', text: 'Goal!' })])
  const [first, second, ...rest] = topics.lookup('Goals')
  t.deepEqual([first.topic, second.topic, rest], ['sport', 'space', []])
  t.true(first.weight > second.weight && second.weight > 0)
  t.deepEqual([topics.lookup('xylophone'), topics.lookup('the')], [[], []])
})

test('the model does not depend on the order of learning, or on how it is divided', async (t) => {
  const documents = trickyCorpus(150, 1)
  const whole = await topicsOf(t, documents, { keep: 60 })
  let pieces = await topicsOf(t, [], { keep: 60 })
  for (let end = documents.length; end > 0; end -= 100) {
    await pieces.learn(documents.slice(end - 100, end).reverse())
    pieces = await reopened(t, pieces)
  }
  const probes = trickyCorpus(20, 2)
  t.deepEqual(answers(pieces, probes), answers(whole, probes))
  t.deepEqual(await pieces.retrain(), await whole.retrain())
  t.deepEqual(answers(pieces, probes), answers(whole, probes))
})

test('removing a topic gives the model that never had it, and erases its words', async (t) => {
  const topics = await topicsOf(t)
  t.true(onDisk(topics, 'telescop'))
  await topics.remove('space')
  t.deepEqual(answers(topics, NEWS), answers(await topicsOf(t, NEWS.slice(0, 4)), NEWS))
  await t.throwsAsync(topics.remove('space'), { code: 'LEARNED_UNKNOWN_CLASS' })
  const again = await reopened(t, topics)
  t.false(onDisk(again, 'telescop'))
  await again.learn([{ topic: 'space', text: 'nebula' }])
  t.deepEqual([again.classify('nebula').topic, again.classify('rocket').topic], ['space', undefined])
})

test('a failed or aborted learn changes nothing', async (t) => {
  const topics = await topicsOf(t)
  const before = [topics.stats(), answers(topics, NEWS)]
  const good = { topic: 'music', text: 'violin goal' }
  for (const bad of [{ topic: 'a,b', text: 'x' }, { topic: 'unclassified', text: 'x' }, { topic: 'a' }, null]) {
    await t.throwsAsync(topics.learn([good, bad]), { code: 'LEARNED_BAD_INPUT', message: /^document 2: / })
  }
  await t.throwsAsync(topics.learn([good], { signal: AbortSignal.abort() }), { code: 'LEVEL_ABORTED' })
  t.deepEqual([topics.stats(), answers(topics, NEWS)], before)
  const again = await reopened(t, topics)
  t.deepEqual([again.stats(), answers(again, NEWS)], before)
})

test('changes apply in the order asked for, and close waits for them', async (t) => {
  const topics = new Topics(scratchPath())
  await Promise.all([topics.learn(NEWS), topics.remove('food'), topics.learn(NEWS.slice(0, 1)), topics.close()])
  t.throws(() => topics.classify('goal'), { code: 'LEVEL_DATABASE_NOT_OPEN' })
  await t.throwsAsync(topics.learn(NEWS), { code: 'LEVEL_DATABASE_NOT_OPEN' })
  const totals = (await reopened(t, topics)).stats().topics.map(({ name, documents }) => `${name} ${documents}`)
  t.deepEqual(totals, ['space 2', 'sport 3'])
})

test('a reader takes up new filters on refresh, and cannot write', async (t) => {
  const writer = await topicsOf(t)
  const reader = new Topics(writer.location, { readOnly: true })
  t.teardown(() => reader.close())
  await reader.open()
  await writer.learn([{ topic: 'music', text: 'violin' }])
  await writer.flush()
  t.is(reader.classify('violin').topic, undefined)
  await reader.refresh()
  t.is(reader.classify('violin').topic, 'music')
  await t.throwsAsync(reader.learn(NEWS), { code: 'LEVEL_READONLY' })
})

test('a reader sees every change that had resolved, though the stored filters are older', async (t) => {
  const topics = await topicsOf(t)
  const before = answers(topics, NEWS)
  await topics.close()
  // A writer that has committed, and has neither flushed nor published.
  const source = await TopicStore.open(topics.location, {})
  t.teardown(() => source.store.close())
  const more = [{ topic: 'music', text: 'violin goal' }]
  await (await Knowledge.read(source)).learn(more, undefined, {})
  const crashed = scratchPath()
  cpSync(topics.location, crashed, { recursive: true })

  const expected = await topicsOf(t, [...NEWS, ...more])
  const view = (seen) => [seen.stats(), seen.lookup('goal'), answers(seen, [...NEWS, ...more])]
  t.notDeepEqual(answers(expected, NEWS), before)
  for (const location of [topics.location, crashed]) {
    t.deepEqual(view(await reopened(t, new Topics(location), { readOnly: true })), view(expected))
  }
})

test('opening a store uses its snapshot, and writes no other', async (t) => {
  const topics = await reopened(t, await topicsOf(t))
  const before = filesOf(topics)
  await topics.close()
  t.deepEqual(filesOf(topics), before)
  const source = await TopicStore.open(topics.location, { readOnly: true })
  t.deepEqual(source.readFilters().filters.topics, ['food', 'space', 'sport'])
  await source.store.close()
})

test('filters that a crash left behind the counts, or that are damaged, are built again', async (t) => {
  const topics = await topicsOf(t)
  await topics.learn([{ topic: 'music', text: 'violin' }])
  const crashed = new Topics(scratchPath())
  cpSync(topics.location, crashed.location, { recursive: true })
  const recovered = await reopened(t, crashed)
  t.is(recovered.classify('violin').topic, 'music')
  await recovered.close()
  const snapshot = filesOf(recovered).find((path) => path.endsWith('.pages'))
  writeFileSync(snapshot, readFileSync(snapshot).fill(0xff, 50, 500))
  t.deepEqual(answers(await reopened(t, recovered, { readOnly: true }), NEWS), answers(topics, NEWS))
})

test('another kind of store, and bad options, are refused', async (t) => {
  const plain = new LearnedLevel(scratchPath())
  await plain.put('a', 'b')
  await plain.close()
  await t.throwsAsync(new Topics(plain.location).open(), { code: 'LEARNED_NOT_A_STORE' })
  const topics = await topicsOf(t)
  t.throws(() => topics.classify('goal', { rule: 'bayes' }), { message: /rule .* not bayes/ })
  t.throws(() => topics.classify('goal', { minScore: 50 }), { message: /minScore .* not 50/ })
  t.throws(() => topics.classify(undefined), { code: 'LEARNED_BAD_INPUT' })
})

test('retrain adopts weights that do better, and they last', async (t) => {
  const topics = await topicsOf(t, trickyCorpus(400, 1))
  const unseen = trickyCorpus(200, 2)
  const counted = (await topics.test(unseen)).accuracy
  t.true(counted < 0.9)
  const { before, after, adopted } = await topics.retrain()
  t.true(adopted && after < before)
  t.true((await topics.test(unseen)).accuracy > 0.95)
  t.like(await topics.retrain(), { before: after, after, adopted: false })

  const again = await reopened(t, topics)
  await again.learn([{ topic: 'alpha', text: 'zeppelin' }])
  t.is(again.classify('zeppelin').topic, 'alpha')
  t.true((await again.test(unseen)).accuracy > 0.95)
  await again.learn(madeUpCorpus(['music'], 50, 1))
  t.is((await again.test(madeUpCorpus(['music'], 50, 2))).accuracy, 1)
  t.true((await again.test(unseen)).accuracy > counted)
})

test('retrain changes nothing when it does no better', async (t) => {
  const documents = madeUpCorpus(['a', 'b'], 100, 1, 1)
  const topics = await topicsOf(t, documents)
  const before = answers(topics, documents)
  t.like(await topics.retrain(), { before: 0, after: 0, adopted: false })
  t.deepEqual(answers(topics, documents), before)
})

test('keep: 0 erases the kept documents, and keeps no more', async (t) => {
  const topics = await topicsOf(t)
  const bag = '\x06rocket\x01\x05carri'
  t.true(onDisk(topics, bag))
  const again = await reopened(t, topics, { keep: 0 })
  await again.learn([])
  const later = await reopened(t, again)
  await later.learn(NEWS)
  t.false(onDisk(later, bag))
  t.is(later.classify('rocket').topic, 'space')
  await t.throwsAsync(later.retrain(), { message: /this store keeps none/ })
})

test('self-training improves a small model, and can be dropped', async (t) => {
  const names = ['a', 'b', 'c']
  const topics = await topicsOf(t, madeUpCorpus(names, 10, 1, 0.6))
  const unseen = madeUpCorpus(names, 200, 2, 0.6)
  const before = await topics.test(unseen)
  const stream = Array.from({ length: 600 }, (_, n) => madeUpCorpus(names, 1, 100 + n, 0.6)).flat()
  await collect(
    topics.classifyLines(
      stream.map(({ text }) => `${text}\n`),
      { selfTrain: true },
    ),
  )
  const again = await reopened(t, topics)
  t.true((await again.test(unseen)).accuracy > before.accuracy + 0.05)
  await again.forgetSelfTraining()
  t.deepEqual(await again.test(unseen), before)
})

test('a guess counts for 0.3 of a document, times the square of its score', async (t) => {
  const topics = await topicsOf(t, Array(5).fill(NEWS).flat())
  const { score } = await (await topics.selfTraining()).classify('goal match striker offside')
  await topics.learn({ topic: 'sport', text: 'goal match striker referee' })
  const [guessed, labelled] = ['offsid', 'refere'].map((term) => topics.session.source.countOf('sport', term))
  t.is(guessed, Math.ceil(0.3 * score ** 2 * labelled))
})

test('self-training waits for ten labelled documents a topic', async (t) => {
  const topics = await topicsOf(t)
  const selfTraining = await topics.selfTraining()
  t.is((await selfTraining.classify('goal penalty striker offside')).topic, 'sport')
  await selfTraining.finish()
  t.regex(selfTraining.obstacle, /10 labelled documents a topic, and food has 2/)
  t.deepEqual(topics.lookup('offside'), [])
})

test('test counts precision and recall by topic', async (t) => {
  const documents = [
    ['sport', 'goal'],
    ['sport', 'butter'],
    ['sport', 'xylophone'],
    ['sport', 'match'],
    ['food', 'garlic'],
  ]
  t.like(await (await topicsOf(t)).test(documents.map(([topic, text]) => ({ topic, text }))), {
    documents: 5,
    accuracy: 0.6,
    unclassified: 1,
    topics: { food: { documents: 1, precision: 0.5, recall: 1 }, sport: { documents: 4, precision: 1, recall: 0.5 } },
  })
})

test('lines are answered one for one however they are cut, and read only as they are wanted', async (t) => {
  const topics = await topicsOf(t)
  const bytes = Buffer.from('\ufeffgoal\r\n\ncafé\nrocket')
  const whole = (await collect(topics.classifyLines([bytes]))).join('')
  t.deepEqual(whole.match(/^\w+/gm), ['sport', 'unclassified', 'food', 'space'])
  t.is((await collect(topics.classifyLines(Array.from(bytes, (byte) => Buffer.of(byte))))).join(''), whole)

  let read = 0
  function* endless() {
    for (;;) yield `goal ${++read}\n`
  }
  for await (const _ of topics.classifyLines(endless())) if (read >= 3) break
  t.is(read, 3)
})

test('workers give a large file the same answers', async (t) => {
  const topics = await topicsOf(t, NEWS, { threads: 2 })
  const chunks = Array.from({ length: 60 }, (_, n) => `${NEWS[n % 6].text}\ngoal ${'orbit '.repeat(n)}\nbut`)
  const options = { rule: 'paper', json: true, minScore: 0.9 }
  const alone = await collect(topics.classifyLines(chunks, options))
  t.deepEqual(await collect(topics.classifyLines(Object.assign(chunks, { size: PARALLEL_BYTES }), options)), alone)
})
