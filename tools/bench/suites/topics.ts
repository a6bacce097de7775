import assert from 'node:assert/strict'
import { Topics } from 'learned-level'
import type { Bench, Contender, Contenders } from '../bench.js'
import { cached, lazy, remove, scratch } from '../cache.js'
import { emptyNode } from '../commands/contenders.js'
import { corporaFolder, corpus, type Document, hasCorpora, labelled, linesFile, tsv } from '../data/corpora.js'
import { type Argv, learnedLevel, run } from '../programs.js'
import { timeCall, timeCommand } from '../timing.js'
import { measureAccuracy } from './topics-accuracy.js'
import { measureLive } from './topics-live.js'
import { measureUpkeep } from './topics-upkeep.js'

export default async function (bench: Bench): Promise<void> {
  if (!hasCorpora) return console.log(`skipped: there are no corpora in ${corporaFolder} ($LEARNED_LEVEL_DATA/corpora)`)
  await measureAccuracy(bench)
  await measureCommands(bench, '20ng', 10)
  await measureCommands(bench, 'ag', 100)
  await measureUpkeep(bench, '20ng')
  await measureLive(bench)
}

/** Both programs get the same raw text. `copies` of the test set make the sustained input. */
async function measureCommands(bench: Bench, name: string, copies: number): Promise<void> {
  const [train, test] = [corpus(name, 'train'), corpus(name, 'test')]
  const [ourInput, theirInput] = [linesFile(train, tsv), linesFile(train, labelled)]
  const learn = (db: string): Argv => [...learnedLevel, 'topics', 'learn', db, ourInput, '-t', bench.threads]
  const supervise = (model: string): Argv => [
    'fasttext',
    'supervised',
    '-input',
    theirInput,
    '-output',
    model,
    '-epoch',
    25,
    '-lr',
    0.5,
    '-thread',
    bench.threads,
  ]
  const db = lazy(() => made(scratch('db'), learn))
  const model = lazy(() =>
    cached(`fasttext-${name}.bin`, async (path) => run(['mv', `${await made(path, supervise)}.bin`, path])),
  )
  const checkAnswers = (count: number) => (output: string) => {
    const answers = output.trimEnd().split('\n')
    assert.equal(answers.length, count)
    const right = answers.filter((line, at) => line.replace(/^__label__|\t.*/, '') === test[at % test.length].topic)
    assert.ok(right.length > 0.5 * count, `only ${right.length} of ${count} answers are right`)
  }
  const classifying = (copies: number, threads: number): Contenders => {
    const input = lazy(async () => linesFile(test, ({ text }) => text, copies))
    const check = checkAnswers(copies * test.length)
    return {
      ours: async () =>
        timeCommand([...learnedLevel, 'topics', 'classify', await db(), await input(), '-t', threads], check),
      fastText: async () => timeCommand(['fasttext', 'predict', await model(), await input()], check),
    }
  }
  const training =
    (argv: (output: string) => Argv, verify: (output: string) => Argv): Contender =>
    async () => {
      const output = scratch('trained')
      const timing = await timeCommand(argv(output), async () =>
        assert.match(await run(verify(output)), /^(accuracy|P@1)\s+(0\.[89]|1)/m),
      )
      remove(output, `${output}.bin`, `${output}.vec`)
      return timing
    }
  const targets = (times: number): Record<string, number> => (name === '20ng' ? { fastText: times } : {})

  await bench.race(
    `${name}: \`learn\`, beside 25 epochs`,
    {
      ours: training(learn, (db) => [...learnedLevel, 'topics', 'test', db, ourInput]),
      fastText: training(supervise, (model) => ['fasttext', 'test', `${model}.bin`, theirInput]),
    },
    { targets: targets(5) },
  )
  await bench.race(
    `${name}: \`classify\` the test set, a new process`,
    name === 'ag' ? { ...classifying(1, 1), '`node -e 0`': emptyNode } : classifying(1, 1),
    { targets: targets(1), within: name === 'ag' ? { '`node -e 0`': 3 } : {}, repeat: 3 },
  )
  await bench.race(`${name}: \`test\``, {
    ours: async () => timeCommand([...learnedLevel, 'topics', 'test', await db(), linesFile(test, tsv)], isAccurate),
    fastText: async () => timeCommand(['fasttext', 'test', await model(), linesFile(test, labelled)], isAccurate),
  })
  await bench.race(`${name}: \`classify --explain\``, {
    ours: async () => {
      const input = linesFile(test, ({ text }) => text)
      return timeCommand(
        [...learnedLevel, 'topics', 'classify', await db(), input, '--explain'],
        checkAnswers(test.length),
      )
    },
  })
  await bench.race(`${name}: \`retrain\``, {
    ours: async () =>
      timeCommand([...learnedLevel, 'retrain', await made(scratch('db'), learn)], (report) =>
        assert.match(report, /^adopted\ttrue$/m),
      ),
  })
  const sustained = bench.scaled(copies)
  await bench.race(`${name}: \`classify\` it ${sustained} times over, one thread`, classifying(sustained, 1), {
    targets: targets(2),
  })
  if (name === '20ng') {
    const [alone, together] = [classifying(3 * sustained, 1), classifying(3 * sustained, bench.threads)]
    const contenders = { ours: together.ours, 'one thread': alone.ours }
    await bench.race(`${name}: \`classify\` it ${3 * sustained} times over, in workers`, contenders, {
      within: { 'one thread': 1 },
    })
  }
  await bench.race(
    `${name}: \`classify()\` a text, in the library`,
    { ours: () => timeLibrary(db, test) },
    { operations: 3 * test.length },
  )
}

/** Of `topics test` or `fasttext test`. */
function isAccurate(report: string): void {
  assert.ok(Number(/^(?:accuracy|P@1)\s+(\S+)/m.exec(report)?.[1]) > 0.5, report)
}

async function made(path: string, argv: (path: string) => Argv): Promise<string> {
  await run(argv(path))
  return path
}

async function timeLibrary(db: () => Promise<string>, test: Document[]): ReturnType<Contender> {
  const topics = new Topics(await db(), { readOnly: true })
  await topics.open()
  const texts = [...test, ...test, ...test]
  const timing = await timeCall(
    () => texts.filter(({ topic, text }) => topics.classify(text).topic === topic).length,
    (right) => assert.ok(right > 0.8 * texts.length),
  )
  await topics.close()
  return timing
}
