// Writes apply in call order, whether or not each is awaited.
import test from 'ava'
import { LearnedLevel } from '../../src/index.js'
import { scratchPath } from '../support/scratch.js'
import { allOf, entriesOf, puts, using } from './durability/stores.js'

for (const range of [{}, { gte: 'key' }, { lt: 'z', reverse: true, limit: 60_000 }]) {
  for (const flushed of [false, true]) {
    test(`clear(${JSON.stringify(range)}) of ${flushed ? 'tables' : 'a memtable'} takes earlier writes, and no later one`, async (t) => {
      const folder = scratchPath()
      await using(folder, {}, async (db) => {
        await db.batch(puts(50_000, 'old'))
        if (flushed) await db.flush()
        const earlier = [db.put('key-earlier', 'old'), db.clear(range)]
        await db.put('key-049999', 'new', { sync: true })
        await Promise.all(earlier)
      })
      t.deepEqual(await allOf(folder), [['key-049999', 'new']])
    })
  }
}

test("a sublevel's clear, and one of a snapshot, take their turns too", async (t) => {
  await using(scratchPath(), {}, async (db) => {
    const sublevel = db.sublevel('sub')
    await sublevel.batch(puts(50_000, 'old'))
    await Promise.all([sublevel.put('a', 'earlier'), sublevel.clear(), sublevel.put('key-049999', 'later')])
    t.deepEqual(await sublevel.iterator().all(), [['key-049999', 'later']])
    const snapshot = db.snapshot()
    await Promise.all([
      sublevel.put('b', 'kept'),
      db.clear({ snapshot }),
      sublevel.put('key-049999', 'again'),
      snapshot.close(),
    ])
    t.deepEqual(await sublevel.values().all(), ['kept', 'again'])
  })
})

test('import replaces earlier writes, and no later one', async (t) => {
  await using(scratchPath(), {}, (source) =>
    using(scratchPath(), {}, async (db) => {
      await source.batch(puts(3, 'imported'))
      await Promise.all([
        db.put('key-000000', 'earlier'),
        db.import(source),
        db.put('key-000001', 'later'),
        db.del('key-000002'),
      ])
      t.deepEqual(await db.iterator().all(), [...entriesOf(puts(1, 'imported')), ['key-000001', 'later']])
    }),
  )
})

test('a store opens while an earlier instance, whose close() was not awaited, is still flushing', async (t) => {
  const folder = scratchPath()
  for (let round = 0; round < 5; round++) {
    const db = new LearnedLevel(folder)
    t.is(await db.get('key-029999'), round === 0 ? undefined : `${round - 1} key-029999`)
    await db.batch(puts(30_000, round))
    void db.close()
  }
  t.is((await allOf(folder)).length, 30_000)
})
