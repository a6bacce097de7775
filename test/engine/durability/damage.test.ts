import './in-memory.js'
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { Manifest } from '#proto/manifest'
import test from 'ava'
import { Level } from 'level'
import { seal } from '../../../src/codec/sealed.js'
import { LearnedLevel } from '../../../src/index.js'
import { scratchPath } from '../../support/scratch.js'
import { allOf, copyOf, entriesOf, filesOf, fingerprint, flipByte, pathEnding, puts, using } from './stores.js'

const OLD = puts(400, 'old')
const NEW = puts(200, 'new', 0, 2)
const JOURNALLED = [puts(3, 'first', 1000), puts(3, 'second', 2000), puts(3, 'third', 3000)]
const FLUSHED = new Map(entriesOf([...OLD, ...NEW]))
const SAMPLES = Number(process.env.DAMAGE_SAMPLES ?? 6)
const THREADS = { threads: 0 }
/** Tables this small would be one pack each. compression.test.ts damages those. */
const LEAVES_ALONE = { compression: false }

/** Two runs, of which the newer hides part of the older, and a journal. */
const original = await using(scratchPath(), LEAVES_ALONE, async (db) => {
  for (const batch of [OLD, NEW]) await db.batch(batch).then(() => db.flush())
  for (const batch of JOURNALLED) await db.batch(batch, { sync: true })
  return copyOf(db.location)
})

function* harms(size) {
  const offsets = Array.from({ length: SAMPLES }, (_, i) => Math.floor((size * i) / SAMPLES))
  for (const offset of size === 0 ? [] : new Set([...offsets, Math.max(0, size - 50), size - 1])) {
    yield { harm: `flipped at ${offset}`, inflict: (path) => flipByte(path, offset) }
    yield { harm: `cut to ${offset}`, inflict: (path) => truncateSync(path, offset) }
  }
  yield { harm: 'removed', inflict: rmSync }
}

/** Whether any read failed. One that does must name the damaged file, and one that does not must be right. */
async function readsFail(t, folder, name, mayLoseTail) {
  let failed = false
  const unlessDamaged = async (read) => {
    try {
      await read()
    } catch (error) {
      const cause = error.code === 'LEVEL_DATABASE_NOT_OPEN' ? error.cause : error
      if (cause.code !== 'LEVEL_CORRUPTION' || !cause.message.includes(name.split('/')[0])) throw error
      failed = true
    }
  }
  await unlessDamaged(() =>
    using(copyOf(folder), {}, async (db) => {
      const tail = await db.getMany(JOURNALLED.map(([{ key }]) => key)).catch(() => JOURNALLED)
      const kept = JOURNALLED.slice(0, mayLoseTail ? tail.filter(Boolean).length : undefined)
      const expected = [...FLUSHED, ...entriesOf(kept.flat())]
      const wrong = []
      for (const [key, value] of expected) await unlessDamaged(() => db.getSync(key) === value || wrong.push(key))
      t.deepEqual(wrong, [])
      await unlessDamaged(async () => t.is(String(await db.iterator().all()), String(expected)))
    }),
  )
  return failed
}

for (const name of filesOf(original)) {
  test.serial(`damage to ${name} gives no wrong answer, and repair says what it cost`, async (t) => {
    for (const { harm, inflict } of harms(statSync(join(original, name)).size)) {
      const folder = copyOf(original)
      inflict(join(folder, name))
      const lostTail = name.endsWith('.log') && !harm.startsWith('flipped')
      const failed = await readsFail(t, folder, name, lostTail)
      if (/\.model$|-copy/.test(name)) t.false(failed, harm)

      const found = await LearnedLevel.verify(folder, THREADS).catch((error) => error.report)
      if (failed || !name.includes('.journal')) t.is(basename(found.damage[0].file), name.split('/')[0], harm)
      const { damage } = await LearnedLevel.verify(folder, { ...THREADS, repair: true })
      t.is(damage.length, found.damage.length)
      await LearnedLevel.verify(folder, THREADS)

      const entries = new Map(await allOf(folder))
      const spans = damage.flatMap(({ lostKeys = [] }) => lostKeys)
      const isReported = (key) => spans.some(({ first, last }) => key >= text(first) && key <= text(last))
      const changed = [...FLUSHED].filter(([key, value]) => entries.get(key) !== value).map(([key]) => key)
      t.true(changed.every(isReported), harm)
      if (changed.some((key) => entries.has(key))) t.regex(damage[0].outcome, /older values .* visible again/)
      if (harm.startsWith('flipped')) t.true(changed.length <= 128, `${harm}: no more than one leaf is lost`)
      if (entries.size < FLUSHED.size + JOURNALLED.flat().length && !lostTail) t.true(damage[0].lost, harm)
      rmSync(folder, { recursive: true })
    }
  })
}

const text = (bytes) => Buffer.from(bytes).toString()

/** A store of one table, whose leaves all have one length, and where each begins. */
async function evenTable(letter) {
  const folder = scratchPath()
  const writes = Array.from({ length: 8 }, (_, i) => ({
    type: 'put',
    key: `key-${i}`,
    value: `${letter}${i}`.repeat(700),
  }))
  await using(folder, LEAVES_ALONE, (db) => db.batch(writes))
  const bytes = readFileSync(pathEnding(folder, '.table'))
  return { folder, writes, bytes, leafBytes: bytes.indexOf('key-1') - bytes.indexOf('key-0') }
}

test("sound leaves are damage in each other's places, or in the same place of a like table", async (t) => {
  const [{ folder, writes, bytes, leafBytes }, like] = [await evenTable('a'), await evenTable('b')]
  const leaves = (source, from, to) => source.subarray(from * leafBytes, to * leafBytes)
  const harms = {
    swapped: { pieces: [leaves(bytes, 3, 4), leaves(bytes, 2, 3)], lostRows: 2 },
    moved: { pieces: [leaves(bytes, 4, 7)], lostRows: 3 },
    'one from a like table': { pieces: [leaves(like.bytes, 2, 3)], lostRows: 1 },
    'several from a like table': { pieces: [leaves(like.bytes, 2, 6)], lostRows: 4 },
  }
  for (const [harm, { pieces, lostRows }] of Object.entries(harms)) {
    const copy = copyOf(folder)
    const harmed = Buffer.from(bytes)
    harmed.set(Buffer.concat(pieces), 2 * leafBytes)
    writeFileSync(pathEnding(copy, '.table'), harmed)
    await using(copy, { readOnly: true }, async (db) => {
      t.throws(() => db.getSync('key-2'), { code: 'LEVEL_CORRUPTION' }, harm)
      t.is(db.getSync('key-7'), writes[7].value)
      await t.throwsAsync(db.values().all(), { code: 'LEVEL_CORRUPTION' })
      await t.throwsAsync(db.verify(), { code: 'LEVEL_CORRUPTION' })
    })
    await LearnedLevel.verify(copy, { ...THREADS, repair: true })
    t.deepEqual(await allOf(copy), entriesOf(writes.toSpliced(2, lostRows)), harm)
  }
  writeFileSync(pathEnding(folder, '.table'), like.bytes)
  await t.throwsAsync(allOf(folder), { code: 'LEVEL_CORRUPTION' })
})

test('a table whose footer is damaged loses no row', async (t) => {
  const folder = copyOf(original)
  flipByte(pathEnding(folder, '.table'), -1)
  const [{ lost, outcome }] = (await LearnedLevel.verify(folder, { repair: true })).damage
  t.deepEqual({ lost, outcome }, { lost: false, outcome: 'written again with all its rows' })
  t.deepEqual(await allOf(folder, { readOnly: true }), [...FLUSHED, ...entriesOf(JOURNALLED.flat())])
  t.true(readdirSync(folder).includes('000001.table.damaged'))
  await LearnedLevel.destroy(folder)
  t.throws(() => readdirSync(folder), { code: 'ENOENT' })
})

test('an iterator that has met damage never goes on as if it had not', async (t) => {
  const folder = copyOf(original)
  const table = pathEnding(folder, '.table', 1)
  flipByte(table, statSync(table).size >> 1)
  await using(folder, { readOnly: true }, async (db) => {
    for (const reverse of [false, true]) {
      const iterator = db.iterator({ reverse })
      await t.throwsAsync(async () => {
        while (await iterator.next());
      })
      for (let again = 0; again < 3; again++) await t.throwsAsync(iterator.next(), { code: 'LEVEL_CORRUPTION' })
    }
  })
})

test('compaction and backup refuse to pass damage on', async (t) => {
  const folder = copyOf(original)
  flipByte(pathEnding(folder, '.table'), 100)
  await using(folder, {}, async (db) => {
    const to = scratchPath()
    await t.throwsAsync(db.compact(), { code: 'LEVEL_CORRUPTION', message: /000001\.table/ })
    await t.throwsAsync(db.backup(to), { code: 'LEVEL_CORRUPTION', message: new RegExp(folder) })
    t.throws(() => readdirSync(to), { code: 'ENOENT' })
  })
})

test('an open store repairs itself, and stays open', async (t) => {
  await using(copyOf(original), {}, async (db) => {
    flipByte(pathEnding(db.location, '.table'), 100)
    await t.throwsAsync(db.verify(), { code: 'LEVEL_CORRUPTION', message: /000001\.table/ })
    t.true((await db.verify({ repair: true })).damage[0].lost)
    await db.put('after', 'repair')
    t.deepEqual((await db.verify()).damage, [])
  })
})

test('repair from a stale copy of the manifest says so, and keeps the files that it does not name', async (t) => {
  const folder = copyOf(original)
  const stale = readFileSync(join(folder, 'manifest-copy.pb'))
  await allOf(folder)
  writeFileSync(join(folder, 'manifest-copy.pb'), stale)
  flipByte(join(folder, 'manifest.pb'), 3)
  const [{ lost, outcome }] = (await LearnedLevel.verify(folder, { repair: true })).damage
  t.true(lost)
  t.regex(outcome, /older values/)
  t.deepEqual(await allOf(folder), [...FLUSHED])
  t.true(readdirSync(folder).includes('000003.table.damaged'))
})

test('with neither manifest sound, repair refuses and touches nothing', async (t) => {
  const folder = copyOf(original)
  for (const name of ['manifest.pb', 'manifest-copy.pb']) flipByte(join(folder, name), 3)
  const before = fingerprint(folder)
  await t.throwsAsync(LearnedLevel.verify(folder, { repair: true }), { message: /restore a backup/ })
  t.deepEqual(fingerprint(folder), before)
})

test('damage to the lock costs nothing', async (t) => {
  const folder = copyOf(original)
  const expected = await allOf(folder)
  for (const harm of [(path) => flipByte(path, 9), (path) => truncateSync(path, 2), rmSync]) {
    for (const pattern of [/CURRENT/, /MANIFEST-\d+$/, /LOCK$/]) {
      for (const name of filesOf(folder).filter((name) => pattern.test(name))) harm(join(folder, name))
      t.deepEqual(await allOf(folder), expected)
    }
  }
})

test('a newer format, and a folder of something else, are refused untouched', async (t) => {
  const [newer, level, documents] = [copyOf(original), scratchPath(), scratchPath()]
  writeFileSync(join(newer, 'manifest.pb'), seal(Manifest.encode({ formatVersion: 3 }).finish()))
  const other = new Level(level)
  await other.put('a', 'b').then(() => other.close())
  mkdirSync(documents)
  writeFileSync(join(documents, 'thesis.tex'), 'days of work')
  for (const [folder, code, message] of [
    [newer, 'LEARNED_NEWER_FORMAT', /format version 3/],
    [level, 'LEARNED_NOT_A_STORE', /LevelDB database.*import/],
    [documents, 'LEARNED_NOT_A_STORE', /thesis\.tex/],
  ]) {
    const before = fingerprint(folder)
    for (const readOnly of [false, true]) {
      const { cause } = await t.throwsAsync(allOf(folder, { readOnly }))
      t.is(cause.code, code)
      t.regex(cause.message, message)
    }
    await t.throwsAsync(LearnedLevel.verify(folder, { repair: true }), { code })
    t.deepEqual(fingerprint(folder), before)
  }
})

test('a writable open clears leftovers, and nothing that the store did not make', async (t) => {
  const folder = copyOf(original)
  const ours = ['000077.table', '000077.model', '000078.spill', '000079.pages', 'manifest.pb.draft']
  const theirs = ['notes.txt', '000077.table.bak', '77.table', '0000077.table', 'thesis.draft']
  for (const name of [...ours, ...theirs]) writeFileSync(join(folder, name), 'x')
  await allOf(folder, { readOnly: true })
  t.true(ours.every((name) => readdirSync(folder).includes(name)))
  await allOf(folder)
  t.false(ours.some((name) => readdirSync(folder).includes(name)))
  await LearnedLevel.destroy(folder)
  t.deepEqual(readdirSync(folder).sort(), theirs.sort())
})
