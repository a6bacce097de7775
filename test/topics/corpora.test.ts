import test from 'ava'
import { readLabelled } from '../../src/index.js'
import { sharedData } from '../support/scratch.js'
import { topicsOf } from './fixtures.js'

const folder = sharedData('corpora')
const check = folder ? test.serial : test.serial.skip
const note = folder ? '' : ' (skipped: there are no corpora in $LEARNED_LEVEL_DATA)'

for (const [name, language, counted, retrained] of [
  ['20ng', 'en', 0.825, 0.84],
  ['r8', 'en', 0.956, 0.976],
  ['ag', 'en', 0.858, 0.878],
  ['sib_uk', 'uk', 0.661, 0.681],
]) {
  check(`${name} is classified accurately by small filters${note}`, async (t) => {
    const topics = await topicsOf(t, readLabelled(`${folder}/${name}.train.tsv.gz`), { language })
    const accuracy = async () => (await topics.test(readLabelled(`${folder}/${name}.test.tsv.gz`))).accuracy
    const before = await accuracy()
    await topics.retrain()
    const after = await accuracy()
    t.true(before >= counted, `${before} from counts`)
    t.true(after >= retrained, `${after} after retraining`)
    t.true(topics.stats().filterBytes < 1e6)
  })
}
