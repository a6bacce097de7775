// Plain stores that are large enough for compression, ranged clears and the merging of deletes.
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { disk } from '../../src/engine/fs/disk.js'
import { LearnedLevel } from '../../src/index.js'
import { scratchPath } from '../support/scratch.js'

export const keyOf = (n) => String(n).padStart(8, '0')
export const documentOf = (n) =>
  JSON.stringify({ id: n, name: `user ${n % 977}`, tags: ['alpha', 'beta'], note: 'x'.repeat(n % 90) })
export const numbers = (from, to) => Array.from({ length: to - from }, (_, n) => from + n)

export async function openPlain(t, options = {}, location = scratchPath()) {
  const db = new LearnedLevel(location, options)
  t.teardown(() => db.close())
  await db.open()
  return db
}

export function putAll(db, some, valueOf = documentOf) {
  return db.batch(some.map((n) => ({ type: 'put', key: keyOf(n), value: valueOf(n) })))
}

export function deleteAll(db, some) {
  return db.batch(some.map((n) => ({ type: 'del', key: keyOf(n) })))
}

export function tablesOf({ location }) {
  return readdirSync(location).filter((name) => name.endsWith('.table'))
}

export function tableBytes(db) {
  return tablesOf(db).reduce(
    (sum, name) => sum + (statSync(join(db.location, name), { throwIfNoEntry: false })?.size ?? 0),
    0,
  )
}

/** How many bytes this thread reads from disk meanwhile. Tests that use it must be serial. */
export async function bytesReadBy(work) {
  const read = disk.read.bind(disk)
  let bytes = 0
  disk.read = (file, into, at, length, position) => {
    bytes += length
    read(file, into, at, length, position)
  }
  await work().finally(() => (disk.read = read))
  return bytes
}
