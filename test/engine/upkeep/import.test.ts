import { existsSync, mkdirSync, readdirSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { Level } from 'level'
import { cli, MAIN, run } from '../../support/cli.js'
import { failingLocks, testWithStrace } from '../../support/platform.js'
import { scratchPath } from '../../support/scratch.js'
import { copyOf, filesOf, fingerprint, flipByte, pathEnding, puts, using } from '../durability/stores.js'
import { contentsOf } from '../durability/workload.js'
import { failsWith, levelWith, topicStore } from './fixtures.js'

const BINARY = { keyEncoding: 'buffer', valueEncoding: 'buffer' }

test('import copies every byte, over what was there, from a folder or an open database', async (t) => {
  const odd = [Buffer.alloc(0), Buffer.from([0]), Buffer.from([255, 254])].map((key) => ({
    type: 'put',
    key,
    value: key,
  }))
  const source = await levelWith([...puts(9000, 'x'.repeat(1000)), ...odd.map((put) => ({ ...put, ...BINARY }))])
  await using(scratchPath(), { memory: 1 << 20, threads: 1, ...BINARY }, async (db) => {
    await db.append(Buffer.from('key-000001'), Buffer.from('replaced'), { class: 'a' })
    t.is(await db.import(source), 9003)
    t.true((await db.stats()).tables.length > 2)
    const level = new Level(source, BINARY)
    const expected = Buffer.concat((await level.iterator().all()).flat())
    t.true(Buffer.concat((await db.iterator().all()).flat()).equals(expected))
    t.is(await using(scratchPath(), {}, (other) => other.import(level)), 9003)
    await level.close()
  })
})

test('an import that fails or is aborted leaves its target as it was', async (t) => {
  const tooLong = { type: 'put', key: 'z'.repeat(2 << 20), value: '' }
  const source = await levelWith([...puts(5000, 'x'.repeat(1000)), tooLong])
  await using(scratchPath(), { memory: 1 << 20 }, async (db) => {
    await db.put('key-000001', 'kept').then(() => db.flush())
    const before = [await contentsOf(db), readdirSync(db.location)]
    await t.throwsAsync(db.import(source), { code: 'LEVEL_INVALID_KEY' })
    await t.throwsAsync(db.import(source, { signal: AbortSignal.abort() }), { code: 'LEVEL_ABORTED' })
    t.deepEqual([await contentsOf(db), readdirSync(db.location)], before)
  })
  const [fresh, empty] = [scratchPath(), scratchPath()]
  mkdirSync(empty)
  failsWith(t, await cli(['import', fresh, source]), /1 MiB/)
  failsWith(t, await cli(['import', empty, fresh]), /not a LevelDB database/)
  t.deepEqual([existsSync(fresh), readdirSync(empty)], [false, []])
})

test('import refuses a source that is open or damaged, and a target of another kind', async (t) => {
  const [source, damaged] = [await levelWith(puts(100, 'value')), await levelWith(puts(100, 'value'))]
  flipByte(pathEnding(damaged, '.log'), 100)
  failsWith(t, await cli(['import', scratchPath(), damaged]), /\.log is damaged/)
  failsWith(t, await cli(['import', await topicStore(), source]), /holds topics/)
  const level = new Level(source)
  await level.open()
  failsWith(t, await cli(['import', scratchPath(), source]), /locked/)
  await level.close()
})

/** A closed database with two compressed tables, a log of several blocks, and the entries that they hold. */
async function layeredSource() {
  const level = new Level(scratchPath('level'), { blockSize: 1024 })
  for (const batch of [puts(2000, 'oldest'), puts(500, 'newer', 0, 3)]) {
    await level.batch(batch)
    await level.close()
    await level.open()
  }
  await level.batch(puts(1500, 'logged', 1000))
  for (const { key } of puts(5, '', 0, 7)) await level.del(key)
  const entries = await level.iterator().all()
  await level.close()
  return { folder: level.location, entries }
}

/** The entries that importing gives, or the error. */
const imported = (source) =>
  using(scratchPath(), {}, async (db) => {
    const failure = await db.import(source).catch((error) => error)
    return typeof failure === 'number' ? db.iterator().all() : failure
  })

test('after any one flipped bit, import refuses and names the file, or gives the right entries', async (t) => {
  const { folder, entries } = await layeredSource()
  const names = filesOf(folder).filter((name) => statSync(join(folder, name)).size > 0)
  t.is(names.filter((name) => /\.(ldb|log)$|^MANIFEST|^CURRENT/.test(name)).length, 5)
  for (const name of names) {
    const { size } = statSync(join(folder, name))
    // Headers, indexes and footers are at the ends, where every byte is tried.
    const spread = Array.from({ length: 60 }, (_, i) => Math.floor((size * i) / 60))
    const ends = Array.from({ length: 170 }, (_, i) => (i < 10 ? i : size + 9 - i))
    const isDiary = name.startsWith('LOG')
    const offsets = new Set(isDiary ? [0] : [...spread, ...ends].filter((offset) => offset >= 0))
    let refusals = 0
    for (const offset of offsets) {
      const copy = copyOf(folder)
      flipByte(join(copy, name), offset, 1 << (offset % 8))
      const before = fingerprint(copy)
      const outcome = await imported(copy)
      const where = `${name} at ${offset}`
      if (Array.isArray(outcome)) t.true(String(outcome) === String(entries), where)
      else {
        refusals++
        t.is(outcome.code, 'LEVEL_CORRUPTION', where)
        t.true(outcome.message.startsWith(join(copy, name)), `${where}: ${outcome.message}`)
        t.deepEqual(fingerprint(copy), before, where)
      }
      rmSync(copy, { recursive: true })
    }
    t.true(isDiary ? refusals === 0 : refusals > 0.75 * offsets.size, name)
  }
})

test('a record that seems cut short because of its length is damage, and one that a crash cut short is not', async (t) => {
  const level = new Level(scratchPath('level'))
  for (const key of ['a', 'b']) await level.put(key, key)
  await level.close()
  const [longer, cut, padded] = [1, 2, 3].map(() => copyOf(level.location))
  const { size } = statSync(pathEnding(cut, '.log'))
  flipByte(pathEnding(longer, '.log'), size / 2 + 5, 1)
  truncateSync(pathEnding(cut, '.log'), size - 2)
  truncateSync(pathEnding(padded, '.log'), size + 100)
  t.like(await imported(longer), { code: 'LEVEL_CORRUPTION' })
  t.is(String(await imported(cut)), 'a,a')
  t.is(String(await imported(padded)), 'a,a,b,b')
})

test('files that the source does not use are not damage, and a table that it lacks is', async (t) => {
  const { folder, entries } = await layeredSource()
  const [lacking, shortened] = [copyOf(folder), copyOf(folder)]
  for (const name of ['000099.ldb', '000001.log', 'MANIFEST-000098']) writeFileSync(join(folder, name), 'half written')
  t.deepEqual(await imported(folder), entries)
  rmSync(pathEnding(lacking, '.ldb'))
  truncateSync(pathEnding(shortened, '.ldb'), 20)
  for (const source of [lacking, shortened]) {
    const { code, message } = await imported(source)
    t.is(code, 'LEVEL_CORRUPTION')
    t.regex(message, /\d\.ldb/)
  }
})

test('a source that has been compacted through several levels is checked, with large blocks too', async (t) => {
  const level = new Level(scratchPath('level'), { writeBufferSize: 1 << 16, compression: false })
  for (let round = 0; round < 40; round++) await level.batch(puts(200, 'x'.repeat(400), round, 37))
  await level.put('large', 'x'.repeat(3 << 20))
  await level.compactRange('a', 'z')
  const entries = await level.iterator().all()
  await level.close()
  for (const name of filesOf(level.location).filter((name) => name.endsWith('.ldb'))) {
    const copy = copyOf(level.location)
    flipByte(join(copy, name), statSync(join(copy, name)).size >> 1, 1)
    t.like(await imported(copy), { code: 'LEVEL_CORRUPTION' })
  }
  t.true(String(await imported(level.location)) === String(entries))
})

test('the tables of an open source are checked too, and it stays open and locked', async (t) => {
  const { folder, entries } = await layeredSource()
  const level = new Level(folder)
  t.deepEqual(await imported(level), entries)
  flipByte(pathEnding(folder, '.ldb'), 300, 1)
  for (const source of [level, level.sublevel('part')])
    t.regex((await imported(source)).message, /\.ldb is damaged: .* fails its checksum/)
  flipByte(pathEnding(folder, '.ldb'), 300, 1)
  failsWith(t, await cli(['import', scratchPath(), folder]), /locked/)
  await level.close()
})

test('the check can be aborted, before the source is opened', async (t) => {
  const { folder } = await layeredSource()
  const [before, stop] = [fingerprint(folder), new AbortController()]
  const options = { signal: stop.signal, onProgress: () => stop.abort() }
  await using(scratchPath(), {}, (db) => t.throwsAsync(db.import(folder, options), { code: 'LEVEL_ABORTED' }))
  t.deepEqual(fingerprint(folder), before)
})

testWithStrace('a source on a file system with no locks is not said to be in use', async (t) => {
  const source = await levelWith(puts(1, 'value'))
  const command = [process.execPath, MAIN, 'import', scratchPath(), source]
  failsWith(
    t,
    await run('strace', [...failingLocks('ENOLCK', [join(source, 'LOCK')]), ...command]),
    /may have no locks/,
  )
})
