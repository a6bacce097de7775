// Batched lookups, and the reading of leaves in stretches, against single lookups.
import { openSync, closeSync, readdirSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { Column } from '../../src/codec/column.js'
import { WHOLE } from '../../src/engine/index.js'
import { filledStore, openStore, putAll, skewedKeys } from '../support/filled.js'

const keys = skewedKeys(120_000)
const columnOf = (hex) => Column.of(hex.map((key) => Buffer.from(key, 'hex')))

test('a batch agrees with single lookups, over runs and a memtable, with absent and repeated keys', async (t) => {
  const db = await filledStore(keys.slice(0, 20_000))
  await db.batch(
    keys
      .slice(0, 3000)
      .map((key, i) => (i % 2 ? { type: 'del', key } : { type: 'put', key, value: '+', append: true })),
  )
  await db.flush()
  await putAll(db, keys.slice(19_000, 21_000))
  const asked = keys.slice(0, 30_000).flatMap((key, i) => (i % 5 ? [key] : [key, key, `${key}00`, key.slice(0, 6)]))
  t.deepEqual(
    await db.getMany(asked),
    asked.map((key) => db.getSync(key)),
  )
  t.deepEqual(await db.getMany([keys[0], keys[1], keys[20_500], keys[29_000]]), [
    `${keys[0].slice(4)}+`,
    undefined,
    keys[20_500].slice(4),
    undefined,
  ])
  await db.close()
})

test('a visitor may look keys up in another store', async (t) => {
  const stores = [await filledStore(keys.slice(0, 500)), await filledStore(keys.slice(500, 1000))]
  const [outer, inner] = stores.map((db) => db.store.latest)
  const found = []
  let innerHits = 0
  outer.findMany(columnOf(keys.slice(0, 1000)), outer.classes.all, WHOLE, (item, parts) => {
    inner.findMany(columnOf(keys.slice(495, 505)), inner.classes.all, WHOLE, () => innerHits++)
    found[item] = parts.values.data.contents().toString()
  })
  t.deepEqual([found, innerHits], [keys.slice(0, 500).map((key) => key.slice(4)), 5 * 500])
  await Promise.all(stores.map((db) => db.close()))
})

test('a busy table is read in stretches, and a damaged leaf in one fails only its own keys', async (t) => {
  const filled = await filledStore(keys)
  await filled.close()
  const file = openSync(
    join(
      filled.location,
      readdirSync(filled.location).find((name) => name.endsWith('.table')),
    ),
    'r+',
  )
  writeSync(file, 'damage', 200_000)
  closeSync(file)
  const db = await openStore(filled.location, { readOnly: true })
  const failed = keys.filter((key) => {
    try {
      return db.getSync(key) !== key.slice(4) && t.fail(key)
    } catch (error) {
      return t.is(error.code, 'LEVEL_CORRUPTION')
    }
  })
  const { activity, tables } = await db.stats()
  t.true(failed.length > 0 && failed.length <= 128)
  t.true(activity.leafReads - failed.length < tables[0].leaves / 4)
  await db.close()
})
