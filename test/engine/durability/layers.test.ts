// Bulk indexing, class removal and learning happen entirely or not at all.
import './in-memory.js'
import test from 'ava'
import { KmerLevel, Topics } from '../../../src/index.js'
import { scratchPath } from '../../support/scratch.js'
import { failInTurn, losePowerInTurn } from './fault-runs.js'

const STRIDE = Number(process.env.FAULT_STRIDE ?? 3)
const published = (call) => (db) => call(db).then(() => true)
const journalled = (call) => (db) => call(db).then(() => false)

const kmers = {
  construct: (folder) => new KmerLevel(folder, { k: 5, threads: 0 }),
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

const topics = {
  construct: (folder) => new Topics(folder, { threads: 0 }),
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

for (const [name, scenario] of Object.entries({ kmers, topics })) {
  test.serial(`a store of ${name} comes through a failure at any step`, async (t) => {
    t.true((await failInTurn(t, await withStates(scenario), { stride: STRIDE })) > 5)
  })

  test.serial(`a store of ${name} comes through power loss at any step`, async (t) => {
    t.true((await losePowerInTurn(t, await withStates(scenario))) > 2)
  })
}
