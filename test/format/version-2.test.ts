// The stores that have what version 2 added.
import { join } from 'node:path'
import test from 'ava'
import { readManifest } from '../../src/engine/version/manifest.js'
import { canonical, KmerLevel, Topics } from '../../src/index.js'
import { copyOf, pathEnding, using } from '../engine/durability/stores.js'
import {
  CLEARED,
  CORRECTION,
  DELETED_KMER,
  DOCUMENTS,
  ENTRIES,
  fixturesOf,
  GENOMES,
  LATE_ENTRIES,
  LONG_K,
} from './contents.js'

const FIXTURES = fixturesOf(2)

test('packs, bulky leaves, a cleared range and an intake', async (t) => {
  const folder = join(FIXTURES, 'packed')
  const [{ tables, cleared }] = readManifest(folder).runs
  t.true(tables[0].savedBytes > 0 && cleared.length === 2 && pathEnding(folder, '.intake') !== undefined)
  const expected = [
    ...ENTRIES.filter(([key]) => key < CLEARED.gte),
    ...LATE_ENTRIES,
    ...ENTRIES.filter(([key]) => key >= CLEARED.lt),
  ]
  const holdsAll = async (db) => {
    t.deepEqual(await db.iterator().all(), expected)
    t.deepEqual(
      await db.keys().all(),
      expected.map(([key]) => key),
    )
    t.deepEqual(await db.getMany(['doc 1000', 'doc 2500', 'doc 6999']), [ENTRIES[0][1], undefined, ENTRIES[5999][1]])
  }
  await using(folder, { readOnly: true }, holdsAll)
  await using(copyOf(folder), {}, (db) =>
    holdsAll(db)
      .then(() => db.compact())
      .then(() => holdsAll(db)),
  )
})

test('the sequence layout, with heavy seeds, a stamped delete and a taxonomy', async (t) => {
  const db = new KmerLevel(join(FIXTURES, 'sequence'), { readOnly: true })
  await db.open()
  const counts = new Map()
  for (const { name, sequence } of GENOMES) {
    t.is(db.sequence(name), sequence)
    for (let offset = 0; offset + LONG_K <= sequence.length; offset++) {
      const kmer = sequence.slice(offset, offset + LONG_K)
      if (!kmer.includes('N')) counts.set(canonical(kmer), (counts.get(canonical(kmer)) ?? 0) + 1)
    }
  }
  counts.set(canonical(DELETED_KMER), 0)
  t.deepEqual(
    Array.from(counts.keys(), (kmer) => db.count(kmer)),
    [...counts.values()],
  )
  t.deepEqual(
    [...new Set((await db.stats()).tables.map(({ keyspace }) => keyspace))].sort((a, b) => a - b),
    [0, 1, 2],
  )
  t.like(db.classify(GENOMES[0].sequence.slice(0, 150)), { classes: ['first', 'second'], ancestor: 'Escherichia' })
  await db.close()
})

test('topics with ids, fitted scores and a correction', async (t) => {
  const topics = new Topics(copyOf(join(FIXTURES, 'tickets')))
  await topics.open()
  for (const { topic, text } of DOCUMENTS) {
    t.is(topics.classify(text).topic, topic)
    t.true(topics.classify(text).score > 0.8)
  }
  t.like(topics.explain(CORRECTION.text), { topic: CORRECTION.topic, corrected: true })
  await topics.unlearn(CORRECTION.id)
  t.is(topics.classify(CORRECTION.text).topic, 'sport')
  await topics.close()
})
