// Each step of a workload that touches the disk is made to fail, and is separately taken for the moment of power loss.
import { createHash } from 'node:crypto'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { hasCode } from '../../../src/errors.js'
import { LearnedLevel } from '../../../src/index.js'
import { seededRandom } from '../../../src/models/random.js'
import { FAULT, SimulatedDisk, withImage } from './simulated-disk.js'
import { contentsOf, contentsOnce, Model, perform, stepOf } from './workload.js'

const OPTIONS = { threads: 0, writeBufferSize: 600 }
const STORE = join('new', 'store')
const WORKLOAD = { seed: Number(process.env.FAULT_SEED ?? 2) }
const STEPS = 22

/** Runs the workload until a call fails. */
async function run(folder, progress) {
  const db = new LearnedLevel(folder, OPTIONS)
  try {
    await db.open()
    while (progress.tried < STEPS) {
      const durable = await perform(db, stepOf(WORKLOAD, progress.tried++))
      progress.acknowledged = progress.tried
      if (durable) progress.durable = progress.tried
    }
    await db.close()
    progress.durable = STEPS
  } catch (error) {
    progress.error = error
    progress.visible = db.status === 'open' ? await contentsOf(db) : undefined
    await db.close().catch(() => {})
  }
}

const newProgress = () => ({ tried: 0, acknowledged: 0, durable: 0 })

function checkImage(image, bounds) {
  return withImage(image, async (root) => {
    const contents = await contentsOnce(new LearnedLevel(join(root, STORE), OPTIONS))
    for (const { durable, tried } of bounds) new Model(WORKLOAD).explain(contents, durable, tried)
    return contents
  })
}

test.serial('the workload has every kind of step', (t) => {
  const model = new Model(WORKLOAD)
  const kinds = Array.from({ length: STEPS }, (_, number) => {
    const { type, sync, name } = stepOf(WORKLOAD, number)
    if (type === 'removeClass' && !model.advanceTo(number).classes.has(name)) return 'batch'
    return sync ? 'sync' : type
  })
  t.deepEqual([...new Set<string>(kinds)].sort(), ['batch', 'compact', 'flush', 'import', 'removeClass', 'sync'])
})

for (const [name, fails] of Object.entries({
  once: (step, first) => step === first,
  'from then on': (step, first) => step >= first,
})) {
  test.serial(`every write, sync, rename and removal fails in turn, ${name}`, async (t) => {
    const random = seededRandom(1)
    let rejections = 0
    // Failing for good differs only in how the store cleans up, so a sample of the steps will do.
    for (let first = 0, reached = true; reached; first += name === 'once' ? 1 : 3) {
      const simulated = new SimulatedDisk()
      const folder = join(simulated.root, STORE)
      const progress = newProgress()
      try {
        simulated.beforeStep = (step) => fails(step, first)
        await run(folder, progress)
        reached = simulated.steps > first
        const { error, visible, acknowledged, tried } = progress
        if (error) {
          rejections++
          t.true(hasCode(error, 'LEVEL_IO_ERROR'), error.stack)
          t.regex(`${error.message} ${error.cause?.message}`, new RegExp(FAULT))
        }
        if (visible) new Model(WORKLOAD).explain(visible, acknowledged, acknowledged)

        // The power may also fail while the store is being recovered.
        const images = []
        simulated.beforeStep = () => void images.push(simulated.image(random))
        new Model(WORKLOAD).explain(await contentsOnce(new LearnedLevel(folder, OPTIONS)), acknowledged, tried)
        simulated.beforeStep = () => false
        if (images.length > 0) await checkImage(images[Math.floor(random() * images.length)], [progress])

        const { tables, damage } = await LearnedLevel.verify(folder, { threads: 0, repair: true })
        t.deepEqual(damage, [])
        t.is(readdirSync(folder).length, 2 * tables + 3, `leftovers among ${readdirSync(folder).join()}`)
      } catch (error) {
        throw new Error(`failing step ${first}: ${error.message}`, { cause: error })
      } finally {
        simulated.remove()
      }
    }
    t.true(rejections > 30)
    t.log(`${rejections} failures reached the caller`)
  })
}

test.serial('power loss at every step keeps all that was synced, and a whole number of writes after it', async (t) => {
  const simulated = new SimulatedDisk()
  const progress = newProgress()
  const random = seededRandom(2)
  const cases = new Map()
  simulated.beforeStep = () => {
    for (const survival of [() => 0, (what) => Number(what === 'name'), random]) {
      const image = simulated.image(survival)
      const hash = createHash('md5')
      for (const [path, bytes = ''] of image) hash.update(path).update(bytes)
      const key = hash.digest('hex')
      if (!cases.has(key)) cases.set(key, { image, bounds: [] })
      cases.get(key).bounds.push({ ...progress })
    }
  }
  await run(join(simulated.root, STORE), progress)
  simulated.beforeStep()
  simulated.remove()
  t.is(progress.error, undefined)
  const outcomes = new Set()
  for (const { image, bounds } of cases.values()) outcomes.add(await checkImage(image, bounds))
  t.true(outcomes.size > STEPS / 3)
  t.log(`${cases.size} images of ${simulated.steps} steps`)
})

test.serial('a failed flush in the background rejects the next write, or else close', async (t) => {
  for (const witness of [(db) => db.put('d', '4'), (db) => db.close()]) {
    const simulated = new SimulatedDisk()
    const db = new LearnedLevel(join(simulated.root, STORE), { threads: 0, writeBufferSize: 1 })
    await db.put('a', '1')
    await db.put('b', '2')
    simulated.beforeStep = () => true
    void db.store.writer.committer.flush()
    while (!db.store.writer.health.failed) await new Promise(setImmediate)
    simulated.beforeStep = () => false
    await t.throwsAsync(witness(db), { code: 'LEVEL_IO_ERROR', message: new RegExp(FAULT) })
    await db.close()
    await db.open()
    t.deepEqual(await db.values().all(), ['1', '2'])
    await db.close()
    simulated.remove()
  }
})
