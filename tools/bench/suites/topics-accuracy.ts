import { readFileSync, writeFileSync } from 'node:fs'
import { Topics } from 'learned-level'
import type { Verdict } from '../../../src/topics/answers.js'
import type { Rule } from '../../../src/topics/model/scorer.js'
import { loadLanguage } from '../../../src/topics/text/language.js'
import { prepare } from '../../../src/topics/text/prepare.js'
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
  ['whole', 'whole texts'],
  ['opening', 'first six words'],
] as const
const FOLDS = 5

/** Our quality from counts and after `retrain`. `paper` is that rule's accuracy. */
interface Stages {
  before: Quality
  after: Quality
  paper: number
  filterBytes: number
}

/** A corpus, and its measurements, each made when it is first needed. */
type Corpus = (typeof CORPORA)[number] & { ours: () => Promise<Stages>; fastText: () => Promise<Quality> }

export async function measureAccuracy(bench: Bench): Promise<void> {
  const corpora = CORPORA.map((each): Corpus => ({
    ...each,
    ours: lazy(() => measureStages(each.name, each.language)),
    fastText: lazy(() => bestOfFastText(each.name, each.language, bench.threads)),
  }))
  for (const each of corpora) await measureCorpus(bench, each)
  await bench.table('Calibration error (%)', () => calibrationCells(corpora))
  await bench.table('Texts of another corpus: the share (%) that reach a score', () => foreignCells(corpora))
  await bench.table('Accuracy (%) from ten documents a topic, and after self-training on the rest', async () => {
    const cells = [['corpus', 'at first', 'self-trained', '`--rule paper` at first', 'self-trained by it']]
    for (const { name, language } of corpora) {
      const shares = [...(await selfTrain(name, language, 'weighted')), ...(await selfTrain(name, language, 'paper'))]
      cells.push([name, ...shares.map(percent)])
    }
    return cells
  })
}

async function measureCorpus(
  bench: Bench,
  { name, language, ours, fastText, counted, retrained, kilobytes }: Corpus,
): Promise<void> {
  const figure = (title: string, measure: () => Promise<number>, atLeast?: number): Promise<void> =>
    bench.figure(`${name}: ${title}`, async () => ({ unit: '%', ours: await measure(), atLeast }))
  await figure('accuracy from counts', async () => (await ours()).before.whole.accuracy, counted)
  await figure('accuracy after `retrain`', async () => (await ours()).after.whole.accuracy, retrained)
  await figure('accuracy of `--rule paper`', async () => (await ours()).paper)
  await figure('accuracy of fastText', async () => (await fastText()).whole.accuracy)
  await figure('mistakes that come out right once corrected', () => correct(name, language), 95)
  await bench.figure(`${name}: filters after \`retrain\``, async () => {
    return { unit: 'kB', ours: (await ours()).filterBytes / 1000, atMost: kilobytes }
  })
}

async function calibrationCells(corpora: Corpus[]): Promise<string[][]> {
  const cells = [['corpus', 'texts', 'from counts', 'after `retrain`', 'one at a time', 'fastText', 'exact scores']]
  for (const { name, language, ours, fastText } of corpora) {
    const [{ before, after }, theirs] = [await ours(), await fastText()]
    const singly = await learnSingly(name, language)
    for (const [part, title] of PARTS) {
      const errors = [before, after, singly, theirs].map((quality) => quality[part].error)
      cells.push([name, title, ...[...errors, before[part].noise].map(percent)])
    }
  }
  const folded = await crossValidate('sib_uk', 'uk')
  for (const [part, title] of PARTS) {
    cells.push(['sib_uk, five folds', title, percent(folded[part].error), '', '', '', percent(folded[part].noise)])
  }
  return cells
}

async function foreignCells(corpora: Corpus[]): Promise<string[][]> {
  const cells = [['store', 'texts', 'model', ...LEVELS.map(String), `${LEVELS.at(-1)}, off subject`, 'AUROC']]
  for (const { name, ours, fastText } of corpora) {
    for (const other of othersOf(name)) {
      const { before, after } = await ours()
      const models = { 'from counts': before, 'after `retrain`': after, fastText: await fastText() }
      for (const [model, { foreign }] of Object.entries(models)) {
        const { reaching, offSubject, auroc } = foreign[other]
        cells.push([name, other, model, ...[...LEVELS.map((level) => reaching[level]), offSubject, auroc].map(percent)])
      }
    }
  }
  return cells
}

function percent(value: number): string {
  return value.toFixed(1)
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
  const answer = answererOf(topics)
  await topics.learn(corpus(name, 'train'))
  const paper = 100 * (await topics.test(corpus(name, 'test'), { rule: 'paper' })).accuracy
  const before = await qualityOf(name, answer)
  await topics.retrain()
  const after = await qualityOf(name, answer)
  const { filterBytes } = topics.stats()
  await topics.close()
  return { before, after, paper, filterBytes }
}

async function learnSingly(name: string, language: string): Promise<Quality> {
  const topics = new Topics(scratch('db'), { language })
  for (const document of corpus(name, 'train')) await topics.learn(document)
  const quality = await measureQuality(answererOf(topics), corpus(name, 'test'), {})
  await topics.close()
  return quality
}

function answererOf(topics: Topics): Answerer {
  return async (documents) => documents.map(({ text }) => topics.classify(text))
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
async function correct(name: string, language: string): Promise<number> {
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
  return 100 * accuracy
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

async function selfTrain(name: string, language: string, rule: Rule): Promise<[before: number, after: number]> {
  const [train, test] = [corpus(name, 'train'), corpus(name, 'test')]
  const names = [...new Set(train.map(({ topic }) => topic))]
  const seeds = new Set(names.flatMap((wanted) => train.filter(({ topic }) => topic === wanted).slice(0, 10)))
  const topics = new Topics(scratch('db'), { language })
  const accuracy = async (): Promise<number> => 100 * (await topics.test(test, { rule })).accuracy
  await topics.learn(seeds)
  const before = await accuracy()
  const selfTraining = await topics.selfTraining({ rule })
  for (const document of train) if (!seeds.has(document)) await selfTraining.classify(document.text)
  await selfTraining.finish()
  const after = await accuracy()
  await topics.close()
  return [before, after]
}
