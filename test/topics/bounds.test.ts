import test from 'ava'
import { LABELLED, TermTable } from '../../src/topics/model/term-table.js'
import { Weigher } from '../../src/topics/model/weights.js'
import { topicsOf } from './fixtures.js'

test.serial('normalisation, which is quadratic in a run of marks, never sees a long one', async (t) => {
  const topics = await topicsOf(t)
  const real = Object.getOwnPropertyDescriptor(String.prototype, 'normalize')
  let longest = 0
  String.prototype.normalize = function (form) {
    for (const [run] of this.matchAll(/[\p{M}\uff9e]+/gu)) longest = Math.max(longest, run.length)
    return real.value.call(this, form)
  }
  t.teardown(() => Object.defineProperty(String.prototype, 'normalize', real))
  for (const pair of ['\u0301\u0316', '\u0301\uff9e']) {
    const marks = `a${pair.repeat(10_000)}`
    t.is(topics.classify(`${marks} goal`).topic, 'sport')
    await t.throwsAsync(topics.learn([{ topic: marks, text: 'goal' }]), { code: 'LEARNED_BAD_INPUT' })
    await t.throwsAsync(topics.remove(marks), { code: 'LEARNED_UNKNOWN_CLASS' })
  }
  t.true(longest > 0 && longest < 2000, `${longest} marks`)
})

test('weights that fade after a retrain grow with the counts, not with topics times words', async (t) => {
  const [topics, own] = [1500, 10]
  const table = new TermTable()
  for (let term = 0; term < topics * own; term++) {
    if (term % own === 0) table.addTopic()
    table.add(term, Math.floor(term / own), LABELLED, 1000 + (term % 997))
  }
  const weigher = new Weigher(table)
  for (let topic = 0; topic < topics; topic++) weigher.setFitted(topic, 0.5)
  await weigher.rescale()
  // So low a top tier leaves no weight too small to keep.
  weigher.scale.top /= 1000
  let entries = 0
  for (let term = 0; term < topics * own; term++) entries += weigher.rowOf(term).length
  t.true(entries > 2 * topics * own && entries < (topics * topics * own) / 20, `${entries} entries`)
})
