import test from 'ava'
import { EMPTY } from '../../src/topics/model/vectors.js'
import { blendedWeights } from '../../src/topics/model/weights.js'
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

test('weights that fade after a retrain grow with the counts, not with topics times words', (t) => {
  const [topics, own] = [1500, 10]
  const evidence = Array.from({ length: topics }, (_, topic) => {
    const terms = Int32Array.from({ length: own }, (_, n) => topic * own + n)
    const counts = { terms, values: new Float64Array(own).fill(1000) }
    return { counts, fitted: topic === 0 ? counts : EMPTY, fittedShare: 0.5 }
  })
  const weights = blendedWeights(evidence, topics * own)
  const entries = weights.reduce((sum, { terms }) => sum + terms.length, 0)
  t.true(entries < (topics * topics * own) / 20, `${entries} entries`)
  t.true(weights.every(({ values }) => values.filter((value) => value > 0).length === own))
})
