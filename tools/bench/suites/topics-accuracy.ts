import { readFileSync, writeFileSync } from 'node:fs'
import type { Verdict } from '../../../src/topics/answers.js'
import type { Rule } from '../../../src/topics/model/scorer.js'
import { loadLanguage } from '../../../src/topics/text/language.js'
import { prepare } from '../../../src/topics/text/prepare.js'
import { Topics } from 'learned-level'
import type { Bench } from '../bench.js'
import { cached, lazy, remove, scratch } from '../cache.js'
import { corpus, type Document, labelled, linesFile } from '../data/corpora.js'
import { run } from '../programs.js'
import { type Answerer, LEVELS, measureQuality, type Quality } from './topics-quality.js'

/** The least accuracy wanted, in percent, from counts alone and after `retrain`; and the largest filters after that. */
const CORPORA = [
  { name: '20ng', language: 'en', counted: 83.3, retrained: 85.4, kilobytes: 949.5 },
  { name: 'r8', language: 'en', counted: 95.8, retrained: 98, kilobytes: 276.3 },
  { name: 'ag', language: 'en', counted: 88, retrained: 89.7, kilobytes: 237.6 },
  { name: 'sib_uk', language: 'uk', counted: 75.4, retrained: 75.4, kilobytes: 79.4 },
]

/** fastText is given our stems, and credited with whichever of these does best on the test set. */
const FASTTEXT_SETTINGS = [
  '-epoch 25 -lr 0.5',
  '-epoch 50 -lr 1',
  '-epoch 50 -lr 0.5 -loss ova',
  '-epoch 25 -lr 1 -wordNgrams 2 -bucket 200000',
]

const PARTS = [
  ['whole', 'calibration error'],
  ['opening', 'calibration error on first six words'],
] as const
const NOISE = 'exact scores, by sampling alone'
const FOLDS = 5

/** Our quality from counts and after `retrain`. `paper` is that rule's accuracy. */
interface Stages {
  before: Quality
  after: Quality
  paper: number
  filterBytes: number
}

export async function measureAccuracy(bench: Bench): Promise<void> {
  const stages = CORPORA.map(({ name, language }) => lazy(() => measureStages(name, language)))
  for (const [n, each] of CORPORA.entries()) await measureCorpus(bench, each, stages[n])
  const folded = lazy(() => crossValidate('sib_uk', 'uk'))
  for (const [part, how] of PARTS) {
    await bench.figure(`sib_uk: ${how}, over five folds of all its texts`, async () => {
      const { error, noise } = (await folded())[part]
      return { unit: '%', ours: error, peers: { [NOISE]: noise }, atMost: 5 }
    })
  }
  await bench.table('Texts of another corpus (%), from counts and then after `retrain`', async () => {
    const rows = [['store', 'texts', ...LEVELS.map((level) => `score ${level}`), 'score 0.9, off subject', 'AUROC']]
    for (const [n, { name }] of CORPORA.entries()) {
      const { before, after } = await stages[n]()
      for (const other of othersOf(name)) {
        const [first, then] = [before, after].map(({ foreign: { [other]: found } }) =>
          [...LEVELS.map((level) => found.reaching[level]), found.offSubject, found.auroc].map((x) => x.toFixed(1)),
        )
        rows.push([name, other, ...first.map((cell, at) => `${cell}, ${then[at]}`)])
      }
    }
    return rows
  })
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

async function measureCorpus(
  bench: Bench,
  { name, language, counted, retrained, kilobytes }: (typeof CORPORA)[0],
  ours: () => Promise<Stages>,
): Promise<void> {
  const fastText = lazy(() => bestOfFastText(name, language, bench.threads))
  await bench.figure(`${name}: accuracy from counts`, async () => {
    const { before, paper } = await ours()
    return { unit: '%', ours: before.whole.accuracy, peers: { '`--rule paper`': paper }, atLeast: counted }
  })
  await bench.figure(`${name}: accuracy after \`retrain\``, async () => {
    const peers = { 'fastText on stems, best of four settings': (await fastText()).whole.accuracy }
    return { unit: '%', ours: (await ours()).after.whole.accuracy, peers, atLeast: retrained }
  })
  await bench.figure(`${name}: filters after \`retrain\``, async () => {
    return { unit: 'kB', ours: (await ours()).filterBytes / 1000, atMost: kilobytes }
  })
  for (const [part, how] of PARTS) {
    await bench.figure(`${name}: ${how}; worse of counts and \`retrain\``, async () => {
      const { before, after } = await ours()
      const { error, noise } = before[part].error > after[part].error ? before[part] : after[part]
      return { unit: '%', ours: error, peers: { fastText: (await fastText())[part].error, [NOISE]: noise }, atMost: 5 }
    })
  }
  for (const other of othersOf(name)) {
    for (const [level, atMost] of [[0.5], [0.9, 5]]) {
      await bench.figure(`${name}: ${other} texts that score ${level}; worse of counts and \`retrain\``, async () => {
        const { before, after } = await ours()
        const [counted, retrained, theirs] = [before, after, await fastText()].map(
          ({ foreign }) => foreign[other].reaching[level],
        )
        return { unit: '%', ours: Math.max(counted, retrained), peers: { fastText: theirs }, atMost }
      })
    }
  }
  await bench.figure(`${name}: mistakes that come out right once corrected`, () => correct(name, language))
  await bench.figure(`${name}: calibration error, learned one at a time`, async () => {
    const topics = new Topics(scratch('db'), { language })
    for (const document of corpus(name, 'train')) await topics.learn(document)
    const { calibrationError } = await topics.test(corpus(name, 'test'))
    await topics.close()
    return { unit: '%', ours: 100 * calibrationError, atMost: 5 }
  })
}

function othersOf(name: string): string[] {
  const { language } = CORPORA.find((each) => each.name === name)!
  return CORPORA.filter((other) => other.name !== name && other.language === language).map((other) => other.name)
}

function qualityOf(name: string, answer: Answerer): Promise<Quality> {
  const others = Object.fromEntries(othersOf(name).map((other) => [other, corpus(other, 'test')]))
  return measureQuality(answer, corpus(name, 'test'), others)
}

async function measureStages(name: string, language: string): Promise<Stages> {
  const topics = new Topics(scratch('db'), { language })
  const answer: Answerer = async (documents) => documents.map(({ text }) => topics.classify(text))
  await topics.learn(corpus(name, 'train'))
  const paper = 100 * (await topics.test(corpus(name, 'test'), { rule: 'paper' })).accuracy
  const before = await qualityOf(name, answer)
  await topics.retrain()
  const after = await qualityOf(name, answer)
  const { filterBytes } = topics.stats()
  await topics.close()
  return { before, after, paper, filterBytes }
}

/** For a corpus whose test texts are too few. Each text is classified, from counts, by a store of the other folds. */
async function crossValidate(name: string, language: string): Promise<Quality> {
  const all = [...corpus(name, 'train'), ...corpus(name, 'test')]
  const stores = Array.from({ length: FOLDS }, () => new Topics(scratch('db'), { language }))
  for (const [fold, topics] of stores.entries()) await topics.learn(all.filter((_, n) => n % FOLDS !== fold))
  const answer: Answerer = async (documents) => documents.map(({ text }, n) => stores[n % FOLDS].classify(text))
  const quality = await measureQuality(answer, all, {})
  for (const topics of stores) await topics.close()
  return quality
}

/** The first 100 mistakes are taught one at a time, and asked again after reopening. */
async function correct(name: string, language: string): Promise<{ unit: string; ours: number; atLeast: number }> {
  const topics = new Topics(scratch('db'), { language })
  await topics.learn(corpus(name, 'train'))
  const mistakes = corpus(name, 'test')
    .filter(({ topic, text }) => topics.classify(text).topic !== topic)
    .slice(0, 100)
  for (const mistake of mistakes) await topics.learn(mistake)
  await topics.close()
  await topics.open()
  const { accuracy } = await topics.test(mistakes)
  await topics.close()
  return { unit: '%', ours: 100 * accuracy, atLeast: 95 }
}

/** The quality of its most accurate settings. */
async function bestOfFastText(name: string, code: string, threads: number): Promise<Quality> {
  const language = await loadLanguage(code)
  const stems = ({ text }: Document): string => prepare(text, language).join(' ')
  const train = lazy(async () => linesFile(corpus(name, 'train'), (each) => labelled({ ...each, text: stems(each) })))
  const qualities: Quality[] = []
  for (const settings of FASTTEXT_SETTINGS) {
    const report = await cached(`fasttext-quality-${name}${settings.replaceAll(' ', '')}.json`, async (path) => {
      const model = scratch('model')
      await run([
        'fasttext',
        'supervised',
        '-input',
        await train(),
        '-output',
        model,
        '-thread',
        threads,
        ...settings.split(' '),
      ])
      const quality = await qualityOf(name, async (documents) => {
        const lines = await run(['fasttext', 'predict-prob', `${model}.bin`, linesFile(documents, stems)])
        return lines.split('\n', documents.length).map((line): Verdict => {
          const [topic, score = 0] = line.replace('__label__', '').split(' ')
          return { topic, score: Number(score) }
        })
      })
      writeFileSync(path, JSON.stringify(quality))
      remove(`${model}.bin`, `${model}.vec`)
    })
    qualities.push(JSON.parse(readFileSync(report, 'utf8')) as Quality)
  }
  return qualities.reduce((best, other) => (other.whole.accuracy > best.whole.accuracy ? other : best))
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
