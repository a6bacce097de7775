// Lookups in a store that the system has not cached.
import test from 'ava'
import { disk } from '../../src/engine/fs/disk.js'
import { documentOf, keyOf, numbers, openPlain, putAll, tableBytes } from './plain-stores.js'

const LONG_READ = 1 << 18
const SOME = numbers(0, 100).map((n) => 199 * n)

/** Looks up a few keys on a disk that takes a millisecond, and fails long reads. Returns how many of those it saw. */
async function longReadsOfLookups(t, options) {
  const db = await openPlain(t, { compression: false, ...options })
  await putAll(db, numbers(0, 20_000))
  await db.compact()
  t.true(tableBytes(db) > 1 << 20)
  const read = disk.read.bind(disk)
  let longReads = 0
  disk.read = (file, into, at, length, position) => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1)
    if (length < LONG_READ) return read(file, into, at, length, position)
    longReads++
    throw new Error('bad sector')
  }
  t.teardown(() => void (disk.read = read))
  t.deepEqual(
    SOME.map((n) => db.getSync(keyOf(n))),
    SOME.map(documentOf),
  )
  return longReads
}

test.serial('a lookup that waits for the disk reads around its leaf, and is not failed by that', async (t) => {
  t.true((await longReadsOfLookups(t, {})) > 0)
})

test.serial('a store that is larger than its memory reads only the leaves that are asked for', async (t) => {
  t.is(await longReadsOfLookups(t, { memory: 1 << 20 }), 0)
})
