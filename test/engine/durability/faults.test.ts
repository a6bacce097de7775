import './in-memory.js'
import { join } from 'node:path'
import test from 'ava'
import { disk, ioError } from '../../../src/engine/fs/disk.js'
import { readManifest } from '../../../src/engine/version/manifest.js'
import { LearnedLevel } from '../../../src/index.js'
import { scratchPath } from '../../support/scratch.js'
import { failInTurn, losePowerInTurn } from './fault-runs.js'
import { FAULT, SimulatedDisk } from './simulated-disk.js'
import { using } from './stores.js'
import { contentsOf, Model, perform, stepOf } from './workload.js'

const WORKLOAD = { seed: Number(process.env.FAULT_SEED ?? 2) }
const STEPS = 22

function scenarioOf(workload, writeBufferSize) {
  return {
    construct: (folder, options) => new LearnedLevel(folder, { threads: 0, writeBufferSize, ...options }),
    calls: Array.from({ length: STEPS }, (_, number) => (db) => perform(db, stepOf(workload, number))),
    contentsOf,
    states: Array.from({ length: STEPS + 1 }, (_, steps) => new Model(workload).advanceTo(steps).contents),
  }
}

const scenario = scenarioOf(WORKLOAD, 600)
/** Runs of writes that wait in intakes of several sectors, and that syncs and full buffers take to LevelDB. */
const loneWrites = scenarioOf({ ...WORKLOAD, rareShare: 0, syncShare: 0.1, valueBytes: 200 }, 3000)

test.serial('the workload has every kind of step', (t) => {
  const model = new Model(WORKLOAD)
  const kinds = Array.from({ length: STEPS }, (_, number) => {
    const { type, sync, name } = stepOf(WORKLOAD, number)
    if (type === 'removeClass' && !model.advanceTo(number).classes.has(name)) return 'batch'
    return sync ? 'sync' : type
  })
  t.deepEqual([...new Set<string>(kinds)].sort(), [
    'batch',
    'compact',
    'compactRange',
    'flush',
    'import',
    'removeClass',
    'sync',
  ])
})

test.serial('every write, sync, rename and removal fails in turn, and nothing acknowledged is lost', async (t) => {
  t.true((await failInTurn(t, scenario)) > 100)
})

test.serial('the same holds when the disk then stays broken', async (t) => {
  t.true((await failInTurn(t, scenario, { stride: 5, forGood: true })) > 20)
})

test.serial('power loss at every step keeps all that was synced, and a whole number of writes after it', async (t) => {
  t.true((await losePowerInTurn(t, scenario)) > STEPS / 3)
})

test.serial('the same failures, and power loss, among writes that wait in an intake', async (t) => {
  const simulated = new SimulatedDisk()
  let waited = 0
  await using(join(simulated.root, 'store'), { writeBufferSize: 3000 }, async (db) => {
    for (const call of loneWrites.calls) {
      await call(db)
      if (simulated.image(() => 1).some(([path]) => path.endsWith('.intake'))) waited++
    }
  })
  simulated.remove()
  t.true(waited > STEPS / 2, `only ${waited} waited`)
  t.true((await failInTurn(t, loneWrites)) > 50)
  t.true((await failInTurn(t, loneWrites, { stride: 5, forGood: true })) > 10)
  t.true((await losePowerInTurn(t, loneWrites)) > STEPS / 3)
})

test.serial('a class is in no manifest before its first rows are', async (t) => {
  await using(scratchPath(), { writeBufferSize: 1 }, async (db) => {
    const { publisher } = db.store.writeSide
    await db.append('key', 'part', { class: 'unflushed' })
    // As a compaction would.
    await publisher.publish(() => ({}))
    const named = () => readManifest(db.location).classes.map(({ name }) => name)
    t.deepEqual(named(), [])
    await db.flush()
    t.deepEqual(named(), ['unflushed'])
  })
})

test.serial('a failed flush in the background rejects the next write, or else close', async (t) => {
  for (const witness of [(db) => db.put('d', '4'), (db) => db.close()]) {
    const simulated = new SimulatedDisk()
    const db = new LearnedLevel(join(simulated.root, 'store'), { threads: 0, writeBufferSize: 1 })
    await db.put('a', '1')
    await db.put('b', '2')
    simulated.beforeStep = () => true
    void db.store.writeSide.committer.flush()
    while (!db.store.writeSide.health.failed) await new Promise(setImmediate)
    simulated.beforeStep = () => false
    await t.throwsAsync(witness(db), { code: 'LEVEL_IO_ERROR', message: new RegExp(FAULT) })
    await db.close()
    await db.open()
    t.deepEqual(await db.values().all(), ['1', '2'])
    await db.close()
    simulated.remove()
  }
})

test.serial(
  'a copy of the manifest that cannot be replaced fails no write, and is mended by the next open',
  async (t) => {
    const [folder, { rename }] = [scratchPath(), disk]
    t.teardown(() => (disk.rename = rename))
    disk.rename = (from, to) => {
      if (to.endsWith('manifest-copy.pb')) throw ioError(to, new Error(FAULT))
      rename(from, to)
    }
    for (const key of 'ab') await using(folder, {}, (db) => db.put(key, key).then(() => db.compact()))
    disk.rename = rename
    t.deepEqual(await using(folder, {}, (db) => db.keys().all()), ['a', 'b'])
    t.deepEqual((await LearnedLevel.verify(folder)).damage, [])
  },
)
