// Several writers and readers, in several processes and threads, at one store.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import test from 'ava'
import { LearnedLevel } from '../../../src/index.js'
import { run } from '../../support/cli.js'
import { scratchPath } from '../../support/scratch.js'
import { runScript, scriptArguments } from './scripts.js'
import { allOf, crashedStore, entriesOf, fingerprint, puts, using } from './stores.js'
import { contentsOnce } from './workload.js'

const OPEN = new URL('../../../tools/cli/open.js', import.meta.url).href

const COUNT_AS_A_COMMAND = `const { withStore } = await import('${OPEN}')
  const construct = (options) => new lib.LearnedLevel(input, options)
  console.log(await withStore(input, 'read', construct, async (db) => (await db.keys().all()).length))`

test('commands that start together after a crash all give the recovered answer', async (t) => {
  const folder = await crashedStore(puts(10, 'flushed'), puts(30_000, 'journalled', 10))
  t.is((await allOf(folder, { readOnly: true })).length, 10)
  const outcomes = await Promise.all(Array.from({ length: 4 }, () => runScript(COUNT_AS_A_COMMAND, folder)))
  for (const outcome of outcomes) t.deepEqual(outcome, { status: 0, stdout: '30010\n', stderr: '' })
})

test('a writer waits for a reader that is recovering', async (t) => {
  const folder = await crashedStore(puts(10, 'flushed'), puts(5000, 'journalled', 10))
  const [, entries] = await Promise.all([LearnedLevel.recover(folder), allOf(folder), LearnedLevel.recover(folder)])
  t.is(entries.length, 5010)
})

test("a command beside a live writer sees the writer's last flush", async (t) => {
  await using(scratchPath(), {}, async (db) => {
    await db.batch(puts(10, 'flushed'))
    await db.flush()
    await db.batch(puts(10, 'journalled', 10))
    t.deepEqual(await runScript(COUNT_AS_A_COMMAND, db.location), { status: 0, stdout: '10\n', stderr: '' })
  })
})

test('a read-only open writes nothing, and refuses every change', async (t) => {
  const folder = await crashedStore(puts(10, 'flushed'), puts(1, 'journalled'))
  const before = fingerprint(folder)
  await using(folder, { readOnly: true }, async (db) => {
    const changes = [db.put('a', 'b'), db.clear(), db.compact(), db.removeClass('a'), db.import(scratchPath())]
    for (const { reason } of await Promise.allSettled(changes)) t.is(reason.code, 'LEVEL_READONLY')
    t.like(await db.verify(), { rows: 10, journalRecords: 1, damage: [] })
  })
  t.deepEqual(fingerprint(folder), before)
})

test('readers, verify and backup are consistent beside a process that flushes and compacts', async (t) => {
  const folder = scratchPath()
  const code = `const db = new lib.LearnedLevel(input, { threads: 0 })
    for (let round = 0; ; round++) {
      await db.batch(Array.from({ length: 300 }, (_, i) => ({ type: 'put', key: 'key-' + i, value: String(round) })))
      await (round % 2 === 0 ? db.flush() : db.compact())
      if (round === 0) console.log('ready')
    }`
  const writer = spawn(process.execPath, scriptArguments(code, folder), { stdio: ['ignore', 'pipe', 'inherit'] })
  t.teardown(() => writer.kill('SIGKILL'))
  await once(writer.stdout, 'data')
  const early = new LearnedLevel(folder, { readOnly: true, threads: 0 })
  await early.open()
  const rounds = new Set()
  while (rounds.size < 40 && writer.exitCode === null) {
    const values = await using(folder, { readOnly: true }, (db) => db.values().all())
    t.is(String(values), String(Array(300).fill(values[0])))
    rounds.add(values[0])
    t.deepEqual((await LearnedLevel.verify(folder, { threads: 0 })).damage, [])
    await new Promise(setImmediate)
  }
  t.is(rounds.size, 40)
  const copy = scratchPath()
  await early.backup(copy)
  await LearnedLevel.verify(copy)
  t.is(await contentsOnce(new LearnedLevel(copy)), await contentsOnce(early))
})

test('iterators and snapshots keep their view across flushes and compactions', async (t) => {
  await using(scratchPath(), { writeBufferSize: 30_000, threads: 1 }, async (db) => {
    const [flushed, inMemory] = [puts(500, 'flushed'), puts(500, 'in memory', 500)]
    await db.batch(flushed).then(() => db.flush())
    await db.batch(inMemory)
    const [snapshot, iterator] = [db.snapshot(), db.iterator()]
    const head = await iterator.nextv(3)
    for (let round = 0; round < 8; round++) await db.batch(puts(500, `round ${round}`, 250))
    await db.clear({ lt: 'key-000100' })
    await db.compact()
    const expected = entriesOf([...flushed, ...inMemory])
    t.deepEqual([...head, ...(await iterator.all())], expected)
    t.deepEqual(
      await db.getMany(
        expected.map(([key]) => key),
        { snapshot },
      ),
      expected.map(([, value]) => value),
    )
  })
})

test('buffers handed in or out are never shared with the store', async (t) => {
  for (const encoding of ['buffer', 'view']) {
    await using(scratchPath(), { keyEncoding: encoding, valueEncoding: encoding }, async (db) => {
      const key = () => Buffer.from('key')
      const handedIn = [key(), Buffer.alloc(500, 1), key(), Buffer.alloc(500, 2)]
      const written = [
        db.put(handedIn[0], handedIn[1]),
        db.batch().put(handedIn[2], handedIn[3], { append: true }).write(),
      ]
      for (const buffer of handedIn) buffer.fill(9)
      await Promise.all(written)
      const expected = Buffer.concat([Buffer.alloc(500, 1), Buffer.alloc(500, 2)])
      for (let round = 0; round < 4; round++) {
        const [[foundKey, value]] = await db.iterator().all()
        const handedOut = [value, db.getSync(key()), await db.get(key()), ...(await db.getMany([key()]))]
        t.true(key().equals(foundKey))
        for (const buffer of handedOut) t.true(expected.equals(buffer.slice()) && Boolean(buffer.fill(9)))
        foundKey.fill(9)
        if (round === 1) await db.flush()
      }
    })
  }
})

test('300 flushes on two threads need fewer than 128 open files', async (t) => {
  const code = `const db = new lib.LearnedLevel(input, { threads: 2, writeBufferSize: 300_000 })
    const value = 'x'.repeat(27_000)
    for (let i = 0; i < 300; i++) {
      await db.batch(Array.from({ length: 10 }, (_, j) => ({ type: 'put', key: j + '-' + (i % 40), value })))
    }
    await db.close()`
  const folder = scratchPath()
  const limited = ['-c', 'ulimit -n 128 && exec "$@"', 'sh', process.execPath, ...scriptArguments(code, folder)]
  t.deepEqual(await run('sh', limited), { status: 0, stdout: '', stderr: '' })
  t.is((await using(folder, {}, (db) => db.keys().all())).length, 400)
})
