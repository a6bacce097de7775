// Permissions, priorities and passing failures that a store meets on other people's machines.
import fs from 'node:fs'
import { getPriority } from 'node:os'
import { dirname, join } from 'node:path'
import test from 'ava'
import { disk } from '../../src/engine/fs/disk.js'
import { run } from '../support/cli.js'
import { succeeds, testIf } from '../support/platform.js'
import { scratchPath } from '../support/scratch.js'
import { runScript, scriptArguments } from './durability/scripts.js'
import { allOf, entriesOf, puts, using } from './durability/stores.js'

const NOBODY = 65534

/** Makes a function of `fs` fail with `code` whenever `fails` says so. */
function interfere(t, name, code, fails) {
  const original = fs[name]
  t.teardown(() => (fs[name] = original))
  fs[name] = (...args) => {
    if (fails()) throw Object.assign(new Error(`${code}: held by a virus scanner`), { code })
    return original(...args)
  }
}

for (const code of ['EPERM', 'EBUSY', 'EACCES']) {
  test.serial(`a passing ${code} from each rename and removal fails nothing`, async (t) => {
    const [folder, calls] = [scratchPath(), { renameSync: 0, rmSync: 0 }]
    for (const name of Object.keys(calls)) interfere(t, name, code, () => calls[name]++ % 2 === 0)
    await using(folder, {}, async (db) => {
      for (const value of ['old', 'new']) await db.batch(puts(10, value)).then(() => db.flush())
      await db.compact()
    })
    t.true(calls.renameSync > 0 && calls.rmSync > 0)
    t.is(fs.readdirSync(folder).filter((name) => /\.(table|journal|draft)$/.test(name)).length, 1)
    t.deepEqual(await allOf(folder), entriesOf(puts(10, 'new')))
  })
}

test.serial('a lasting refusal is reported, and other failures are not retried', (t) => {
  let removals = 0
  interfere(t, 'renameSync', 'EPERM', () => true)
  interfere(t, 'rmSync', 'EIO', () => ++removals)
  t.like(
    t.throws(() => disk.rename(scratchPath(), scratchPath())),
    { code: 'LEVEL_IO_ERROR', cause: { code: 'EPERM' } },
  )
  t.throws(() => disk.remove(scratchPath()), { code: 'LEVEL_IO_ERROR' })
  t.is(removals, 1)
})

testIf(process.getuid, 'this system has no file modes')(
  'a store opens under a parent that cannot be listed',
  async (t) => {
    const parent = scratchPath('parent')
    const [premade, copy, fresh] = ['premade', 'copy', 'fresh'].map((name) => join(parent, name))
    for (const folder of [premade, copy]) {
      fs.mkdirSync(folder, { recursive: true })
      fs.chmodSync(folder, 0o777)
    }
    fs.chmodSync(dirname(parent), 0o711)
    fs.chmodSync(parent, 0o333)
    t.teardown(() => fs.chmodSync(parent, 0o700))
    // Root may list anything. It loads the code by using it first, since another user may not reach the checkout.
    const code = `async function use(folder, copy) {
      const db = new lib.LearnedLevel(folder, { threads: 0 })
      await db.put('a', '1')
      if (copy) await db.backup(copy)
      await db.close()
    }
    await use(input.spare, input.spare + '-copy')
    if (process.getuid() === 0) process.setuid(${NOBODY})
    await use(input.premade, input.copy)
    await use(input.fresh)`
    t.deepEqual(await runScript(code, { spare: scratchPath(), premade, copy, fresh }), {
      status: 0,
      stdout: '',
      stderr: '',
    })
    for (const folder of [premade, copy, fresh]) t.deepEqual(await allOf(folder), [['a', '1']])
  },
)

/** Prints the niceness of the main thread, and the highest of any thread. */
const FLUSH_IN_A_WORKER = `const [fs, os] = [await import('node:fs'), await import('node:os')]
  const db = new lib.LearnedLevel(input, { threads: 1 })
  await db.put('key', 'x'.repeat(32 << 20))
  await db.flush()
  const threads = fs.readdirSync('/proc/self/task').map((id) => os.getPriority(Number(id)))
  console.log(os.getPriority(), Math.max(...threads))
  await db.close()`

for (const [niceness, background] of [
  [-20, -15],
  [-6, -1],
  [-1, 4],
  [17, 19],
]) {
  const nice = ['-n', String(niceness - getPriority()), process.execPath]
  const check = `process.exit(Number(require('node:os').getPriority() !== ${niceness}))`
  const possible = process.platform === 'linux' && succeeds('nice', ...nice, '--eval', check)
  testIf(possible, 'it needs Linux, and leave to set that priority')(
    `a flush works, and gives way, at niceness ${niceness}`,
    async (t) => {
      const outcome = await run('nice', [...nice, ...scriptArguments(FLUSH_IN_A_WORKER, scratchPath())])
      t.deepEqual(outcome, { status: 0, stdout: `${niceness} ${background}\n`, stderr: '' })
    },
  )
}
