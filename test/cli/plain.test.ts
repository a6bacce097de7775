import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { buffer } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import test from 'ava'
import fc from 'fast-check'
import { KmerLevel, LearnedLevel } from '../../src/index.js'
import { failsWith } from '../engine/upkeep/fixtures.js'
import { cli, MAIN, outputOf } from '../support/cli.js'
import { scratchPath } from '../support/scratch.js'

async function storeOf(entries) {
  const db = new LearnedLevel(scratchPath())
  await db.batch(
    entries.map(([key, value]) => ({ type: 'put', key: Buffer.from(key), value: Buffer.from(value) })),
    {
      keyEncoding: 'buffer',
      valueEncoding: 'buffer',
    },
  )
  await db.close()
  return db.location
}

const parsed = (text) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line))
const keysOf = async (args, input?) =>
  parsed(await outputOf(args, input))
    .map(({ key }) => key)
    .join(' ')

const letters = await storeOf('abcde'.split('').map((letter) => [letter, letter.toUpperCase()]))

test('dump gives the entries of a range as JSON Lines', async (t) => {
  t.is(await outputOf(['dump', letters, '--limit', 2]), '{"key":"a","value":"A"}\n{"key":"b","value":"B"}\n')
  t.is(await keysOf(['dump', letters]), 'a b c d e')
  t.is(await keysOf(['dump', letters, '--gte', 'b', '--lt', 'd']), 'b c')
  t.is(await keysOf(['dump', letters, '--gte', 'd', '--lt', 'b']), '')
  t.is(await keysOf(['dump', letters, '--limit', 0]), '')
  t.is(await keysOf(['dump', letters, '--gte', '64', '--encoding', 'hex']), '64 65')
  t.is(await outputOf(['dump', await storeOf([])]), '')
})

test('query answers in the order asked, and gives a missing key no value', async (t) => {
  t.is(await outputOf(['query', letters, 'c', 'z']), '{"key":"c","value":"C"}\n{"key":"z"}\n')
  t.is(await keysOf(['query', letters, 'e', '-', 'a'], '\ufeffb\r\n\r\n# not a comment\nd'), 'e b # not a comment d a')
  t.is(await keysOf(['query', letters, '-'], gzipSync('b\n')), 'b')
  t.is(await keysOf(['query', letters, 'e', 'a', 'c', 'b', '--gte', 'b', '--limit', 2]), 'e c')
  t.is(await keysOf(['query', letters, '--gte', 'd']), 'd e')
  t.is(await outputOf(['query', letters, 'YQ==', '--encoding', 'base64']), '{"key":"YQ==","value":"QQ=="}\n')
  failsWith(t, await cli(['query', letters]), /needs keys/)
})

test('any text, and the parts of a value, come back exactly', async (t) => {
  const texts = [
    ...new Set([
      ...fc.sample(fc.string({ unit: 'binary' }), 2000),
      ...fc.sample(fc.string({ unit: 'binary-ascii' }), 2000),
      '\ufeffa',
      '\0"'.repeat(100_000),
    ]),
  ]
  const db = new LearnedLevel(await storeOf(texts.map((text) => [text, text])))
  await db.append('parts', 'one', { class: 'a' })
  await db.append('parts', 'two', { class: 'b' })
  const expected = (await db.iterator().all()).map(([key, value]) => ({ key, value }))
  t.deepEqual(parsed(await outputOf(['dump', db.location])), expected)
  t.deepEqual(parsed(String(await buffer(db.dumpEntries()))), expected)
  t.deepEqual(parsed(String(await buffer(db.queryEntries([expected.map(({ key }) => key)])))), expected)
  await db.close()
})

test('JSON values keep their digits, and stay on one line', async (t) => {
  const db = await storeOf([
    ['a', '{\r\n"id":12345678901234567890}'],
    ['b', 'null'],
    ['c', '1,"key":2'],
  ])
  t.is(
    await outputOf(['dump', db, '--encoding', 'json', '--lt', 'c']),
    '{"key":"a","value":{  "id":12345678901234567890}}\n{"key":"b","value":null}\n',
  )
  failsWith(t, await cli(['dump', db, '--encoding', 'json']), /the value of the key "c" is not valid json/)
})

test('bytes that the encoding cannot hold are refused, never changed', async (t) => {
  const db = await storeOf([
    ['a', [0x22, 0xc3, 0x22]],
    [[0xff], 'b'],
  ])
  failsWith(t, await cli(['dump', db]), /the value of the key "a" is not valid utf8: use the encoding hex or base64/)
  failsWith(t, await cli(['query', db, 'a', '--encoding', 'json']), /not valid json/)
  failsWith(t, await cli(['dump', db, '--gte', 'b']), /the key 0xff is not valid utf8/)
  t.is(await outputOf(['dump', db, '--encoding', 'hex']), '{"key":"61","value":"22c322"}\n{"key":"ff","value":"62"}\n')
  t.is(await outputOf(['query', db, 'FF', '--key-encoding', 'hex']), '{"key":"ff","value":"b"}\n')

  failsWith(t, await cli(['query', db, '61z', '--encoding', 'hex']), /"61z" is not valid hex/)
  failsWith(t, await cli(['dump', db, '--gte', 'Y!Q', '--encoding', 'base64']), /not valid base64/)
  failsWith(t, await cli(['query', db, '-'], Buffer.of(0xff, 10)), /stdin has a key that is not valid utf8/)
  failsWith(t, await cli(['query', db, '\ufffd']), /not valid utf8/)
})

test('each kind of store refuses the options of the other', async (t) => {
  const kmers = new KmerLevel(scratchPath(), { k: 3 })
  await kmers.put('ACG', [1])
  await t.throwsAsync(buffer(kmers.dumpEntries()), { code: 'LEVEL_NOT_SUPPORTED' })
  await kmers.close()
  failsWith(t, await cli(['dump', kmers.location, '--limit', 1]), /--limit needs a store of plain keys/)
  failsWith(t, await cli(['query', letters, 'a', '--positions']), /--positions needs a store of k-mers/)
})

test('a closed pipe ends dump quietly', async (t) => {
  const db = await storeOf(Array.from({ length: 5000 }, (_, i) => [`${i}`, 'v'.repeat(1000)]))
  const child = spawn(process.execPath, [MAIN, 'dump', db])
  child.stdout.once('data', () => child.stdout.destroy())
  const [stderr, [status]] = await Promise.all([buffer(child.stderr), once(child, 'close')])
  t.deepEqual([status, String(stderr)], [0, ''])
})
