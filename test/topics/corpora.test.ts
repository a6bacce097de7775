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

check(`newsgroup posts get no confident topic from a store of news${note}`, async (t) => {
  const topics = await topicsOf(t, await read('ag', 'train'))
  const { thresholds } = await topics.test(await read('20ng', 'test'))
  t.true(thresholds.find(({ minScore }) => minScore === 0.9).coverage < 0.05)
})
