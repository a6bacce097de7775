import test from 'ava'
import { LearnedLevel } from '../../src/index.js'
import { scratchPath } from '../support/scratch.js'

async function open(t, options?) {
  const db = new LearnedLevel(scratchPath(), options)
  t.teardown(() => db.close())
  await db.open()
  return db
}

test('put and del refuse a class, and point to append', async (t) => {
  const db = await open(t)
  const refused = { message: /append/ }
  await t.throwsAsync(db.put('k', 'v', { class: 'a' }), refused)
  await t.throwsAsync(db.del('k', { class: 'a' }), refused)
  await t.throwsAsync(db.batch([{ type: 'put', key: 'k', value: 'v', class: 'a' }]), refused)
  t.deepEqual([await db.keys().all(), db.classes()], [[], []])
})

test('append refuses JSON, by every route', async (t) => {
  const db = await open(t, { valueEncoding: 'json' })
  const sublevel = db.sublevel('s', { valueEncoding: 'json' })
  const refused = { message: /json encoding cannot be joined/ }
  for (const target of [db, sublevel, sublevel.sublevel('t', { valueEncoding: 'json' })]) {
    await t.throwsAsync(target.append('k', 1), refused)
    await t.throwsAsync(target.batch([{ type: 'put', key: 'k', value: 1, append: true }]), refused)
    t.throws(() => target.batch().put('k', 1, { append: true }), refused)
  }
  await sublevel.append('k', '[1', { valueEncoding: 'utf8', class: 'a' })
  await sublevel.append('k', ']', { valueEncoding: 'utf8' })
  t.deepEqual(await sublevel.get('k'), [1])
})

test('class names are checked, and an unknown class throws', async (t) => {
  const db = new LearnedLevel(scratchPath())
  const deferred = db.keys({ class: 'nobody' })
  await t.throwsAsync(deferred.next(), { code: 'LEARNED_UNKNOWN_CLASS' })
  for (const name of ['', 'a,b', 'a\tb', 'unclassified', 7]) {
    await t.throwsAsync(db.append('k', 'v', { class: name }), { code: 'LEARNED_BAD_OPTION' })
  }
  t.throws(() => db.getSync('k', { class: 'nobody' }), { code: 'LEARNED_UNKNOWN_CLASS' })
  t.throws(() => db.values({ class: 'nobody' }), { code: 'LEARNED_UNKNOWN_CLASS' })
  await db.close()
})

test('writes that are not awaited apply in call order, around the removal of their class', async (t) => {
  const db = await open(t)
  await Promise.all([
    db.append('k', '1', { class: 'a' }),
    db.append('k', '2', { class: 'b' }),
    db.removeClass('a'),
    db.append('k', '3', { class: 'a' }),
  ])
  t.deepEqual([await db.get('k'), db.classesOf('k')], ['23', ['b', 'a']])
})

test('filters keep 98% of absent keys, and of keys of other classes, from the rows', async (t) => {
  const db = await open(t)
  const keys = Array.from({ length: 30_000 }, (_, i) => `key-${i}`)
  await db.batch(keys.map((key, i) => ({ type: 'put', key, value: 'v', append: true, class: `c${i % 3}` })))
  await db.flush()
  const searches = async () => (await db.stats()).activity.rowSearches
  t.true(keys.every((key) => db.getSync(`${key}!`) === undefined))
  const afterAbsent = await searches()
  t.true(afterAbsent < 0.02 * keys.length)
  t.true(keys.every((key, i) => db.getSync(key, { class: `c${(i + 1) % 3}` }) === undefined))
  t.true((await searches()) - afterAbsent < 0.02 * keys.length)
})

test('a loop of awaited reads lets a write finish', async (t) => {
  const db = await open(t)
  const written = db.put('k', 'v')
  while ((await db.get('k')) === undefined);
  await t.notThrowsAsync(written)
})

test('approximateSize, compactRange and destroy work as in classic-level', async (t) => {
  const db = await open(t, { cacheSize: 1 << 20, compression: false })
  const value = 'x'.repeat(1000)
  await db.batch(Array.from({ length: 1000 }, (_, i) => ({ type: 'put', key: String(1000 + i), value })))
  await db.compactRange('1000', '2000')
  const half = await db.approximateSize('1250', '1750')
  t.true(half > 490_000 && half < 520_000)
  t.is(await db.approximateSize('a', 'z'), 0)
  await db.close()
  await LearnedLevel.destroy(db.location)
  await t.throwsAsync(db.open({ createIfMissing: false }))
})

test('any kind of view is stored as its bytes', async (t) => {
  const db = await open(t, { valueEncoding: 'view' })
  await db.put('words', new Uint16Array([0x0201]))
  await db.put('view', new DataView(new Uint8Array([1, 2, 3]).buffer, 1))
  t.deepEqual(
    (await db.getMany(['words', 'view'])).map((bytes) => Array.from(bytes)),
    [
      [1, 2],
      [2, 3],
    ],
  )
})

test('clearing everything drops the tables, spares later writes, and leaves snapshots whole', async (t) => {
  const db = await open(t)
  await db.put('flushed', '1').then(() => db.flush())
  await db.put('journalled', '2')
  const snapshot = db.snapshot()
  await Promise.all([db.clear(), db.put('later', '3')])
  t.deepEqual(await db.keys({ snapshot }).all(), ['flushed', 'journalled'])
  await db.close().then(() => db.open())
  t.deepEqual(await db.iterator().all(), [['later', '3']])
})
