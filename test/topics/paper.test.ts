import test from 'ava'
import { FilterBank } from '../../src/bloom/filter-bank.js'
import { Vocabulary } from '../../src/topics/text/vocabulary.js'
import { madeUpCorpus, NEWS, topicsOf } from './fixtures.js'

const rule = 'paper'

test('10,000 words and 3 hashes pass 0.3% of others in 200,000 bits, and 46.9% in 20,000', (t) => {
  const [members, others] = [10_000, 300_000]
  const vocabulary = new Vocabulary()
  for (let word = 0; word < members + others; word++) vocabulary.numberOfText(`word${word}`)
  const { hashes } = vocabulary
  const percentPassing = (bits) => {
    const bank = new FilterBank({ blocks: Math.round(bits / 512), probes: 3, groupWidth: 1 })
    for (let term = 1; term <= members; term++) bank.add(hashes[2 * term], hashes[2 * term + 1], 0)
    let passed = 0
    for (let term = members + 1; term <= members + others; term++)
      passed += bank.has(hashes[2 * term], hashes[2 * term + 1], 0)
    return (100 * passed) / others
  }
  t.is(percentPassing(200_000).toFixed(1), '0.3')
  t.true(Math.abs(percentPassing(20_000) - 46.9) < 1)
})

test("P is the share of a text's words, repeats included, that pass a topic's filter", async (t) => {
  const topics = await topicsOf(t)
  t.deepEqual(topics.classify('The 2 goals, a goal, butter and a xylophone', { rule }), {
    topic: 'sport',
    score: 0.5,
    scores: { food: 0.25, space: 0, sport: 0.5 },
  })
})

test('a tie is reported as a tie', async (t) => {
  const { topic, score, tied } = (await topicsOf(t)).classify('goal butter', { rule })
  t.deepEqual([topic, score, tied], [undefined, 0.5, ['food', 'sport']])
})

test('words are selected by their weight in a text, in learning and in classifying', async (t) => {
  const topics = await topicsOf(t)
  await topics.learn([{ topic: 'music', text: `${'violin '.repeat(97)} cello cello oboe` }], { minWeight: 0.01 })
  t.deepEqual(
    ['violin', 'cello', 'oboe'].map((word) => topics.classify(word, { rule }).topic),
    ['music', 'music', undefined],
  )
  t.is(topics.classify(`${'violin '.repeat(99)} goal`, { rule, minWeight: 0.01 }).score, 1)
})

test('it learns from a text only when P is above 0.5 and there is no tie', async (t) => {
  const topics = await topicsOf(t, Array(5).fill(NEWS).flat())
  const selfTraining = await topics.selfTraining({ rule })
  for (const text of ['goal match offside', 'goal referee', 'today today weather']) await selfTraining.classify(text)
  await selfTraining.finish()
  t.is(selfTraining.learned, 1)
  t.deepEqual(
    ['offside', 'referee', 'weather'].map((word) => topics.classify(word, { rule }).topic),
    ['sport', undefined, undefined],
  )
})

test('filters do not fill up as they learn', async (t) => {
  const topics = await topicsOf(t, madeUpCorpus(['a', 'b'], 10, 1))
  const words = (prefix, count) => Array.from({ length: count }, (_, n) => `${prefix}${n}x`).join(' ')
  for (let round = 0; round < 5; round++) await topics.learn([{ topic: 'a', text: words(`r${round}n`, 20_000) }])
  t.is(topics.classify(words('r0n', 20_000), { rule }).score, 1)
  t.true(topics.classify(words('unseen', 50_000), { rule }).score < 0.0002)
})
