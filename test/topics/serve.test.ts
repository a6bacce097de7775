import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import test from 'ava'
import { Redis } from 'ioredis'
import { RedisServer } from '../../tools/bench/redis-server.js'
import { scratchPath } from '../support/scratch.js'
import { NEWS, start, topicsOf } from './fixtures.js'

const installed = spawnSync('redis-server', ['--version']).status === 0
const withRedis = (title, body) =>
  installed
    ? test.serial(title, async (t) => body(t, await setUp(t)))
    : test.skip(`${title} (skipped: redis-server is not installed)`, () => {})

async function until(condition) {
  for (let tries = 0; !(await condition()); tries++) {
    if (tries === 6000) throw new Error(`gave up waiting for ${condition}`)
    await sleep(5)
  }
}

async function setUp(t) {
  const server = await RedisServer.start(scratchPath('redis'))
  const redis = new Redis(server.url, { protocol: 2, retryStrategy: () => 20, maxRetriesPerRequest: null })
  redis.on('error', () => {})
  t.teardown(async () => {
    redis.disconnect()
    await server.kill()
  })
  const topics = await topicsOf(t)
  const streams = ['--redis', server.url, '--in', 'in', '--out', 'out']
  return {
    server,
    redis,
    topics,
    consumer: () => start(t, 'serve', topics.location, ...streams, '--group', 'g', '--claim-after', '300'),
    /** Returns the right result for each entry. */
    async send(count) {
      const documents = Array.from({ length: count }, (_, n) => NEWS[n % NEWS.length])
      const ids = await redis.pipeline(documents.map(({ text }) => ['xadd', 'in', '*', 'text', text])).exec()
      return ids.map(([, id], n) => `${String(id)} ${documents[n].topic}`)
    },
    async results(count) {
      await until(async () => (await redis.xlen('out')) >= count && (await redis.xpending('in', 'g'))[0] === 0)
      return (await redis.xrange('out', '-', '+')).map(([, fields]) => fields)
    },
  }
}

const summary = (results) =>
  results
    .map(([, source, , topic]) => `${source} ${topic}`)
    .sort()
    .join()

withRedis('every entry gets a result, and a malformed one blocks nothing', async (t, { redis, consumer, results }) => {
  const ids = [
    await redis.xadd('in', '*', 'body', 'text'),
    await redis.xadd('in', '*', 'text', Buffer.of(0xff)),
    await redis.xadd('in', '*', 'from', 'text', 'text', 'a late\ngoal'),
    await redis.xadd('in', '*', 'text', ''),
  ]
  const { child, ended } = consumer()
  const [missing, binary, good, empty] = await results(4)
  t.deepEqual(missing, ['source', ids[0], 'error', 'the entry has no text field'])
  t.deepEqual(binary, ['source', ids[1], 'error', 'the text is not UTF-8'])
  t.deepEqual(good.slice(0, 5), ['source', ids[2], 'topic', 'sport', 'score'])
  t.deepEqual(empty, ['source', ids[3], 'topic', 'unclassified', 'score', '0.0000'])
  child.kill()
  t.like(await ended, { status: 0, stderr: '' })
})

withRedis('each entry is answered once though a consumer and the server are killed', async (t, setting) => {
  const { server, redis, consumer, send, results } = setting
  const expected = await send(40_000)
  const doomed = consumer().child
  const holdsEntries = async () => {
    doomed.kill('SIGSTOP')
    await sleep(50)
    return (await redis.xpending('in', 'g'))[0] > 0 || !doomed.kill('SIGCONT')
  }
  await until(async () => (await redis.xlen('out')) > 0)
  await until(holdsEntries)
  doomed.kill('SIGKILL')
  await once(doomed, 'exit')

  const answered = await redis.xlen('out')
  const survivor = consumer()
  await until(async () => (await redis.xlen('out')) > answered)
  await server.kill()
  await server.resume()
  expected.push(...(await send(100)))
  t.is(summary(await results(expected.length)), expected.sort().join())
  survivor.child.kill()
  t.regex((await survivor.ended).stderr, /trying again/)
})

withRedis('an entry is not acknowledged when its result cannot be written', async (t, setting) => {
  const { redis, consumer, send, results } = setting
  const expected = await send(3)
  await redis.set('out', 'not a stream')
  const { status, stderr } = await consumer().ended
  t.is(status, 1)
  t.regex(stderr, /^learned-level: Redis at .*WRONGTYPE.*\n$/)
  await redis.del('out')
  consumer()
  t.is(summary(await results(3)), expected.sort().join())
})

withRedis('a new snapshot is taken up without a restart', async (t, { redis, topics, consumer, results }) => {
  consumer()
  await redis.xadd('in', '*', 'text', 'violin')
  await results(1)
  await topics.learn([{ topic: 'music', text: 'violin' }])
  await topics.flush()
  await redis.xadd('in', '*', 'text', 'violin')
  t.deepEqual(
    (await results(2)).map((fields) => fields[3]),
    ['unclassified', 'music'],
  )
})

withRedis('a server that is not there is an error that keeps the password secret', async (t, { server, topics }) => {
  await server.kill()
  const options = { redis: server.url.replace('//', '//:hunter2@'), input: 'in', output: 'out' }
  const { message } = await t.throwsAsync(topics.serve(options), { message: /ECONNREFUSED/ })
  t.false(message.includes('hunter2'))
  await t.throwsAsync(topics.serve({ ...options, output: 'in' }), { code: 'LEARNED_BAD_OPTION' })
})
