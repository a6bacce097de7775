import { once } from 'node:events'
import { symlinkSync } from 'node:fs'
import { relative } from 'node:path'
import { Worker } from 'node:worker_threads'
import test from 'ava'
import { LearnedLevel } from '../../src/index.js'
import { scratchPath } from '../support/scratch.js'
import { LIBRARY, runScript } from './durability/scripts.js'
import { allOf, crashedStore, puts, using } from './durability/stores.js'

const TRY_TO_OPEN = `new lib.LearnedLevel(input).open().then(() => 'opened', (error) => error.cause.code)`

const fromProcess = async (folder) => (await runScript(`console.log(await ${TRY_TO_OPEN})`, folder)).stdout.trim()

async function fromThread(folder) {
  const code = `const { parentPort, workerData: input } = require('node:worker_threads')
    import('${LIBRARY}').then((lib) => ${TRY_TO_OPEN}).then((outcome) => parentPort.postMessage(outcome))`
  const worker = new Worker(code, { eval: true, workerData: folder })
  const [outcome] = await once(worker, 'message')
  await worker.terminate()
  return outcome
}

const fromHere = (folder) =>
  allOf(folder).then(
    () => 'opened',
    (error) => error.cause.code,
  )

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
