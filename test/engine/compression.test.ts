import { randomBytes } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { LearnedLevel } from '../../src/index.js'
import { bytesReadBy, documentOf, keyOf, numbers, openPlain, putAll, tableBytes, tablesOf } from './plain-stores.js'

const ALL = numbers(0, 20_000)
const entriesOf = (some, valueOf = documentOf) => some.map((n) => [keyOf(n), valueOf(n)])

async function filled(t, options = {}, valueOf = documentOf, some = ALL) {
  const db = await openPlain(t, options)
  await putAll(db, some, valueOf)
  await db.close()
  await db.open()
  return db
}

test.serial('documents are compressed unless that is turned off, and read back the same', async (t) => {
  const [packed, plain] = [await filled(t), await filled(t, { compression: false })]
  t.true(tableBytes(packed) < 0.3 * tableBytes(plain))
  for (const db of [packed, plain]) {
    t.deepEqual(await db.iterator().all(), entriesOf(ALL))
    t.deepEqual(await db.iterator({ reverse: true }).all(), entriesOf(ALL).reverse())
    t.deepEqual(await db.getMany(ALL.map(keyOf)), ALL.map(documentOf))
    t.is(await db.approximateSize('', 'z'), tableBytes(db))
    t.deepEqual((await db.verify()).damage, [])
  }
})

test.serial('one table has compressed leaves where they shrink, beside plain ones', async (t) => {
  const noise = ALL.map(() => randomBytes(100))
  const valueOf = (n) => (n % 1000 < 500 ? noise[n] : Buffer.from(documentOf(n)))
  const db = await filled(t, { valueEncoding: 'buffer' }, valueOf as never)
  t.true(tableBytes(db) < 0.7 * ALL.reduce((sum, n) => sum + valueOf(n).length, 0))
  t.true(Buffer.concat((await db.values().all()) as never).equals(Buffer.concat(ALL.map(valueOf))))
  t.true(ALL.toReversed().every((n) => valueOf(n).equals(db.getSync(keyOf(n)) as never)))
})

test.serial('cached leaves are not read or expanded again', async (t) => {
  const db = await filled(t)
  t.true((await bytesReadBy(() => db.getMany(ALL.map(keyOf)))) > 0)
  t.is(await bytesReadBy(() => db.getMany(ALL.map(keyOf))), 0)
  t.is(await bytesReadBy(() => db.iterator().all()), 0)
})

test.serial('damage to a pack fails the reads of its keys, and repair keeps all the others', async (t) => {
  const db = await filled(t)
  await db.close()
  const path = join(db.location, tablesOf(db)[0])
  const bytes = readFileSync(path)
  bytes[bytes.length >> 2] ^= 1
  writeFileSync(path, bytes)
  await db.open()
  const outcomes = await Promise.allSettled(ALL.map((n) => db.get(keyOf(n))))
  const sound = ALL.filter((n) => outcomes[n].status === 'fulfilled')
  t.true(sound.length < ALL.length && sound.length > ALL.length - 100)
  t.true(outcomes.every((outcome) => outcome.status === 'fulfilled' || outcome.reason.code === 'LEVEL_CORRUPTION'))
  await db.verify({ repair: true })
  t.deepEqual(await db.iterator().all(), entriesOf(sound))
})

test.serial('repair finds every pack of a table whose index is lost', async (t) => {
  const db = await filled(t)
  await db.close()
  const path = join(db.location, tablesOf(db)[0])
  writeFileSync(path, readFileSync(path).fill(0, tableBytes(db) - 500))
  t.like((await LearnedLevel.verify(db.location, { repair: true })).damage, [{ lost: false }])
  await db.open()
  t.deepEqual(await db.iterator().all(), entriesOf(ALL))
})

test.serial('listing keys, `has` and `clear` read no large value', async (t) => {
  const some = numbers(0, 90)
  const values = some.map((n) => randomBytes(n % 3 === 0 ? 10 : 50_000).toString('hex'))
  const db = await filled(t, {}, (n) => values[n], some)
  await db.append(keyOf(1), values[2])
  await db.flush()
  const keys = some.map(keyOf)
  const bytes = await bytesReadBy(async () => {
    t.deepEqual(await db.keys().all(), keys)
    t.deepEqual(await db.keys({ reverse: true, lt: keys[50], gt: keys[4] }).all(), keys.slice(5, 50).reverse())
    t.deepEqual(await db.keys({ gt: keys[4], limit: 2 }).all(), keys.slice(5, 7))
    t.deepEqual(await db.hasMany([...keys, `${keys[4]}!`]), [...keys.map(() => true), false])
    t.true(await db.has(keys[1]))
    await db.clear({ gte: keys[80], limit: 5 })
  })
  t.true(bytes < 20_000, `${bytes} bytes`)
  t.deepEqual(await db.getMany([keys[1], keys[2], keys[82]]), [values[1] + values[2], values[2], undefined])
})
