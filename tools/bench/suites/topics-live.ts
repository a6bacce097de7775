import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { setTimeout as sleep } from 'node:timers/promises'
import { Redis } from 'ioredis'
import { Topics } from 'learned-level'
import type { Bench } from '../bench.js'
import { lazy, scratch } from '../cache.js'
import { corpus, type Document } from '../data/corpora.js'
import { learnedLevel } from '../programs.js'
import { RedisServer } from '../redis-server.js'
import { median, timeCall } from '../timing.js'

/** Enough new documents for the filters and the calibration to be made again, so that the mean includes that. */
const ARRIVALS = 4000

/** In milliseconds. */
interface Times {
  median: number
  mean: number
  held: number
}

export async function measureLive(bench: Bench): Promise<void> {
  await measureLearning(bench, '20ng', (documents) => documents)
  await measureLearning(bench, '20ng cut into 500 topics', (documents) =>
    documents.map(({ topic, text }, n) => ({ topic: `${topic}.${n % 25}`, text })),
  )
  await bench.figure('ag: `serve`, one consumer', async () => {
    const test = corpus('ag', 'test')
    const texts = Array.from({ length: bench.scaled(100) }, () => test).flat()
    const db = await storeOf(corpus('ag', 'train'))
    const ours = await bench.median(async () => {
      const { seconds, right } = await serve(db, texts, false)
      assert.ok(right > 0.8 * texts.length)
      return texts.length / seconds
    })
    return { unit: 'texts a second', ours, atLeast: 20_000 }
  })
}

async function measureLearning(
  bench: Bench,
  name: string,
  label: (documents: Document[]) => Document[],
): Promise<void> {
  const train = lazy(async () => label(corpus('20ng', 'train')))
  const arrivals = lazy(async () => label(corpus('20ng', 'test')).slice(0, bench.scaled(ARRIVALS)))
  const checkLearned = async (topics: Topics): Promise<void> => {
    await topics.open()
    const documents = topics.stats().topics.reduce((sum, { documents }) => sum + documents, 0)
    assert.ok(documents > (await train()).length + 0.99 * (await arrivals()).length - 20)
    assert.ok((await topics.test(await arrivals())).accuracy > 0.9)
    await topics.close()
  }
  const timeArrivals = async (isRetrained: boolean): Promise<Times> => {
    const topics = new Topics(await storeOf(await train()))
    await topics.open()
    if (isRetrained) assert.ok((await topics.retrain()).adopted)
    const delays = monitorEventLoopDelay({ resolution: 1 })
    const times: number[] = []
    delays.enable()
    for (const [id, document] of (await arrivals()).entries()) {
      const start = performance.now()
      topics.classify(document.text)
      await topics.learn(isRetrained ? { id, ...document } : document)
      times.push(performance.now() - start)
    }
    delays.disable()
    await checkLearned(topics)
    return {
      median: median(times),
      mean: times.reduce((sum, time) => sum + time) / times.length,
      held: delays.max / 1e6,
    }
  }
  const [counted, retrained] = [false, true].map((isRetrained) =>
    lazy(() => bench.repeated(() => timeArrivals(isRetrained))),
  )
  const report = (row: string, rounds: () => Promise<Times[]>, time: keyof Times, atMost?: number): Promise<void> =>
    bench.figure(`${name}: ${row}`, async () => {
      return { unit: 'ms', ours: median((await rounds()).map((times) => times[time])), atMost }
    })
  await report('`classify()` and `learn()` of one document, median', counted, 'median', 1)
  await report('the same, mean', counted, 'mean', 1)
  await report('with an id and after `retrain`, mean', retrained, 'mean', 1)
  await report('the longest wait of a timer', counted, 'held', 20)
  await bench.figure(`${name}: through \`serve --learn\`, mean`, async () => {
    const documents = await arrivals()
    const rounds = await bench.repeated(async () => {
      const db = await storeOf(await train())
      const { seconds } = await serve(db, documents, true)
      await checkLearned(new Topics(db, { readOnly: true }))
      return seconds
    })
    return { unit: 'ms', ours: (1000 * median(rounds)) / documents.length, atMost: 1 }
  })
}

async function storeOf(documents: Document[]): Promise<string> {
  const topics = new Topics(scratch('db'))
  await topics.learn(documents)
  await topics.close()
  return topics.location
}

/** From the start of the process to the last result, with Redis writing its append-only file. */
async function serve(db: string, documents: Document[], learns: boolean): Promise<{ seconds: number; right: number }> {
  const server = await RedisServer.start(scratch('redis'))
  const redis = new Redis(server.url, { protocol: 2 })
  try {
    const entries = documents.map(({ topic, text }) => [
      'xadd',
      'in',
      '*',
      'text',
      text,
      ...(learns ? ['topic', topic] : []),
    ])
    for (let at = 0; at < entries.length; at += 2000) await redis.pipeline(entries.slice(at, at + 2000)).exec()
    let right = 0
    const { seconds } = await timeCall(
      async () => {
        const flags = ['--redis', server.url, '--in', 'in', '--out', 'out', ...(learns ? ['--learn'] : [])]
        const consumer = spawn(learnedLevel[0], [learnedLevel[1], 'topics', 'serve', db, ...flags], {
          stdio: 'inherit',
        })
        while (consumer.exitCode === null && (await redis.xlen('out')) < entries.length) await sleep(10)
        return consumer
      },
      async (consumer) => {
        if (consumer.kill()) await once(consumer, 'exit')
        const results = await redis.xrange('out', '-', '+')
        assert.equal(results.length, entries.length)
        right = results.filter(([, fields], at) => fields[3] === documents[at].topic).length
      },
    )
    return { seconds, right }
  } finally {
    redis.disconnect()
    await server.kill()
  }
}
