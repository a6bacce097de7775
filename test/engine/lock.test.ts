import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs'
import { join, relative } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { Worker } from 'node:worker_threads'
import test from 'ava'
import { ClassicLevel } from 'classic-level'
import { withRecoveryLock, Lock, unlessLocked } from '../../src/engine/fs/lock.js'
import { LearnedLevel } from '../../src/index.js'
import { MAIN, run } from '../support/cli.js'
import { failingLocks, testWithStrace } from '../support/platform.js'
import { scratchPath } from '../support/scratch.js'
import { LIBRARY, runScript, scriptArguments } from './durability/scripts.js'
import { allOf, crashedStore, fingerprint, puts, using } from './durability/stores.js'

const TRY_TO_OPEN = `new lib.LearnedLevel(input).open().then(() => 'opened', (error) => error.cause.code)`

const fromProcess = async (folder) => (await runScript(`console.log(await ${TRY_TO_OPEN})`, folder)).stdout.trim()

async function fromThread(folder) {
  const code = `const { parentPort, workerData: input } = require('node:worker_threads')
    import('${LIBRARY}').then((lib) => ${TRY_TO_OPEN}).then((outcome) => parentPort.postMessage(outcome))`
  const worker = new Worker(code, { eval: true, workerData: folder, trackUnmanagedFds: false })
  const [outcome] = await once(worker, 'message')
  await worker.terminate()
  return outcome
}

const fromHere = (folder) =>
  allOf(folder).then(
    () => 'opened',
    (error) => error.cause.code,
  )

async function emptyStore() {
  const folder = scratchPath()
  await allOf(folder)
  return folder
}

/** The library as a second installation has it, with native binaries of its own. */
function secondCopy({ withLockBinary = true } = {}) {
  const [checkout, copy] = [fileURLToPath(new URL('../../..', import.meta.url)), scratchPath('copy')]
  for (const path of ['package.json', 'dist/bundle'])
    cpSync(join(checkout, path), join(copy, path), { recursive: true })
  mkdirSync(join(copy, 'node_modules'))
  const isCopied = (path) => withLockBinary || !path.endsWith('fs-native-extensions.node')
  for (const name of readdirSync(join(checkout, 'node_modules'))) {
    const [from, to] = [checkout, copy].map((root) => join(root, 'node_modules', name))
    if (!['real-classic-level', 'fs-native-extensions'].includes(name)) symlinkSync(from, to)
    else cpSync(from, to, { recursive: true, dereference: true, filter: isCopied })
  }
  return import(pathToFileURL(join(copy, 'dist/bundle/index.js')).href)
}

const outcomeOf = (db) =>
  db.open().then(
    () => 'opened',
    (error) => error.cause.code,
  )

/** Version 0.1.0 locks by opening a LevelDB database at this path. */
const releasedLock = (folder, name = '') =>
  new ClassicLevel(join(folder, 'writer.lock', name), { multithreading: true })

const lockFilesOf = (folder) =>
  ['OWNER', 'LOCK'].flatMap((name) => ['', 'recovery'].map((gate) => join(folder, 'writer.lock', gate, name)))

test('a second writer is refused from anywhere, and the first keeps its lock', async (t) => {
  const [folder, link] = [scratchPath(), scratchPath()]
  await using(folder, {}, async (db) => {
    symlinkSync(folder, link)
    await db.put('a', '1')
    for (const path of [folder, link, `${folder}/`, relative('.', folder)]) t.is(await fromHere(path), 'LEVEL_LOCKED')
    t.is(await fromThread(link), 'LEVEL_LOCKED')
    await t.throwsAsync(LearnedLevel.destroy(folder), { code: 'LEVEL_LOCKED' })
    await t.throwsAsync(LearnedLevel.verify(folder, { repair: true }), { code: 'LEVEL_LOCKED' })
    await Promise.all([db.verify(), db.backup(scratchPath()), LearnedLevel.recover(folder)])
    t.is(await fromProcess(folder), 'LEVEL_LOCKED')
    await db.put('b', '2')
  })
  // Neither of these closes the store: ending is enough.
  t.is(await fromThread(folder), 'opened')
  t.is(await fromProcess(folder), 'opened')
  t.is((await allOf(folder)).length, 2)
})

test('of writers that start together, exactly one gets the store', async (t) => {
  for (const folder of [scratchPath(), await crashedStore(puts(1, 'a'), puts(1, 'b'))]) {
    const writers = Array.from({ length: 6 }, () => new LearnedLevel(folder))
    const outcomes = await Promise.all(writers.map((db) => db.open().catch((error) => error.cause.code)))
    t.deepEqual(outcomes.filter(Boolean), Array(5).fill('LEVEL_LOCKED'))
    await Promise.all(writers.map((db) => db.close()))
  }
})

test('a second installed copy is refused, and waits for a writer that is closing', async (t) => {
  const [other, folder] = [await secondCopy(), await emptyStore()]
  const lock = await Lock.acquire(folder)
  t.is(await outcomeOf(new other.LearnedLevel(folder)), 'LEVEL_LOCKED')
  t.is(await fromProcess(folder), 'LEVEL_LOCKED')
  const next = new other.LearnedLevel(folder)
  lock.beginClosing()
  setTimeout(() => void lock.release(), 500)
  t.is(await outcomeOf(next), 'opened')
  t.is(await fromHere(folder), 'LEVEL_LOCKED')
  await next.close()
})

test('a writer that copies or reads its own folder keeps its lock, and the copy is free', async (t) => {
  const [folder, copy] = [scratchPath(), scratchPath()]
  await using(folder, {}, async (db) => {
    await db.put('a', '1', { sync: true })
    cpSync(folder, copy, { recursive: true })
    fingerprint(folder)
    t.is(await fromProcess(folder), 'LEVEL_LOCKED')
    t.is(await fromThread(folder), 'LEVEL_LOCKED')
    t.is(await outcomeOf(releasedLock(folder)), 'LEVEL_LOCKED')
    t.deepEqual(await allOf(copy), [['a', '1']])
  })
})

test('the lock goes when its process is killed, and a child process does not inherit it', async (t) => {
  const folder = scratchPath()
  const code = `await new lib.LearnedLevel(input).open()
    const { spawn } = await import('node:child_process')
    console.log(spawn(process.execPath, ['--eval', 'setTimeout(() => {}, 120_000)'], { stdio: 'ignore' }).pid)`
  const writer = spawn(process.execPath, scriptArguments(code, folder), { stdio: ['ignore', 'pipe', 'inherit'] })
  const [child] = await once(writer.stdout, 'data')
  t.teardown(() => process.kill(Number(child)))
  t.is(await fromHere(folder), 'LEVEL_LOCKED')
  writer.kill('SIGKILL')
  await once(writer, 'exit')
  t.is(await fromHere(folder), 'opened')
})

test('a store that nothing refers to any more keeps its lock', async (t) => {
  const code = `await new lib.LearnedLevel(input).open()
    for (let i = 0; i < 3; i++) await gc({ type: 'major', execution: 'async' })
    console.log(await ${TRY_TO_OPEN})`
  const outcome = await run(process.execPath, ['--expose-gc', ...scriptArguments(code, scratchPath())])
  t.deepEqual(outcome, { status: 0, stdout: 'LEVEL_LOCKED\n', stderr: '' })
})

test('a writer of version 0.1.0 keeps us out however often we try, and we keep it out', async (t) => {
  const folder = await emptyStore()
  const released = releasedLock(folder)
  await released.open()
  for (const attempt of [fromHere, fromHere, fromProcess, fromHere]) t.is(await attempt(folder), 'LEVEL_LOCKED')
  await released.close()
  await using(folder, {}, async () => t.is(await outcomeOf(released), 'LEVEL_LOCKED'))
  t.is(await outcomeOf(released), 'opened')
  await released.close()
})

test('the recovery gate is shared with version 0.1.0', async (t) => {
  const folder = await emptyStore()
  const released = releasedLock(folder, 'recovery')
  await released.open()
  const order = []
  const passed = withRecoveryLock(folder, async () => order.push(await outcomeOf(released)))
  t.is(await fromProcess(folder), 'opened')
  order.push('released')
  await released.close()
  await passed
  t.deepEqual(order, ['released', 'LEVEL_LOCKED'])
})

test('without a binary for the platform, writers still keep each other out', async (t) => {
  const [other, folder] = [await secondCopy({ withLockBinary: false }), scratchPath()]
  const first = new other.LearnedLevel(folder)
  t.is(await outcomeOf(first), 'opened')
  t.is(await outcomeOf(new other.LearnedLevel(folder)), 'LEVEL_LOCKED')
  for (const attempt of [fromHere, fromProcess]) t.is(await attempt(folder), 'LEVEL_LOCKED')
  await first.close()
  await other.LearnedLevel.destroy(folder)
  t.false(existsSync(folder))
})

testWithStrace('a system whose locks cannot belong to a descriptor still has one writer', async (t) => {
  const folder = await emptyStore()
  const owners = lockFilesOf(folder).filter((path) => path.endsWith('OWNER'))
  const script = scriptArguments(`console.log(await ${TRY_TO_OPEN}, await ${TRY_TO_OPEN})`, folder)
  const { stdout } = await run('strace', [...failingLocks('EINVAL', owners), process.execPath, ...script])
  t.is(stdout, 'opened LEVEL_LOCKED\n')
})

testWithStrace('a file system with no locks gives an error that says so', async (t) => {
  for (const code of ['ENOLCK', 'ENOSYS', 'EOPNOTSUPP', 'EINVAL']) {
    // The crashed store is opened behind the gate, for which everyone waits.
    for (const folder of [await emptyStore(), await crashedStore(puts(1, 'a'), puts(1, 'b'))]) {
      const command = [process.execPath, MAIN, 'compact', folder]
      const { status, stderr } = await run('strace', [...failingLocks(code, lockFilesOf(folder)), ...command])
      t.is(status, 1)
      t.regex(stderr, /cannot be locked.*file system may have no locks/)
    }
  }
})

test('an opener waits for a lock that starts closing just after it was refused', async (t) => {
  const folder = await emptyStore()
  const first = await Lock.acquire(folder)
  const waiting = [Lock.acquire(folder).catch(unlessLocked), Lock.acquire(folder).catch(unlessLocked)]
  setTimeout(() => first.beginClosing(), 1)
  setTimeout(() => void first.release(), 300)
  const taken = (await Promise.all(waiting)).filter(Boolean)
  t.is(taken.length, 1)
  await taken[0].release()
})

test('a lock that is being removed is never held twice', async (t) => {
  const folder = await emptyStore()
  const code = `const { Lock, unlessLocked } = await import(new URL('engine/fs/lock.js', '${LIBRARY}'))
    const fs = await import('node:fs')
    for (let held = 0; held < 200; ) {
      const lock = await Lock.acquire(input).catch(unlessLocked)
      if (!lock) continue
      fs.mkdirSync(input + '/held')
      await new Promise((resolve) => setTimeout(resolve, held++ % 2))
      fs.rmdirSync(input + '/held')
      await lock.remove()
    }`
  const outcomes = await Promise.all([1, 2, 3].map(() => runScript(code, folder)))
  for (const outcome of outcomes) t.deepEqual(outcome, { status: 0, stdout: '', stderr: '' })
})
