import { join } from 'node:path'
import test from 'ava'
import { readLabelled, Topics } from '../../src/index.js'
import { copyOf } from '../engine/durability/stores.js'
import { fixturesOf } from '../format/contents.js'
import { fileWith, madeUpCorpus, NEWS, reopened, topicsOf } from './fixtures.js'

const NAMES = ['a', 'b', 'c', 'd']

test('scores are the chance of being right, on easy and hard texts, whole or cut short', async (t) => {
  for (const signal of [0.15, 0.5]) {
    const corpus = madeUpCorpus(NAMES, 1500, 1, signal)
    const unseen = madeUpCorpus(NAMES, 1000, 2, signal)
    const cut = unseen.map(({ topic, text }) => ({ topic, text: text.split(' ', 4).join(' ') }))
    // A model knows its own documents, and twice over it knows them better still.
    const topics = await topicsOf(t, [...corpus, ...corpus])
    for (const stage of ['counted', 'retrained']) {
      for (const texts of [unseen, cut]) {
        const { calibrationError } = await topics.test(texts)
        t.true(calibrationError < 0.05, `${calibrationError}, ${stage}, with a signal of ${signal}`)
      }
      await topics.retrain()
    }
  }
})

test("a score falls steadily to nothing as a text fills with other words, and the store's own lose little", async (t) => {
  const others = madeUpCorpus(['other'], 2, 1).flatMap(({ text }) => text.split(' '))
  for (const keep of [5000, 0]) {
    const topics = await topicsOf(t, madeUpCorpus(NAMES, 300, 1, 0.6), { keep })
    const own = Array.from({ length: 12 }, (_, n) => `a${n}x`)
    const answers = [0, 4, 8, 12, 24].map((count) => topics.classify([...own, ...others.slice(0, count)].join(' ')))
    const scores = answers.map(({ score }) => score)
    t.true(answers.every(({ topic }) => topic === 'a'))
    t.true(scores[0] > 0.98 && scores.every((score, n) => n === 0 || score < scores[n - 1]), scores.join())
    t.true(Object.values(answers.at(-1).scores).reduce((a, b) => a + b) < 0.1, scores.join())
    const { calibrationError } = await topics.test(madeUpCorpus(NAMES, 500, 2, 0.6))
    t.true(calibrationError < 0.04, `${calibrationError}`)
  }
})

test('a new topic of rare words is not taken for none of the topics', async (t) => {
  const topics = await topicsOf(t, madeUpCorpus(NAMES, 1000, 1, 0.6))
  for (const document of madeUpCorpus(['new'], 40, 1)) await topics.learn(document)
  for (const isRebuilt of [false, true]) {
    const found = isRebuilt ? await reopened(t, topics) : topics
    const { coverage, precision } = (await found.test(madeUpCorpus(['new'], 100, 2))).thresholds[5]
    t.true(coverage > 0.9 && precision === 1, `${coverage} reach 0.5`)
  }
})

test('top lists the likeliest topics, and explain the words that decided', async (t) => {
  const topics = await topicsOf(t)
  const text = 'Goals, more goals, a penalty and butter today'
  const { top, score, scores } = topics.classify(text, { top: 2, minScore: 1 })
  t.deepEqual(top, [
    { topic: 'sport', score },
    { topic: 'food', score: scores.food },
  ])
  t.true(score > scores.food && scores.food > scores.space)
  const { words, ...answer } = topics.explain(text)
  t.deepEqual([answer, words.map(({ word }) => word)], [{ topic: 'sport', score }, ['goals', 'penalty']])
  t.is(words[0].weight, (1 + Math.log(2)) * topics.lookup('goal')[0].weight)
  t.deepEqual(topics.explain('xylophone', { top: 2 }), { topic: undefined, score: 0, top: [], words: [] })
  t.throws(() => topics.classify(text, { top: 0 }), { code: 'LEARNED_BAD_OPTION' })
})

test('lookup of several words answers for each', async (t) => {
  const topics = await topicsOf(t)
  t.deepEqual(topics.lookup('Goals and butter'), [
    { word: 'goals', ...topics.lookup('goal')[0] },
    { word: 'butter', ...topics.lookup('butter')[0] },
  ])
})

test("any of a document's topics is right", async (t) => {
  const topics = await topicsOf(t)
  const lines = fileWith(
    '__label__food __label__sport goal\n__label__food __label__space match\n__label__food butter\n',
  )
  const listed = [
    { topic: ['food', 'sport'], text: 'goal' },
    { topic: ['food', 'space'], text: 'match' },
    { topic: 'food', text: 'butter' },
  ]
  for (const documents of [listed, readLabelled(lines)]) {
    t.like(await topics.test(documents), { documents: 3, accuracy: 2 / 3, topics: { sport: { precision: 0.5 } } })
  }
})

test('test measures calibration, and coverage and precision by threshold', async (t) => {
  // By the paper's rule these score 1, 0.5, 0.5 and 0.
  const documents = ['goal', 'goal oboe', 'butter oboe', 'oboe'].map((text) => ({ topic: 'sport', text }))
  const topics = await topicsOf(t)
  const { thresholds, ...rest } = await topics.test(documents, { rule: 'paper', minScore: 0.6 })
  t.like(rest, { accuracy: 0.25, unclassified: 3, calibrationError: 0 })
  t.deepEqual(thresholds.slice(5, 7), [
    { minScore: 0.5, coverage: 0.75, precision: 2 / 3 },
    { minScore: 0.6, coverage: 0.25, precision: 1 },
  ])
  t.is((await topics.test(documents.slice(2), { rule: 'paper' })).calibrationError, 0.25)
})

test('a new store tells 401 from 503, and C++ from C#', async (t) => {
  const codes = ['401', '503', 'C++', 'C#'].map((code) => ({ topic: code, text: `Error in ${code}` }))
  t.is((await (await topicsOf(t, codes)).test(codes)).accuracy, 1)
})

test('a store of 0.1.0 keeps its rules for words, and its scores until it is retrained', async (t) => {
  const topics = await reopened(t, new Topics(copyOf(join(fixturesOf(1), 'topics'))))
  const text = 'A goal, a match and butter'
  // As 0.1.0 answered, before and after it learned these.
  t.is(topics.classify(text).score.toFixed(6), '0.989529')
  await topics.learn([...NEWS, { id: 1, topic: 'errors', text: 'Error 503 in C++' }])
  const again = await reopened(t, topics)
  t.is(again.classify(text).score.toFixed(6), '0.494818')
  await again.retrain()
  t.not(again.classify(text).score.toFixed(6), '0.494818')
  t.deepEqual([again.classify('503').topic, again.classify('C#').topic], [undefined, 'errors'])
})
