// Long work on the calling thread lets the event loop go round.
import test from 'ava'
import { randomBases, textOf } from '../support/dna.js'
import { storeOf } from './classify/genomes.js'

const genome = randomBases(200_000, 1)

async function drain(chunks) {
  for await (const _ of chunks);
}

const QUIET_CALLS = {
  dump: (db, options) => drain(db.dump({ ...options, positions: true, lower: 2 })),
  query: (db, options) =>
    drain(db.query({ sequences: [{ sequence: randomBases(100_000, 2) }] }, { ...options, positions: true })),
}

for (const [name, call] of Object.entries(QUIET_CALLS)) {
  test.serial(`${name} gives turns while it finds nothing`, async (t) => {
    const db = await storeOf(t, { genome })
    await call(db, {})
    let turns = 0
    let next = setImmediate(function count() {
      turns++
      next = setImmediate(count)
    })
    await call(db, {})
    clearImmediate(next)
    t.true(turns >= 3, `${turns} turns`)
  })
}

test('iterators that wait for the same k-mers to be sorted each get them all', async (t) => {
  const db = await storeOf(t, { genome })
  const expected = Array.from({ length: genome.length - 30 }, (_, at) => genome.slice(at, at + 31))
  const bounds = ['AC', 'GGT', 'AC', 'TTTT']
  const lists = await Promise.all(bounds.map((gte) => db.keys({ gte, limit: 50 }).all()))
  const all = await db.keys().all()
  t.is(all.length, new Set(expected).size)
  t.deepEqual(
    lists,
    bounds.map((gte) => all.filter((kmer) => kmer >= gte).slice(0, 50)),
  )
})

test('k-mers that crowd into one head come in order, with their positions, to iterators that take turns', async (t) => {
  const tails = randomBases(400_000, 3).match(/.{20}/g)
  const sequence = `${tails.map((tail) => `AAAAAAAAAA${tail}`).join('')}${'A'.repeat(20_000)}`
  const [packed, rows] = await Promise.all(['sequence', 'rows'].map((layout) => storeOf(t, { sequence }, { layout })))
  for (const options of [{}, { reverse: true }, { minCount: 2 }]) {
    const read = async (db) => JSON.stringify(await db.iterator({ ...options, lt: 'AAAAAAAC' }).all())
    const expected = await read(rows)
    t.true((await Promise.all([read(packed), read(packed)])).every((entries) => entries === expected))
  }
  t.true((await textOf(packed.dump())) === (await textOf(rows.dump())))
})
