import { existsSync, mkdirSync, readdirSync } from 'node:fs'
import test from 'ava'
import { Level } from 'level'
import { cli } from '../../support/cli.js'
import { scratchPath } from '../../support/scratch.js'
import { flipByte, pathEnding, puts, using } from '../durability/stores.js'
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
  failsWith(t, await cli(['import', scratchPath(), damaged]), /dropped part of its log/)
  failsWith(t, await cli(['import', await topicStore(), source]), /holds topics/)
  const level = new Level(source)
  await level.open()
  failsWith(t, await cli(['import', scratchPath(), source]), /locked/)
  await level.close()
})
