// Bulk indexing, class removal, learning, merging and model swaps happen entirely or not at all.
import './in-memory.js'
import test from 'ava'
import { Pool } from '../../../src/runtime/pool.js'
import { KmerLevel, LearnedLevel, Topics } from '../../../src/index.js'
import { randomBases } from '../../support/dna.js'
import { scratchPath } from '../../support/scratch.js'
import { failInTurn, losePowerInTurn } from './fault-runs.js'
import { puts } from './stores.js'

// Retraining has threads of its own, which would not feel the simulated disk.
Pool.prototype.run = async (task, input) => task.run(input)

const STRIDE = Number(process.env.FAULT_STRIDE ?? 3)
const published = (call) => (db) => call(db).then(() => true)
const journalled = (call) => (db) => call(db).then(() => false)

const kmers = {
  construct: (folder, options) => new KmerLevel(folder, { k: 5, threads: 0, ...options }),
  calls: [
    journalled((db) => db.append('ACGTA', [7], { class: 'notes' })),
    published((db) => db.index([{ name: 'one', sequence: 'ACGTACGGTCA' }], { class: 'a' })),
    published((db) => db.index([{ name: 'two', sequence: 'GGTCATTTACG' }], { class: 'b' })),
    published((db) => db.index([{ name: 'three', sequence: 'CCCCCACGTAT' }], { class: 'a', replace: true })),
    published((db) => db.removeClass('b')),
    published((db) => db.compact()),
    published((db) => db.clear()),
  ],
  async contentsOf(db) {
    const entries = await db.iterator().all()
    return JSON.stringify([db.classes(), db.sequences(), entries, entries.map(([kmer]) => db.locate(kmer))])
  },
}

/** The repeat has heavy seeds, so that a load writes all its kinds of file. */
const load = (seed, options) => (db) =>
  db.index([{ name: `s${seed}`, sequence: randomBases(40, seed) + 'AC'.repeat(50) }], {
    layout: 'sequence',
    ...options,
  })

const sequences = {
  ...kmers,
  construct: (folder, options) => new KmerLevel(folder, { k: 21, canonical: true, threads: 0, ...options }),
  calls: [
    published(load(1, { class: 'a' })),
    journalled((db) => db.del(randomBases(21, 1))),
    published(load(2, { class: 'b' })),
    published(load(3, { class: 'a', replace: true })),
    published((db) => db.compact()),
    published((db) => db.clear()),
  ],
}

const shards = await Promise.all(
  [1, 2].map(async (index) => {
    const db = kmers.construct(scratchPath())
    await db.index([{ name: 'one', sequence: 'ACGTACGGTCATTTTAC' }], { shard: { index, count: 2 } })
    return db.close().then(() => db.location)
  }),
)

const merge = {
  ...kmers,
  calls: [published((db) => db.merge(shards)), journalled((db) => db.append('ACGTA', [7], { class: 'notes' }))],
}

const wholeStores = await Promise.all(
  ['sequence', 'rows'].map(async (layout, seed) => {
    const db = sequences.construct(scratchPath())
    await load(seed + 1, { class: layout, layout })(db)
    return db.close().then(() => db.location)
  }),
)

const mergeWhole = {
  ...sequences,
  calls: [published((db) => db.merge(wholeStores)), journalled((db) => db.del(randomBases(21, 1)))],
}

/** Each table has its old model or its new one, and the same rows. */
const retrain = {
  construct: (folder, options) => new LearnedLevel(folder, { threads: 0, ...options }),
  calls: [
    journalled((db) => db.batch(puts(300, 'value'))),
    published((db) => db.retrain({ backend: 'wasm', force: true })),
  ],
  async contentsOf(db) {
    const found = await db.getMany(puts(300, 'value').map(({ key }) => key))
    const kinds = db.store.versions.current.tables.map(({ model }) => model.provenance.kind)
    return JSON.stringify([found, kinds.includes('tables')])
  },
}

const topics = {
  construct: (folder, options) => new Topics(folder, { threads: 0, ...options }),
  calls: [
    journalled((db) =>
      db.learn([
        { topic: 'sport', text: 'a late goal' },
        { topic: 'food', text: 'butter' },
      ]),
    ),
    journalled((db) => db.learn([{ topic: 'space', text: 'a late orbit' }])),
    published((db) => db.remove('food')),
  ],
  contentsOf: async (db) =>
    JSON.stringify([db.stats().topics, ['goal', 'butter', 'orbit'].map((word) => db.classify(word).topic)]),
}

/** The states are those of a run in which nothing goes wrong. */
async function withStates(scenario) {
  const db = scenario.construct(scratchPath())
  await db.open()
  const states = [await scenario.contentsOf(db)]
  for (const call of scenario.calls) states.push(await call(db).then(() => scenario.contentsOf(db)))
  await db.close()
  return { ...scenario, states }
}

for (const [name, scenario] of Object.entries({ kmers, sequences, topics, merge, mergeWhole, retrain })) {
  test.serial(`${name}: a store comes through a failure at any step`, async (t) => {
    t.true((await failInTurn(t, await withStates(scenario), { stride: scenario.calls.length > 2 ? STRIDE : 1 })) > 5)
  })

  test.serial(`${name}: a store comes through power loss at any step`, async (t) => {
    t.true((await losePowerInTurn(t, await withStates(scenario))) > Math.min(2, scenario.calls.length - 1))
  })
}
