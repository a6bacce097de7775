// A program that has many small stores open at once: node many-stores.js ENGINE FOLDER STORES KEYS
import { join } from 'node:path'
import { ascending, numbered } from '../data/records.js'
import { type Engine, openUntuned } from './store.js'

const [engine, folder, count, keys] = process.argv.slice(2)
const trial = { engine: engine as Engine, threads: 2, scale: 1, count: Number(count) }
const stores = []
for (let store = 0; store < trial.count; store++) {
  const db = await openUntuned(trial, join(folder, String(store)))
  await db.batch(
    ascending(Number(keys)).map((n) => ({ type: 'put', key: numbered.key(n), value: numbered.value(store + n) })),
  )
  stores.push(db)
}
let right = 0
for (const [store, db] of stores.entries()) if ((await db.get(numbered.key(7))) === numbered.value(store + 7)) right++
await Promise.all(stores.map((db) => db.close()))
console.log(right)
