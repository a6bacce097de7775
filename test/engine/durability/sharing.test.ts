// Several writers and readers, in several processes and threads, at one store.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import test from 'ava'
import { LearnedLevel } from '../../../src/index.js'
import { outputOf, run } from '../../support/cli.js'
import { scratchPath } from '../../support/scratch.js'
import { scriptArguments } from './scripts.js'
import { allOf, copyOf, crashedStore, entriesOf, fingerprint, puts, using } from './stores.js'
import { contentsOf, contentsOnce } from './workload.js'

test('a reader, and the backup command, see what a crash left in the journal, and change nothing', async (t) => {
  const deleted = [{ type: 'del', key: 'key-000000' }]
  const appended = [{ type: 'put', key: 'key-000001', value: '+', append: true, class: 'late' }]
  const folder = await crashedStore(puts(10, 'flushed'), puts(30_000, 'journalled', 10), deleted, appended)
  const expected = await contentsOnce(new LearnedLevel(copyOf(folder)))
  const before = fingerprint(folder)
  const copies = [scratchPath(), scratchPath(), scratchPath()]
  await Promise.all(copies.map((copy) => outputOf(['backup', folder, copy])))
  await using(folder, { readOnly: true }, async (db) => {
    t.deepEqual(await db.getMany(['key-000000', 'key-000001']), [undefined, 'flushed key-000001+'])
    t.true((await contentsOf(db)) === expected)
    t.deepEqual((await db.stats()).classes, [{ name: 'late', rows: 1 }])
    t.true((await contentsOf(db)) === expected)
  })
  t.deepEqual(fingerprint(folder), before)
  for (const copy of copies) {
    t.deepEqual((await LearnedLevel.verify(copy)).damage, [])
    t.true((await contentsOnce(new LearnedLevel(copy))) === expected)
  }
})

test('a writer waits for a reader that is recovering', async (t) => {
  const folder = await crashedStore(puts(10, 'flushed'), puts(5000, 'journalled', 10))
  const [, entries] = await Promise.all([LearnedLevel.recover(folder), allOf(folder), LearnedLevel.recover(folder)])
  t.is(entries.length, 5010)
})

test('the backup command, beside an idle writer, copies every write that had resolved', async (t) => {
  await using(scratchPath(), {}, async (db) => {
    for (const { key, value } of puts(1000, 'journalled')) await db.put(key, value)
    const copy = scratchPath()
    await outputOf(['backup', db.location, copy])
    t.deepEqual(await allOf(copy), entriesOf(puts(1000, 'journalled')))
  })
})

test('readers see every write that had resolved, beside a process that never stops writing and flushing', async (t) => {
  const [folder, notes] = [scratchPath(), scratchPath('notes')]
  const code = `const { openSync, writeSync } = await import('node:fs')
    const [db, notes] = [new lib.LearnedLevel(input.folder, { threads: 0, writeBufferSize: 3000 }), openSync(input.notes, 'w')]
    for (let count = 1; ; count++) {
      await db.batch([{ type: 'put', key: 'count', value: String(count) }, { type: 'put', key: 'marks', value: '.', append: true }])
      writeSync(notes, String(count).padStart(9), 0)
      if (count === 1) console.log('ready')
    }`
  const writer = spawn(process.execPath, scriptArguments(code, { folder, notes }), {
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  t.teardown(() => writer.kill('SIGKILL'))
  await once(writer.stdout, 'data')
  // A read that meets the write of a note may be torn, and then the next differs.
  const noted = () => Math.min(Number(readFileSync(notes, 'utf8')), Number(readFileSync(notes, 'utf8')))
  for (let resolved = 0; resolved < 3000 && writer.exitCode === null; await new Promise(setImmediate)) {
    resolved = noted()
    const [count, marks] = await using(folder, { readOnly: true }, (db) => db.getMany(['count', 'marks']))
    t.true(Number(count) >= resolved, `${count} of ${resolved}`)
    t.is(marks.length, Number(count))
  }
  t.is(writer.exitCode, null)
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

test('a key or value that is handed out has its memory to itself', async (t) => {
  for (const encoding of ['buffer', 'view']) {
    await using(scratchPath(), { keyEncoding: encoding, valueEncoding: encoding }, async (db) => {
      for (const length of [1, 3, 16, 17, 500]) {
        const floats = Float32Array.from({ length }, (_, i) => i + 0.5)
        const key = new Uint8Array(floats.buffer)
        await db.put(key, key)
        const [entry] = await db.iterator({ gte: key, limit: 1 }).all()
        for (const { buffer } of [...entry, db.getSync(key), await db.get(key), ...(await db.getMany([key]))])
          t.deepEqual(new Float32Array(buffer), floats)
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

test('200 stores take writes, all at once and in turn, under a limit of 1,024 open files', async (t) => {
  const code = `const stores = Array.from({ length: 200 }, (_, i) => new lib.LearnedLevel(input + '/' + i))
    await Promise.all(stores.map((db) => db.put('a', '0').then(() => db.put('a', '1')).then(() => db.put('b', '2'))))
    for (const db of stores) console.assert(String(await db.values().all()) === '1,2')
    await Promise.all(stores.map((db) => db.close()))
    for (const db of stores) await db.open().then(() => db.get('a'))
    for (const db of stores.slice(0, 60)) await db.append('a', '+')
    await Promise.all(stores.map((db) => db.close()))`
  const folder = scratchPath()
  const limited = ['-c', 'ulimit -n 1024 && exec "$@"', 'sh', process.execPath, ...scriptArguments(code, folder)]
  t.deepEqual(await run('sh', limited), { status: 0, stdout: '', stderr: '' })
  t.deepEqual(await using(`${folder}/0`, {}, (db) => db.values().all()), ['1+', '2'])
})
