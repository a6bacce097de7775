import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { filledStore, openStore, putAll, skewedKeys } from '../support/filled.js'
import { scratchPath } from '../support/scratch.js'

const keys = skewedKeys(150_000)
const absent = skewedKeys(2000, 2).map((key) => `${key}00`)
const few = keys.slice(0, 3000)
const wasm = { backend: 'wasm' }

const files = (db, suffix) => readdirSync(db.location).filter((name) => name.endsWith(suffix))
const contents = (db, suffix) => files(db, suffix).map((name) => readFileSync(join(db.location, name), 'latin1'))
const models = async (db) => (await db.stats()).tables.map(({ model }) => model)
const answersRightly = (db, stored) =>
  stored.every((key) => db.getSync(key) === key.slice(4)) && absent.every((key) => db.getSync(key) === undefined)

test.serial('retraining lowers the cost for good, and changes no row and no answer', async (t) => {
  const db = await filledStore(keys)
  const rows = contents(db, '.table')
  const progress = []
  const report = await db.retrain({ ...wasm, seed: 9, onProgress: (step) => progress.push(step) })
  t.like(report, {
    backend: 'wasm',
    device: 'CPU (WebAssembly)',
    model: 'tables',
    adopted: true,
    trained: report.after,
  })
  t.true(report.after < 0.97 * report.before)
  t.is(progress.at(-1).done, progress.at(-1).total)
  t.true(answersRightly(db, keys))
  t.true(contents(db, '.table').join() === rows.join())
  await db.close()

  await db.open()
  t.like(await models(db), [{ kind: 'tables', seed: 9, device: report.device }])
  t.true(answersRightly(db, keys))
  t.like(await db.retrain({ ...wasm, seed: 9 }), { adopted: false, before: report.after, after: report.after })

  const added = skewedKeys(20_000, 3)
  await putAll(db, added)
  await db.compact()
  for (const { kind, cost } of await models(db)) t.true(kind === 'tables' && cost < report.before)
  t.true(answersRightly(db, [...keys, ...added]))
  await db.close()
})

test.serial('text keys are retrained too', async (t) => {
  const db = await openStore(scratchPath(), { keyEncoding: 'utf8' })
  const times = Array.from(
    { length: 60_000 },
    (_, i) => `sensor-${i % 3}/${new Date(1.7e12 + i * 77_000).toISOString()}`,
  )
  await db.batch(times.map((key) => ({ type: 'put', key, value: key.repeat(4) })))
  const { before, after } = await db.retrain(wasm)
  t.true(after < before - 1)
  t.true(times.every((key) => db.getSync(key) === key.repeat(4) && db.getSync(`${key}!`) === undefined))
  await db.close()
})

test.serial('a worse model is adopted only by force, and compaction drops it', async (t) => {
  const db = await filledStore(few)
  const snapshots = contents(db, '.model')
  const refused = await db.retrain({ ...wasm, model: 'rmi' })
  t.true(refused.trained > refused.before)
  t.regex(refused.summary, /^The old models were kept, since the new are no faster/)
  t.like(refused, { adopted: false, after: refused.before })
  t.deepEqual(contents(db, '.model'), snapshots)

  t.like(await db.retrain({ ...wasm, model: 'rmi', force: true }), { adopted: true, after: refused.trained })
  t.like(await models(db), [{ kind: 'rmi' }])
  t.true(answersRightly(db, few))
  await putAll(db, few.slice(0, 100))
  await db.compact()
  t.like(await models(db), [{ kind: 'counted' }])
  await db.close()
})

test.serial('reads and writes go on, and a table that is compacted away is followed by its successor', async (t) => {
  const db = await filledStore(keys, { threads: 0 })
  let meanwhile: Promise<boolean>
  const interfere = async () => {
    await putAll(db, few)
    await db.compact()
    return answersRightly(db, few)
  }
  const stages = new Set()
  const onProgress = ({ stage }) => {
    stages.add(stage)
    meanwhile ??= interfere()
  }
  // The neural model trains long enough for the compaction to end first.
  const report = await db.retrain({ ...wasm, model: 'rmi', force: true, onProgress })
  t.true(await meanwhile)
  t.is(stages.size, 2)
  t.deepEqual(report.tables, { trained: 1, adopted: 1, diverged: 0 })
  t.like(await models(db), [{ kind: 'rmi' }])
  t.is(files(db, '.model').length, 1)
  await db.close()
})

test.serial('an abort signal or closing stops it, and nothing is adopted', async (t) => {
  const db = await filledStore(keys)
  const snapshots = contents(db, '.model')
  const slow = { ...wasm, model: 'rmi', force: true }
  const stopped = { code: 'LEVEL_ABORTED' }
  await t.throwsAsync(db.retrain({ signal: AbortSignal.abort() }), stopped)
  const stop = new AbortController()
  await t.throwsAsync(db.retrain({ ...slow, signal: stop.signal, onProgress: () => stop.abort() }), stopped)
  let closed: Promise<void>
  const close = () => {
    closed ??= db.close()
  }
  await t.throwsAsync(db.retrain({ ...slow, onProgress: close }), stopped)
  await closed
  t.deepEqual(contents(db, '.model'), snapshots)
  t.deepEqual(files(db, '.draft'), [])
})

test.serial('a lost snapshot is measured by stats, and written again', async (t) => {
  const db = await filledStore(few)
  await db.close()
  rmSync(join(db.location, files(db, '.model')[0]))
  await db.open()
  const [{ cost }] = await models(db)
  t.like(await db.retrain({ ...wasm, model: 'rmi' }), { adopted: false, before: cost })
  await db.close()
  t.is(files(db, '.model').length, 1)
})

test.serial('an empty store has nothing to train, and two calls at once take turns', async (t) => {
  const db = await filledStore([])
  const empty = await db.retrain(wasm)
  t.like(empty, {
    before: 0,
    after: 0,
    adopted: false,
    summary: 'The store has no tables, so there was nothing to train.',
  })
  await putAll(db, keys.slice(0, 30_000))
  const [first, second] = await Promise.all([db.retrain(wasm), db.retrain(wasm)])
  t.like(second, { before: first.after, adopted: false })
  await db.close()
})

test.serial('bad options, a missing backend and a read-only store are refused', async (t) => {
  const db = await filledStore(few)
  for (const options of [{ backend: 'tpu' }, { model: 'spline' }, { seed: -1 }, { threads: 0 }]) {
    await t.throwsAsync(db.retrain(options), { code: 'LEARNED_BAD_OPTION' })
  }
  await t.throwsAsync(db.retrain({ backend: 'cuda' }), { message: /npm install @tensorflow\/tfjs-node-gpu/ })
  await t.throwsAsync(db.retrain({ backend: 'webgpu' }), { message: /npm install \S+webgpu\S* webgpu / })
  const reader = await openStore(db.location, { readOnly: true })
  await t.throwsAsync(reader.retrain(), { code: 'LEVEL_READONLY' })
  await Promise.all([db.close(), reader.close()])
})

test.serial('the calling thread never loads TensorFlow, even to retrain', async (t) => {
  const db = await filledStore(few)
  await db.close()
  const script = `
    import { LearnedLevel } from 'learned-level'
    const db = new LearnedLevel(process.argv[1], { threads: 0 })
    await db.put('a', 'b')
    await db.compact()
    await db.retrain({ backend: 'wasm' })
    console.log(await db.get('a'), '_tfengine' in globalThis)
    await db.close()
    await import('@tensorflow/tfjs-core')
    console.log('_tfengine' in globalThis)`
  t.is(String(execFileSync(process.execPath, ['--input-type=module', '-e', script, db.location])), 'b false\ntrue\n')
})
