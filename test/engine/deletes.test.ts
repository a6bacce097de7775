import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import test from 'ava'
import { Cursor } from '../../src/engine/read/cursor.js'
import { seededRandom } from '../../src/models/random.js'
import { scratchPath } from '../support/scratch.js'
import {
  bytesReadBy,
  deleteAll,
  documentOf,
  keyOf,
  numbers,
  openPlain,
  putAll,
  tableBytes,
  tablesOf,
} from './plain-stores.js'

const SIZE = 40_000

async function filled(t, options = {}) {
  const db = await openPlain(t, options)
  await putAll(db, numbers(0, SIZE))
  await db.flush()
  return db
}

const numbersIn = async (db, options = {}) => (await db.keys(options).all()).map(Number)

/** How many rows the scans of this thread step over meanwhile. */
async function stepsOf(work) {
  // oxlint-disable-next-line unbound-method -- it is called on a cursor
  const { advance } = Cursor.prototype
  let steps = 0
  Cursor.prototype.advance = function () {
    steps++
    return advance.call(this)
  }
  await work().finally(() => (Cursor.prototype.advance = advance))
  return steps
}

for (const reverse of [false, true]) {
  test.serial(`a queue is drained from its ${reverse ? 'tail' : 'head'} without walking what is gone`, async (t) => {
    const db = await filled(t)
    const taken = []
    const steps = await stepsOf(async () => {
      while (taken.length < 5000) {
        const [key] = await db.keys({ limit: 1, reverse }).all()
        taken.push(Number(key))
        await db.del(key)
      }
    })
    t.deepEqual(taken, reverse ? numbers(SIZE - 5000, SIZE).reverse() : numbers(0, 5000))
    t.true(steps < 40 * taken.length, `${steps} steps`)
  })
}

test.serial(
  'a scan leaps over a dead range in its middle, but sees what is written there, and older snapshots',
  async (t) => {
    const db = await filled(t)
    const before = db.snapshot()
    await deleteAll(db, numbers(10, 9000))
    const range = { lt: keyOf(9005) }
    const left = [...numbers(0, 10), ...numbers(9000, 9005)]
    t.deepEqual(await numbersIn(db, range), left)
    t.true((await stepsOf(async () => t.deepEqual(await numbersIn(db, range), left))) < 200)
    const between = db.snapshot()
    await putAll(db, [5000])
    t.deepEqual(await numbersIn(db, range), left.toSpliced(10, 0, 5000))
    t.deepEqual(await numbersIn(db, { ...range, reverse: true }), left.toSpliced(10, 0, 5000).reverse())
    t.deepEqual(await numbersIn(db, { ...range, snapshot: between }), left)
    t.deepEqual(await numbersIn(db, { ...range, snapshot: before }), numbers(0, 9005))
    t.deepEqual(await numbersIn(db, range), left.toSpliced(10, 0, 5000))
  },
)

test.serial('deleted rows leave the disk without anyone asking', async (t) => {
  const db = await filled(t)
  const full = tableBytes(db)
  await deleteAll(db, numbers(100, SIZE))
  while (tableBytes(db) > full / 50) await setTimeout(20)
  t.deepEqual(await numbersIn(db), numbers(0, 100))
})

test.serial('so they do if the store is closed at once', async (t) => {
  const db = await filled(t)
  await deleteAll(db, numbers(0, SIZE))
  await db.close()
  t.deepEqual(tablesOf(db), [])
})

test.serial('a ranged clear reads and journals no rows, and lasts through reopening, backup and repair', async (t) => {
  const db = await filled(t)
  const before = db.snapshot()
  const { activity } = await db.stats()
  t.true(await db.has(keyOf(0)), 'this loads the index')
  t.is(await bytesReadBy(() => db.clear({ gt: keyOf(99), lte: keyOf(15_000) })), 0)
  t.is((await db.stats()).activity.journalBytes, activity.journalBytes)
  t.deepEqual(await numbersIn(db, { snapshot: before }), numbers(0, SIZE))
  await putAll(db, [500])
  const left = [...numbers(0, 100), 500, ...numbers(15_001, SIZE)]
  const holdsTheRest = async (store) => {
    t.deepEqual(await numbersIn(store), left)
    t.deepEqual(await store.hasMany([99, 100, 500, 15_000, 15_001].map(keyOf)), [true, false, true, false, true])
  }
  await holdsTheRest(db)
  const copy = scratchPath()
  await db.backup(copy)
  await holdsTheRest(await openPlain(t, { readOnly: true }, copy))
  await db.close()
  const path = join(db.location, tablesOf(db)[0])
  writeFileSync(path, readFileSync(path).fill(0, statSync(path).size - 100))
  await db.verify({ repair: true })
  await db.open()
  await holdsTheRest(db)
})

test.serial('compactRange erases what is dead in its range, and leaves the tables outside it', async (t) => {
  const db = await filled(t, { compression: false })
  const [outside] = tablesOf(db)
  const secrets = numbers(2 * SIZE, 2 * SIZE + 10)
  await putAll(db, [...secrets, 3 * SIZE], (n) => (n < 3 * SIZE ? 'a secret' : 'kept'))
  await db.flush()
  await deleteAll(db, secrets)
  await db.compactRange(keyOf(secrets[0]), keyOf(secrets.at(-1)))
  t.true(tablesOf(db).includes(outside))
  t.false(tablesOf(db).some((name) => readFileSync(join(db.location, name)).includes('a secret')))
  t.deepEqual(await numbersIn(db), [...numbers(0, SIZE), 3 * SIZE])
})

for (const options of [{ writeBufferSize: 400_000 }, { writeBufferSize: 3_000_000, threads: 0 }]) {
  test.serial(
    `stretches that are put, deleted, cleared and compacted agree with a map: ${JSON.stringify(options)}`,
    async (t) => {
      const random = seededRandom(options.writeBufferSize)
      const below = (limit) => Math.floor(random() * limit)
      const db = await openPlain(t, options)
      const model = new Map()
      const snapshots = []
      const check = async (expected, from, to, snapshot) => {
        const [reverse, limit] = [random() < 0.5, below(3) === 0 ? -1 : below(50)]
        const live = numbers(from, to).filter((n) => expected.has(n))
        const entries = (reverse ? live.reverse() : live).slice(0, limit < 0 ? undefined : limit)
        const found = await db.iterator({ gte: keyOf(from), lt: keyOf(to), reverse, limit, snapshot }).all()
        t.is(found.join(), entries.map((n) => [keyOf(n), expected.get(n)]).join())
        const some = numbers(0, 30).map(() => below(SIZE))
        t.deepEqual(
          await db.getMany(some.map(keyOf), { snapshot }),
          some.map((n) => expected.get(n)),
        )
      }
      for (let step = 0; step < 250; step++) {
        const from = below(SIZE)
        const to = Math.min(SIZE, from + 1 + below([20, 2000, 30_000][below(3)]))
        const valueOf = (n) => documentOf(n + step).repeat(n % 500 === 0 ? 100 : 1)
        const kind = below(12)
        if (kind < 4) await putAll(db, numbers(from, to), valueOf)
        else if (kind < 7) await deleteAll(db, numbers(from, to))
        else if (kind < 9) await db.clear({ gte: keyOf(from), lt: keyOf(to) })
        else if (kind === 9) await db.compactRange(keyOf(from), keyOf(to))
        else if (kind === 10) snapshots.push([new Map(model), db.snapshot()])
        else
          await db
            .close()
            .then(() => db.open())
            .then(() => snapshots.splice(0))
        for (const n of numbers(from, to)) {
          if (kind < 4) model.set(n, valueOf(n))
          else if (kind < 9) model.delete(n)
        }
        for (const [expected, snapshot] of [[model], ...snapshots.slice(-1), [model]]) {
          await check(expected, below(2) * from, below(2) === 0 ? to : SIZE, snapshot)
        }
      }
    },
  )
}

test.serial('deletes that are flushed by `close` beside a first flush still hide its rows', async (t) => {
  const db = await openPlain(t, { writeBufferSize: 1 << 20, threads: 2 })
  await putAll(db, numbers(0, 8000))
  await putAll(db, numbers(8000, 10_000))
  await deleteAll(db, numbers(0, 100))
  await db.close()
  await db.open()
  t.deepEqual(await numbersIn(db), numbers(100, 10_000))
})
