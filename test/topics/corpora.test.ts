import test from 'ava'
import { readLabelled } from '../../src/index.js'
import { sharedData } from '../support/scratch.js'
import { collect, topicsOf } from './fixtures.js'

const folder = sharedData('corpora')
const check = folder ? test.serial : test.serial.skip
const note = folder ? '' : ' (skipped: there are no corpora in $LEARNED_LEVEL_DATA)'

const read = (name, part) => collect(readLabelled(`${folder}/${name}.${part}.tsv.gz`))
const opening = ({ topic, text }) => ({ topic, text: text.trim().split(/\s+/, 6).join(' ') })

// The 204 test texts of sib_uk are too few to measure a calibration error of 0.05.
for (const [name, language, counted, retrained, error] of [
  ['20ng', 'en', 0.833, 0.854, 0.05],
  ['r8', 'en', 0.958, 0.98, 0.05],
  ['ag', 'en', 0.88, 0.897, 0.05],
  ['sib_uk', 'uk', 0.754, 0.754, 0.1],
]) {
  check(`${name} is classified accurately by small filters, with scores that mean it${note}`, async (t) => {
    const topics = await topicsOf(t, await read(name, 'train'), { language })
    const unseen = await read(name, 'test')
    for (const least of [counted, retrained]) {
      const [whole, cut] = [await topics.test(unseen), await topics.test(unseen.map(opening))]
      t.true(whole.accuracy >= least, `accuracy ${whole.accuracy}`)
      for (const { calibrationError } of [whole, cut]) t.true(calibrationError <= error, `error ${calibrationError}`)
      await topics.retrain()
    }
    t.true(topics.stats().filterBytes < 950_000)
  })
}

for (const [name, other, mostAtHalf] of [
  ['r8', '20ng', 0.05],
  ['r8', 'ag', 0.2],
  ['20ng', 'r8', 0.35],
  ['ag', '20ng', 0.5],
]) {
  check(`a store of ${name} gives the texts of ${other} low scores${note}`, async (t) => {
    const topics = await topicsOf(t, await read(name, 'train'))
    const foreign = await read(other, 'test')
    for (const stage of ['counted', 'retrained']) {
      const { thresholds } = await topics.test(foreign)
      const [half, most] = [0.5, 0.9].map((level) => thresholds.find(({ minScore }) => minScore === level).coverage)
      t.true(half < mostAtHalf && most < 0.05, `${stage}: ${half} reach 0.5, and ${most} reach 0.9`)
      if (stage === 'counted') await topics.retrain()
    }
  })
}
