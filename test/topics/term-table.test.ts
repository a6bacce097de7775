import test from 'ava'
import { FITTED, LABELLED, TermTable } from '../../src/topics/model/term-table.js'

test('a table keeps every number when it grows, by itself or ahead of time', async (t) => {
  const table = new TermTable()
  const topics = Array.from({ length: 7 }, () => table.addTopic())
  const terms = Array.from({ length: 20_000 }, (_, term) => term)
  const amountOf = (term, topic) => 1 + term * topics.length + topic
  for (const topic of topics.toReversed()) {
    if (topic === 2) await table.reserve(table.topics.length)
    for (const term of terms) table.add(term, topic, LABELLED, amountOf(term, topic))
    for (const term of terms) table.add(term, topic, FITTED, -term)
  }
  const isKept = (term, topic) =>
    table.get(term, topic, LABELLED) === amountOf(term, topic) &&
    table.get(term, topic, FITTED) === -term &&
    table.shapes[2 * table.entryFor(term, topic)] === Math.fround(Math.sqrt(amountOf(term, topic)))
  t.true(topics.every((topic) => terms.every((term) => isKept(term, topic))))
})
