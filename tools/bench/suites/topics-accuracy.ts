import { readFileSync, writeFileSync } from 'node:fs'
import type { Document } from '../../../src/topics/document.js'
import type { Rule } from '../../../src/topics/model/scorer.js'
import { loadLanguage } from '../../../src/topics/text/language.js'
import { prepare } from '../../../src/topics/text/prepare.js'
import { Topics } from 'learned-level'
import type { Bench } from '../bench.js'
import { cached, lazy, remove, scratch } from '../cache.js'
import { corpus, labelled, linesFile } from '../data/corpora.js'
import { run } from '../programs.js'

/** The least accuracy wanted, in percent: from counts alone, and after `retrain`. */
const CORPORA = [
  { name: '20ng', language: 'en', counted: 82.5, retrained: 84 },
  { name: 'r8', language: 'en', counted: 95.6, retrained: 97.6 },
  { name: 'ag', language: 'en', counted: 85.8, retrained: 87.8 },
  { name: 'sib_uk', language: 'uk', counted: 66.1, retrained: 68.1 },
]

/** fastText is given our stems, and credited with whichever of these does best on the test set. */
const FASTTEXT_SETTINGS = [
  '-epoch 25 -lr 0.5',
  '-epoch 50 -lr 1',
  '-epoch 50 -lr 0.5 -loss ova',
  '-epoch 25 -lr 1 -wordNgrams 2 -bucket 200000',
]

export async function measureAccuracy(bench: Bench): Promise<void> {
  for (const each of CORPORA) await measureCorpus(bench, each)
  await bench.table(
    'Test accuracy (%) from ten documents a topic, then after self-training on the other training texts',
    async () => {
      const rows = [['corpus', 'weighted rule', "paper's rule"]]
      for (const { name, language } of CORPORA) {
        rows.push([name, await selfTrain(name, language, 'weighted'), await selfTrain(name, language, 'paper')])
      }
      return rows
    },
  )
}

async function measureCorpus(bench: Bench, { name, language, counted, retrained }: (typeof CORPORA)[0]): Promise<void> {
  const ours = lazy(async () => {
    const topics = new Topics(scratch('db'), { language })
    const test = corpus(name, 'test')
    await topics.learn(corpus(name, 'train'))
    const [paper, before] = [await topics.test(test, { rule: 'paper' }), await topics.test(test)]
    await topics.retrain()
    const [after, { filterBytes }] = [await topics.test(test), topics.stats()]
    await topics.close()
    return { paper: 100 * paper.accuracy, before: 100 * before.accuracy, after: 100 * after.accuracy, filterBytes }
  })
  await bench.figure(`${name}: accuracy from counts`, async () => {
    const { before, paper } = await ours()
    return { unit: '%', ours: before, peers: { '`--rule paper`': paper }, atLeast: counted }
  })
  await bench.figure(`${name}: accuracy after \`retrain\``, async () => {
    const peers = { 'fastText on stems, best of four settings': await bestOfFastText(name, language, bench.threads) }
    return { unit: '%', ours: (await ours()).after, peers, atLeast: retrained }
  })
  if (name !== '20ng') return
  await bench.figure(`${name}: filters after \`retrain\``, async () => {
    return { unit: 'kB', ours: (await ours()).filterBytes / 1000, atMost: 1000 }
  })
}

async function bestOfFastText(name: string, code: string, threads: number): Promise<number> {
  const language = await loadLanguage(code)
  const stemmed = ({ topic, text }: Document): string => labelled({ topic, text: prepare(text, language).join(' ') })
  const files = lazy(async () => [linesFile(corpus(name, 'train'), stemmed), linesFile(corpus(name, 'test'), stemmed)])
  let best = 0
  for (const settings of FASTTEXT_SETTINGS) {
    const report = await cached(`fasttext-${name}${settings.replaceAll(' ', '')}.txt`, async (path) => {
      const [train, test] = await files()
      const model = scratch('model')
      await run([
        'fasttext',
        'supervised',
        '-input',
        train,
        '-output',
        model,
        '-thread',
        threads,
        ...settings.split(' '),
      ])
      writeFileSync(path, await run(['fasttext', 'test', `${model}.bin`, test]))
      remove(`${model}.bin`, `${model}.vec`)
    })
    best = Math.max(best, 100 * Number(/P@1\s+(\S+)/.exec(readFileSync(report, 'utf8'))![1]))
  }
  return best
}

async function selfTrain(name: string, language: string, rule: Rule): Promise<string> {
  const [train, test] = [corpus(name, 'train'), corpus(name, 'test')]
  const names = [...new Set(train.map(({ topic }) => topic))]
  const seeds = new Set(names.flatMap((wanted) => train.filter(({ topic }) => topic === wanted).slice(0, 10)))
  const topics = new Topics(scratch('db'), { language })
  const accuracy = async (): Promise<string> => (100 * (await topics.test(test, { rule })).accuracy).toFixed(1)
  await topics.learn(seeds)
  const before = await accuracy()
  const selfTraining = await topics.selfTraining({ rule })
  for (const document of train) if (!seeds.has(document)) await selfTraining.classify(document.text)
  await selfTraining.finish()
  const after = await accuracy()
  await topics.close()
  return `${before}, then ${after}`
}
