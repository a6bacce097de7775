// A program that has many small stores open at once: node many-stores.js ENGINE FOLDER COUNT
import { join } from 'node:path'
import { type Engine, openUntuned } from './store.js'

const KEYS = 100

const [engine, folder, count] = process.argv.slice(2)
const trial = { engine: engine as Engine, threads: 2, scale: 1, count: Number(count) }
const stores = []
for (let store = 0; store < trial.count; store++) {
  const db = await openUntuned(trial, join(folder, String(store)))
  for (let key = 0; key < KEYS; key++) await db.put(`key ${key}`, `value ${store} ${key}`)
  stores.push(db)
}
let right = 0
for (const [store, db] of stores.entries()) if ((await db.get('key 7')) === `value ${store} 7`) right++
await Promise.all(stores.map((db) => db.close()))
console.log(right)
