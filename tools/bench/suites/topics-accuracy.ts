import { readFileSync, writeFileSync } from 'node:fs'
import { evaluate, type Evaluation } from '../../../src/topics/evaluate.js'
import type { Rule } from '../../../src/topics/model/scorer.js'
import { loadLanguage } from '../../../src/topics/text/language.js'
import { prepare } from '../../../src/topics/text/prepare.js'
import { Topics } from 'learned-level'
import type { Bench } from '../bench.js'
import { cached, lazy, remove, scratch } from '../cache.js'
import { corpus, type Document, labelled, linesFile } from '../data/corpora.js'
import { run } from '../programs.js'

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

async function measureCorpus(
  bench: Bench,
  { name, language, counted, retrained, kilobytes }: (typeof CORPORA)[0],
): Promise<void> {
  const fastText = lazy(() => bestOfFastText(name, language, bench.threads))
  const ours = lazy(async () => {
    const topics = new Topics(scratch('db'), { language })
    const test = corpus(name, 'test')
    await topics.learn(corpus(name, 'train'))
    const [paper, before] = [await topics.test(test, { rule: 'paper' }), await qualityOf(topics, name)]
    await topics.retrain()
    const after = await qualityOf(topics, name)
    await topics.close()
    return { paper: 100 * paper.accuracy, before, after }
  })
  await bench.figure(`${name}: accuracy from counts`, async () => {
    const { before, paper } = await ours()
    return { unit: '%', ours: before.accuracy, peers: { '`--rule paper`': paper }, atLeast: counted }
  })
  await bench.figure(`${name}: accuracy after \`retrain\``, async () => {
    const peers = { 'fastText on stems, best of four settings': (await fastText()).accuracy }
    return { unit: '%', ours: (await ours()).after.accuracy, peers, atLeast: retrained }
  })
  await bench.figure(`${name}: filters after \`retrain\``, async () => {
    return { unit: 'kB', ours: (await ours()).after.filterBytes / 1000, atMost: kilobytes }
  })
  const worst = async (row: string, pick: (quality: Quality) => number): Promise<void> => {
    await bench.figure(`${name}: ${row}; worse of counts and \`retrain\``, async () => {
      const { before, after } = await ours()
      const peers = { fastText: pick(await fastText()) }
      return { unit: '%', ours: Math.max(pick(before), pick(after)), peers, atMost: 5 }
    })
  }
  await worst('calibration error', ({ error }) => error)
  await worst('calibration error on first six words', ({ openingError }) => openingError)
  for (const other of othersOf(name)) await worst(`${other} texts that score 0.9`, ({ confident }) => confident[other])
  await bench.figure(`${name}: mistakes that come out right once corrected`, () => correct(name, language))
  await bench.figure(`${name}: calibration error, learned one at a time`, async () => {
    const topics = new Topics(scratch('db'), { language })
    for (const document of corpus(name, 'train')) await topics.learn(document)
    const { calibrationError } = await topics.test(corpus(name, 'test'))
    await topics.close()
    return { unit: '%', ours: 100 * calibrationError, atMost: 5 }
  })
}

/** In percent. `confident` is by the other corpus. */
interface Quality {
  accuracy: number
  error: number
  openingError: number
  confident: Record<string, number>
}

function othersOf(name: string): string[] {
  const { language } = CORPORA.find((each) => each.name === name)!
  return CORPORA.filter((other) => other.name !== name && other.language === language).map((other) => other.name)
}

async function measureQuality(name: string, test: (documents: Document[]) => Promise<Evaluation>): Promise<Quality> {
  const documents = corpus(name, 'test')
  const whole = await test(documents)
  const opening = await test(
    documents.map(({ topic, text }) => ({ topic, text: text.trim().split(/\s+/, 6).join(' ') })),
  )
  const confident: Record<string, number> = {}
  for (const other of othersOf(name)) {
    const { thresholds } = await test(corpus(other, 'test'))
    confident[other] = 100 * thresholds.find(({ minScore }) => minScore === 0.9)!.coverage
  }
  const [error, openingError] = [100 * whole.calibrationError, 100 * opening.calibrationError]
  return { accuracy: 100 * whole.accuracy, error, openingError, confident }
}

async function qualityOf(topics: Topics, name: string): Promise<Quality & { filterBytes: number }> {
  const quality = await measureQuality(name, (documents) => topics.test(documents))
  return { ...quality, filterBytes: topics.stats().filterBytes }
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
    const report = await cached(`fasttext-${name}${settings.replaceAll(' ', '')}.json`, async (path) => {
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
      const quality = await measureQuality(name, async (documents) => {
        const lines = (await run(['fasttext', 'predict-prob', `${model}.bin`, linesFile(documents, stems)])).split('\n')
        const answers = new Map(documents.map(({ text }, n) => [text, lines[n].replace('__label__', '').split(' ')]))
        return evaluate(
          documents,
          (text) => ({ topic: answers.get(text)![0], score: Number(answers.get(text)![1] ?? 0) }),
          0,
        )
      })
      writeFileSync(path, JSON.stringify(quality))
      remove(`${model}.bin`, `${model}.vec`)
    })
    qualities.push(JSON.parse(readFileSync(report, 'utf8')) as Quality)
  }
  return qualities.reduce((best, other) => (other.accuracy > best.accuracy ? other : best))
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
