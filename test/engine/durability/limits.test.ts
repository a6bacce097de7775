import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import test from 'ava'
import { disk } from '../../../src/engine/fs/disk.js'
import { LearnedLevel } from '../../../src/index.js'
import { cli } from '../../support/cli.js'
import { succeeds, testIf } from '../../support/platform.js'
import { scratchPath } from '../../support/scratch.js'
import { allOf, copyOf, crashedStore, entriesOf, puts, using } from './stores.js'

function mount(size) {
  const root = scratchPath('mount')
  mkdirSync(root)
  return succeeds('mount', '-t', 'tmpfs', '-o', `size=${size}`, 'tmpfs', root) ? root : undefined
}

const trial = mount('4k')
if (trial) succeeds('umount', trial)
const testWithMount = testIf(trial, 'this user cannot mount a tmpfs', test.serial)

/** Mounts a small file system for the length of a test. */
function smallDisk(t, size) {
  const root = mount(size)
  t.truthy(root)
  t.teardown(() => succeeds('umount', '-l', root))
  return root
}

for (const [what, { rows = 50, ...options }] of Object.entries<{ rows?: number; [option: string]: number }>({
  'lone writes': { rows: 1 },
  'the journal': { rows: 100 },
  'a flush in a worker': { writeBufferSize: 900_000, threads: 2 },
  'small flushes and compactions': { writeBufferSize: 40_000 },
})) {
  testWithMount(
    `a disk that fills during ${what} rejects the write, and keeps all that was acknowledged`,
    async (t) => {
      const root = smallDisk(t, '4m')
      const [folder, ballast] = [join(root, 'store'), join(root, 'ballast')]
      writeFileSync(ballast, Buffer.alloc(1 << 20))
      const db = new LearnedLevel(folder, { threads: 0, ...options })
      const acknowledged = []
      const failure = await t.throwsAsync(async () => {
        for (;;) {
          const batch = puts(rows, 'x'.repeat(200), acknowledged.length)
          await db.batch(batch)
          acknowledged.push(...batch)
        }
      })
      t.is(failure.code, 'LEVEL_IO_ERROR')
      t.regex(failure.message, /no space left/i)
      t.is(String(await db.iterator().all()), String(entriesOf(acknowledged)))

      // LevelDB would now acknowledge writes again, and lose them.
      rmSync(ballast)
      await t.throwsAsync(db.put('later', 'write', { sync: true }), { code: 'LEVEL_IO_ERROR' })
      await db.close()
      t.true(succeeds('mount', '-o', 'remount,size=16m', root))
      t.is(String((await allOf(folder)).slice(0, acknowledged.length)), String(entriesOf(acknowledged)))
      t.deepEqual((await LearnedLevel.verify(folder)).damage, [])
    },
  )
}

testWithMount('a compaction or a backup that finds no room says why, and leaves the store writable', async (t) => {
  const root = smallDisk(t, '4m')
  await using(join(root, 'store'), { threads: 1, compression: false }, async (db) => {
    for (let run = 0; run < 3; run++) await db.batch(puts(800, 'x'.repeat(1000), run, 3)).then(() => db.flush())
    for (const work of [() => db.compact(), () => db.backup(join(root, 'copy'))]) {
      t.like(await t.throwsAsync(work), { code: 'LEVEL_IO_ERROR', cause: { code: 'ENOSPC' } })
    }
    t.deepEqual(readdirSync(root), ['store'])
    await db.batch(puts(500, 'x'.repeat(1000), 5000))
  })
  t.like(await LearnedLevel.verify(join(root, 'store')), { rows: 2900 })
})

testWithMount('on a read-only file system, commands read a closed store and a crashed one', async (t) => {
  const root = smallDisk(t, '4m')
  const [closed, crashed] = [join(root, 'closed'), join(root, 'crashed')]
  await using(closed, {}, (db) => db.batch(puts(10, 'closed')))
  copyOf(await crashedStore(puts(10, 'flushed'), puts(10, 'journalled')), crashed)
  t.true(succeeds('mount', '-o', 'remount,ro', root))
  t.deepEqual(await allOf(closed, { readOnly: true }), entriesOf(puts(10, 'closed')))
  t.regex((await t.throwsAsync(allOf(closed))).cause.message, /read-only file system/i)
  t.is((await cli(['backup', closed, scratchPath()])).status, 0)
  const copy = scratchPath()
  t.is((await cli(['backup', crashed, copy])).status, 0)
  t.deepEqual(await allOf(copy), entriesOf(puts(10, 'journalled')))
  await t.throwsAsync(LearnedLevel.recover(crashed), {
    message: /cannot be recovered from here: .*read-only file system/i,
  })
})

test.serial('a writer that outruns flushing waits for it', async (t) => {
  await using(scratchPath(), { writeBufferSize: 10_000 }, async (db) => {
    const sync = disk.sync.bind(disk)
    let resume
    const stalled = new Promise((resolve) => (resume = resolve))
    disk.sync = (file) => stalled.then(() => sync(file))
    let written = 0
    const writing = (async () => {
      for (; written < 20; written++) await db.put(String(written), 'x'.repeat(9000))
    })()
    while (written < 2) await setTimeout(10)
    await setTimeout(200)
    t.is(written, 2)
    t.is(db.store.versions.current.memtables.length, 2)
    disk.sync = sync
    resume()
    await writing
  })
})

test.serial('a key or a value past its limit is refused, and costs nothing else', async (t) => {
  await using(scratchPath(), { valueEncoding: 'buffer' }, async (db) => {
    const longest = 'k'.repeat(1 << 20)
    const small = { type: 'put', key: 'small', value: Buffer.alloc(1) }
    await t.throwsAsync(db.batch([small, { ...small, key: `${longest}k` }]), { code: 'LEVEL_INVALID_KEY' })
    await t.throwsAsync(db.put('key', Buffer.alloc((256 << 20) + 1)), { code: 'LEVEL_INVALID_VALUE' })
    await db.put(longest, small.value)
    await db.flush()
    t.true(String(await db.keys().all()) === longest)
  })
})
