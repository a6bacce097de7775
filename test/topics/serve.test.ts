import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { createServer as createTlsServer } from 'node:tls'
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
    consumer: (...flags) =>
      start(t, 'serve', topics.location, ...streams, ...flags, '--group', 'g', '--claim-after', '300'),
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

withRedis('the database in the URL is served, or it is an error', async (t, { server, redis, topics }) => {
  const serve = (path, signal = AbortSignal.timeout(5000)) =>
    topics.serve({ redis: server.url + path, input: 'in', output: 'out', signal })
  for (const path of ['/99', '?db=99']) await t.throwsAsync(serve(path), { message: /DB index is out of range/ })
  for (const path of ['/news', '/1x', '?db=x']) await t.throwsAsync(serve(path), { code: 'LEARNED_BAD_OPTION' })
  t.is(await redis.dbsize(), 0)
  await redis.select(3)
  await redis.xadd('in', '*', 'text', 'goal')
  const stop = new AbortController()
  const serving = serve('/3', stop.signal)
  await until(async () => (await redis.xlen('out')) === 1)
  stop.abort()
  await serving
})

withRedis('consumers leave the group, but never with entries unanswered', async (t, setting) => {
  const { server, redis, topics, consumer, send, results } = setting
  const members = async () => (await redis.xinfo('CONSUMERS', 'in', 'g')).map(([, name]) => name)
  const expected = await send(3)
  await redis.xgroup('CREATE', 'in', 'g', '0')
  await redis.xreadgroup('GROUP', 'g', 'killed', 'COUNT', 1, 'STREAMS', 'in', '>')
  const stop = new AbortController()
  const streams = { redis: server.url, input: 'in', output: 'out', group: 'g' }
  const patient = topics.serve({ ...streams, claimAfter: 1e6, signal: stop.signal })
  await until(async () => (await redis.xlen('out')) === 2)
  stop.abort()
  await patient
  t.deepEqual(await members(), ['killed'])

  const { child, ended } = consumer()
  t.is(summary(await results(3)), expected.sort().join())
  await until(async () => !(await members()).includes('killed'))
  child.kill()
  t.like(await ended, { status: 0, stderr: '' })
  t.deepEqual(await members(), [])
})

withRedis('close aborts serving, and leaves the group', async (t, { server, redis, topics, send, results }) => {
  await send(1)
  const options = { redis: server.url, input: 'in', output: 'out', group: 'g', onWarning: t.fail }
  const refused = t.throwsAsync(topics.serve(options), { code: 'LEVEL_ABORTED' })
  await results(1)
  await topics.close()
  await refused
  t.deepEqual(await redis.xinfo('CONSUMERS', 'in', 'g'), [])
})

async function portOf(t, server, host) {
  t.teardown(() => server.close())
  await once(server.listen(0, host), 'listening')
  return (server.address() as AddressInfo).port
}

test('rediss:// sends the name of the server', async (t) => {
  const names = []
  const SNICallback = (name, refuse) => {
    names.push(name)
    refuse(new Error('there is no certificate'))
  }
  const port = await portOf(t, createTlsServer({ SNICallback }), 'localhost')
  const topics = await topicsOf(t)
  for (const scheme of ['rediss', 'REDISS']) {
    const options = { redis: `${scheme}://localhost:${port}`, input: 'in', output: 'out' }
    await t.throwsAsync(topics.serve(options), { code: 'LEVEL_IO_ERROR' })
  }
  t.deepEqual(names, ['localhost', 'localhost'])
})

test('a signal ends the wait for a server that says nothing', async (t) => {
  const stop = new AbortController()
  const silent = createServer((socket) => socket.once('data', () => stop.abort()))
  const redis = `redis://127.0.0.1:${await portOf(t, silent, '127.0.0.1')}`
  await t.notThrowsAsync((await topicsOf(t)).serve({ redis, input: 'in', output: 'out', signal: stop.signal }))
})

withRedis('--learn learns labelled entries in their turn, and a kill loses none', async (t, setting) => {
  const { redis, topics, consumer, results } = setting
  await topics.close()
  for (const fields of [
    ['text', 'violin', 'topic', 'music', 'id', '7'],
    ['text', 'violin'],
    ['text', 'violin', 'topic', 'craft', 'id', '7'],
    ['text', 'violin'],
    ['text', 'oboe', 'topic', 'unclassified'],
    ['text', 'oboe', 'topic', 'music,sport'],
  ]) {
    await redis.xadd('in', '*', ...fields)
  }
  const { child, ended } = consumer('--learn', '--explain')
  const answers = await results(6)
  const firsts = answers.map(([, , name, value]) => (name === 'topic' ? value : name))
  t.deepEqual(firsts, ['unclassified', 'music', 'music', 'craft', 'error', 'unclassified'])
  t.deepEqual(answers[1].slice(6), ['words', 'violin:1.0000'])
  child.kill('SIGKILL')
  await ended
  await topics.open()
  const totals = topics.stats().topics.map(({ name, documents }) => `${name} ${documents}`)
  t.deepEqual(totals, ['craft 1', 'food 2', 'music 1', 'space 2', 'sport 3'])
  t.is((await topics.unlearn(`in/${answers[5][1]}`)).documents, 1)
})
