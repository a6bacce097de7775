import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout } from 'node:timers/promises'
import test from 'ava'
import { KmerLevel, LearnedLevel, Topics } from '../../../src/index.js'
import { cli, MAIN } from '../../support/cli.js'
import { scratchPath } from '../../support/scratch.js'
import { allOf, crashedStore, entriesOf, flipByte, pathEnding, puts, using } from '../durability/stores.js'
import { contentsOnce, Model, perform, stepOf } from '../durability/workload.js'
import { failsWith, levelWith, topicStore } from './fixtures.js'

const QUIET = { status: 0, stdout: '', stderr: '' }

async function topicOf(folder, document) {
  const topics = new Topics(folder, { readOnly: true })
  await topics.open()
  const { topic } = topics.classify(document)
  await topics.close()
  return topic
}

test('a backup has all earlier writes and is consistent, while writes go on', async (t) => {
  const workload = { seed: 5, rareShare: 0.05 }
  await using(scratchPath(), { writeBufferSize: 3000, threads: 1 }, async (db) => {
    const backups = []
    for (let steps = 0; steps < 150; steps++) {
      const to = scratchPath()
      if (steps % 30 === 29) backups.push({ steps, to, done: db.backup(to) })
      await perform(db, stepOf(workload, steps))
    }
    for (const { steps, to, done } of backups) {
      await done
      t.deepEqual((await LearnedLevel.verify(to)).damage, [])
      t.is(new Model(workload).explain(await contentsOnce(new LearnedLevel(to)), steps, steps + 1), steps)
    }
  })
})

test('a class removed before a backup stays removed in it', async (t) => {
  const to = scratchPath()
  await using(scratchPath(), {}, async (db) => {
    await db.append('key', 'secret', { class: 'gone' })
    await db.removeClass('gone')
    await db.backup(to)
  })
  await using(to, {}, async (db) => {
    await db.append('key', 'fresh', { class: 'new' })
    t.is(await db.get('key'), 'fresh')
  })
})

test('backup refuses a folder that is in use, and an aborted one leaves nothing', async (t) => {
  await using(scratchPath(), {}, async (db) => {
    await db.batch(puts(10, 'value'))
    const [taken, fresh] = [scratchPath(), scratchPath()]
    mkdirSync(taken)
    writeFileSync(join(taken, 'notes.txt'), '')
    for (const to of [taken, db.location]) await t.throwsAsync(db.backup(to), { code: 'LEARNED_STORE_EXISTS' })
    t.deepEqual(readdirSync(taken), ['notes.txt'])
    const stop = new AbortController()
    const options = { signal: stop.signal, onProgress: () => stop.abort() }
    await t.throwsAsync(db.backup(fresh, options), { code: 'LEVEL_ABORTED' })
    t.false(existsSync(fresh))
  })
})

test('the commands import, remove, compact, backup and verify', async (t) => {
  const [folder, copy] = [scratchPath(), scratchPath()]
  t.deepEqual(await cli(['import', folder, await levelWith(puts(2000, 'imported'))]), QUIET)
  await using(folder, {}, async (db) => {
    await db.batch(puts(2000, 'x'.repeat(100)), { append: true, class: 'bulky' })
    await db.batch(puts(1000, 'newer'))
    await db.clear({ gte: 'key-001000' })
  })
  failsWith(t, await cli(['remove', folder, 'bulkier']), /no class named "bulkier"/)
  t.deepEqual(await cli(['remove', folder, 'bulky']), QUIET)
  t.deepEqual(await cli(['compact', folder]), QUIET)
  t.deepEqual(await cli(['backup', folder, copy]), QUIET)
  t.deepEqual(await allOf(copy), entriesOf(puts(1000, 'newer')))
  t.is((await cli(['verify', copy])).stdout, 'sound: 1 table, 1000 rows\n')

  const fresh = scratchPath()
  await using(fresh, {}, (db) => db.batch(puts(1000, 'newer')))
  t.true(statSync(pathEnding(folder, '.table')).size < 1.05 * statSync(pathEnding(fresh, '.table')).size)
})

test('verify names the damage and fails, and with --repair says what was lost', async (t) => {
  const folder = await crashedStore(puts(1000, 'old'), puts(1000, 'new'))
  await allOf(folder)
  flipByte(pathEnding(folder, '.table', 1), 100)
  failsWith(t, await cli(['verify', folder]), /000002\.table is damaged/)
  t.regex(JSON.parse((await cli(['verify', folder, '--json'])).stdout).damage[0].file, /000002\.table$/)
  const { status, stdout } = await cli(['verify', folder, '--repair'])
  t.is(status, 0)
  t.regex(stdout, /LOST: \d+ of its 1000 rows .* older values .*\n {2}affected keys: "key-000000" to "key-000\d+"\n$/)
  t.is((await cli(['verify', folder])).status, 0)
})

test('no upkeep command but import makes a missing store', async (t) => {
  const folder = scratchPath()
  for (const [command, ...rest] of [
    ['compact'],
    ['verify'],
    ['verify', '--repair'],
    ['remove', 'a'],
    ['backup', folder],
  ]) {
    failsWith(t, await cli([command, folder, ...rest]), /does not exist/)
  }
  t.false(existsSync(folder))
})

test('a topic store is backed up and repaired, and remove forgets a topic', async (t) => {
  const [folder, copy] = [await topicStore(), scratchPath()]
  t.deepEqual(await cli(['backup', folder, copy]), QUIET)
  t.deepEqual(await cli(['remove', folder, 'sport']), QUIET)
  t.is(await topicOf(folder, 'goal'), undefined)
  flipByte(pathEnding(copy, '.pages'), 10)
  t.like((await LearnedLevel.verify(copy, { repair: true })).damage, [{ lost: false }])
  t.is(await topicOf(copy, 'goal'), 'sport')
})

test('a k-mer store that loses its sequence names keeps its counts, and gives no wrong place', async (t) => {
  const db = new KmerLevel(scratchPath(), { k: 5 })
  const lost = [{ name: 'lost', sequence: 'TTTTTG' }]
  await db.index([{ name: 'kept', sequence: 'AAAAAC' }], { class: 'a' })
  await db.index(lost, { class: 'b' })
  await t.throwsAsync(db.import(scratchPath()), { message: /holds kmers/ })
  flipByte(pathEnding(db.location, '.pages', 1), 3)
  t.regex((await db.verify({ repair: true })).damage[0].outcome, /sequences of b are lost/)
  t.is(db.count('TTTTG'), 1)
  t.like(db.locate('AAAAC'), [{ sequence: 'kept', offset: 1 }])
  t.throws(() => db.locate('TTTTG'), { code: 'LEVEL_CORRUPTION', message: /--replace/ })
  failsWith(t, await cli(['query', db.location, '--positions', 'TTTTG']), /--replace/)
  await db.index(lost, { class: 'b', replace: true })
  t.like(db.locate('TTTTG'), [{ sequence: 'lost', offset: 1 }])
  await db.close()
})

test.serial('Ctrl-C stops a compaction, and leaves the store sound and as it was', async (t) => {
  const folder = scratchPath()
  await using(folder, {}, async (db) => {
    for (let run = 0; run < 3; run++) await db.batch(puts(60_000, 'value', run, 3)).then(() => db.flush())
  })
  const before = readdirSync(folder)
  const child = spawn(process.execPath, [MAIN, 'compact', folder])
  while (readdirSync(folder).length === before.length && child.exitCode === null) await setTimeout(1)
  child.kill('SIGINT')
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'close')])
  t.deepEqual({ status, stderr }, { status: 130, stderr: 'learned-level: interrupted\n' })
  t.deepEqual(readdirSync(folder), before)
  t.like(await LearnedLevel.verify(folder), { rows: 180_000 })
})
