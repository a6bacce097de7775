import { lstatSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import test from 'ava'
import { Level } from 'level'
import { KmerLevel, LearnedLevel } from '../../../src/index.js'
import { cli, outputOf } from '../../support/cli.js'
import { scratchPath } from '../../support/scratch.js'
import { failsWith, topicStore } from './fixtures.js'

const HEX = { keyEncoding: 'hex', valueEncoding: 'hex' }
const MANY = Array.from({ length: 10_000 }, (_, i) => ({ type: 'put', key: `key-${i}`, value: `value-${i}` }))

async function filled(t) {
  const db = new LearnedLevel(scratchPath())
  t.teardown(() => db.close())
  await db.batch(MANY)
  return db
}

/** A path whose parent is its own, so that anything left beside it shows. */
function newTarget() {
  const parent = scratchPath('parent')
  mkdirSync(parent)
  return join(parent, 'level')
}

async function entriesIn(folder) {
  const level = new Level(folder, { createIfMissing: false })
  return level
    .iterator(HEX)
    .all()
    .finally(() => level.close())
}

test('level opens what was in the store at the call, whatever is written meanwhile', async (t) => {
  const db = await filled(t)
  await db.flush()
  await db.put('', '')
  await db.put('ff00', '80'.repeat(3 << 20), HEX)
  await db.del('key-7')
  await db.append('key-8', '+', { class: 'kept' })
  await db.append('key-9', '+', { class: 'removed' })
  await db.removeClass('removed')
  await db.sublevel('users').put('ada', 'Ada')
  const expected = await db.iterator(HEX).all()

  const target = newTarget()
  const progress = []
  const exporting = db.export(target, { onProgress: (step) => progress.push(step) })
  await db.put('key-9999', 'later')
  await db.clear()
  await db.compact()
  t.is(await exporting, 10_002)
  t.deepEqual(progress.at(-1), { stage: 'exporting', done: 10_002 })
  t.deepEqual(await entriesIn(target), expected)
  t.deepEqual(readdirSync(dirname(target)), ['level'])
})

test('the command exports beside a writer, and import brings it back', async (t) => {
  const db = await filled(t)
  const [target, back] = [join(newTarget(), 'deeper'), scratchPath()]
  await outputOf(['export', db.location, target])
  await outputOf(['import', back, target])
  t.is(await outputOf(['dump', back]), await outputOf(['dump', db.location]))
  t.is((await entriesIn(target)).length, MANY.length)
})

test('an empty store makes an empty database, and an empty folder keeps its mode and its links', async (t) => {
  const db = new LearnedLevel(scratchPath())
  const [target, link] = [newTarget(), scratchPath('link')]
  mkdirSync(target, { mode: 0o700 })
  symlinkSync(target, link)
  t.is(await db.export(link), 0)
  await db.close()
  t.deepEqual(await entriesIn(target), [])
  t.is(statSync(target).mode & 0o777, 0o700)
  t.true(lstatSync(link).isSymbolicLink())
})

test('a signal, closing or damage leaves nothing', async (t) => {
  const db = await filled(t)
  const target = newTarget()
  const stop = new AbortController()
  const aborted = { code: 'LEVEL_ABORTED' }
  await t.throwsAsync(db.export(target, { signal: stop.signal, onProgress: () => stop.abort() }), aborted)
  await t.throwsAsync(db.export(target, { onProgress: () => void db.close() }), aborted)
  await db.close()
  const table = join(
    db.location,
    readdirSync(db.location).find((name) => name.endsWith('.table')),
  )
  const bytes = readFileSync(table)
  bytes[bytes.length >> 1] ^= 1
  writeFileSync(table, bytes)
  failsWith(t, await cli(['export', db.location, target]), /is damaged/)
  t.deepEqual(readdirSync(dirname(target)), [])
})

test('it never writes over anything, even what appears meanwhile', async (t) => {
  const db = await filled(t)
  const target = newTarget()
  const occupy = () => {
    mkdirSync(target, { recursive: true })
    writeFileSync(join(target, '.notes'), 'mine')
  }
  await t.throwsAsync(db.export(target, { onProgress: occupy }), { code: 'LEARNED_STORE_EXISTS' })
  failsWith(t, await cli(['export', db.location, target]), /already holds \.notes/)
  failsWith(t, await cli(['export', db.location, join(target, '.notes')]), /not a directory/)
  failsWith(t, await cli(['export', db.location, join(db.location, 'out')]), /is inside the store/)
  t.deepEqual(readdirSync(dirname(target), { recursive: true }), ['level', join('level', '.notes')])
  t.is(readFileSync(join(target, '.notes'), 'utf8'), 'mine')
})

test('stores of k-mers and topics are refused', async (t) => {
  const kmers = new KmerLevel(scratchPath(), { k: 3 })
  await kmers.put('ACG', [1])
  await kmers.close()
  const target = newTarget()
  failsWith(t, await cli(['export', kmers.location, target]), /holds kmers, and export needs a store of plain keys/)
  failsWith(t, await cli(['export', await topicStore(), target]), /holds topics, and export needs/)
  t.deepEqual(readdirSync(dirname(target)), [])
})
