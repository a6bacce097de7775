import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { Level } from 'level'
import { KmerLevel, LearnedLevel, Topics } from '../../src/index.js'
import { scratchPath } from '../support/scratch.js'
import { using } from './durability/stores.js'

test('a store of k-mers or topics takes no plain keys, but can be looked after as any other', async (t) => {
  const [kmers, topics] = [new KmerLevel(scratchPath(), { k: 3 }), new Topics(scratchPath())]
  await Promise.all([kmers.put('ACG', [1]), topics.learn([{ topic: 'sport', text: 'goal' }])])
  for (const owner of [kmers, topics]) {
    await owner.close()
    await using(owner.location, {}, async (db) => {
      const writes = [
        db.put('hello', 'x'),
        db.del('*'),
        db.append('hello', 'x'),
        db.batch([{ type: 'put', key: 'hello', value: 'x' }]),
        db.batch().put('hello', 'x').write(),
        db.sublevel('sub').put('hello', 'x'),
        db.clear(),
      ]
      for (const { reason } of await Promise.allSettled(writes)) t.is(reason?.code, 'LEVEL_NOT_SUPPORTED')
      await db.compact()
      await db.backup(scratchPath())
    })
    await owner.open()
  }
  t.deepEqual(await kmers.iterator().all(), [['ACG', [1]]])
  t.is(topics.classify('goal').topic, 'sport')
  await Promise.all([kmers.close(), topics.close()])
})

test('calls on a store that failed to open say why, though open() was never called', async (t) => {
  const level = new Level(scratchPath())
  await level.put('a', 'b').then(() => level.close())
  const db = new LearnedLevel(level.location)
  const sublevel = db.sublevel('sub')
  const calls = [db, sublevel].flatMap((target) => [
    () => target.get('a'),
    () => target.put('a', 'c'),
    () => target.append('a', 'c'),
    () => target.batch([{ type: 'del', key: 'a' }]),
    () => target.clear(),
    () => target.iterator().all(),
  ])
  const expectReasons = (list) =>
    Promise.all(
      list.map(async (call) => {
        const { cause } = await t.throwsAsync(async () => call(), { message: /not open.*learned-level import/ })
        t.is(cause.code, 'LEARNED_NOT_A_STORE')
      }),
    )
  await expectReasons([...calls, () => db.stats()])
  await expectReasons([...calls, () => db.stats(), () => db.getSync('a'), () => db.classes()])

  await Level.destroy(level.location)
  await db.open()
  await db.put('a', 'c')
  await db.close()
  t.is((await t.throwsAsync(db.get('a'), { message: 'Database is not open' })).cause, undefined)
})

test('a backup into the folder of the store itself is refused', async (t) => {
  await using(scratchPath(), {}, async (db) => {
    await db.put('a', '1').then(() => db.flush())
    const names = readdirSync(db.location)
    for (const inside of ['copy', '000009.table', 'new/deeper'])
      await t.throwsAsync(db.backup(join(db.location, inside)), {
        code: 'LEARNED_BAD_OPTION',
        message: /inside the store/,
      })
    t.deepEqual(readdirSync(db.location), names)
  })
})
