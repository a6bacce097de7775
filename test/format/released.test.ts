// Every release must open these stores, and find all that is in them.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { readManifest } from '../../src/engine/version/manifest.js'
import { KmerLevel, LearnedLevel, Topics } from '../../src/index.js'
import { copyOf, using } from '../engine/durability/stores.js'
import { contentsOf } from '../engine/durability/workload.js'
import { textOf } from '../support/dna.js'
import { scratchPath } from '../support/scratch.js'
import { BATCHES, DOCUMENTS, fixturesOf, K, SEQUENCES } from './contents.js'

const STORES = {
  1: ['counts', 'plain', 'positions', 'topics'],
  2: ['counts', 'packed', 'plain', 'positions', 'sequence', 'tickets', 'topics'],
}

const WINDOWS = SEQUENCES.flatMap(({ name, sequence }) =>
  Array.from({ length: sequence.length - K + 1 }, (_, offset) => ({
    name,
    offset,
    kmer: sequence.slice(offset, offset + K),
  })),
).filter(({ kmer }) => !kmer.includes('N'))

const reversed = (kmer) =>
  Array.from(kmer, (base) => 'TGCA'['ACGT'.indexOf(base)])
    .reverse()
    .join('')

for (const version of Object.keys(STORES)) {
  const FIXTURES = fixturesOf(version)

  test(`version ${version}: every file is sound`, async (t) => {
    t.deepEqual(readdirSync(FIXTURES).sort(), STORES[version])
    for (const name of readdirSync(FIXTURES)) t.deepEqual((await LearnedLevel.verify(join(FIXTURES, name))).damage, [])
  })

  test(`version ${version}: plain keys, classes and an unflushed journal`, async (t) => {
    const expected = await using(scratchPath(), {}, async (db) => {
      await db.batch(BATCHES.flat())
      await db.removeClass('removed')
      return contentsOf(db)
    })
    t.is(await using(join(FIXTURES, 'plain'), { readOnly: true }, contentsOf), expected)
    await using(copyOf(join(FIXTURES, 'plain')), {}, async (db) => {
      t.is(await db.get('key 5'), 'vvvvv+1+late')
      t.is(await contentsOf(db), expected)
      await db.compact()
      t.is(await contentsOf(db), expected)
    })
  })

  test(`version ${version}: k-mers with positions, and a retrained model`, async (t) => {
    const db = new KmerLevel(join(FIXTURES, 'positions'), { readOnly: true })
    // A model of version 1 gives way to a counted one.
    t.is((await db.stats()).tables[0].model.kind, version === '1' ? 'counted' : 'tables')
    for (const kmer of new Set(WINDOWS.map((window) => window.kmer))) {
      const places = WINDOWS.filter((window) => window.kmer === kmer)
      t.deepEqual(
        db.locate(kmer),
        places.map(({ name, offset }) => ({ class: name, sequence: name, offset, strand: '+' })),
      )
    }
    t.deepEqual(db.classify(SEQUENCES[1].sequence.slice(150)).classes, ['second'])
    await db.close()
  })

  test(`version ${version}: canonical k-mers with counts`, async (t) => {
    const db = new KmerLevel(join(FIXTURES, 'counts'), { readOnly: true })
    await db.open()
    for (const { kmer } of WINDOWS) {
      const strands = [kmer, reversed(kmer)]
      t.is(db.count(kmer), WINDOWS.filter((window) => strands.includes(window.kmer)).length)
    }
    await db.close()
  })

  test(`version ${version}: topics, from their filters and from their counts`, async (t) => {
    const topics = new Topics(copyOf(join(FIXTURES, 'topics')))
    await topics.open()
    for (const { topic, text } of DOCUMENTS) t.is(topics.classify(text).topic, topic)
    await topics.learn([{ topic: 'music', text: 'An oboe solo' }])
    for (const { topic, text } of DOCUMENTS) t.is(topics.classify(text).topic, topic)
    await topics.close()
  })

  test(`version ${version}: each takes new writes and loads, and compact rewrites all its files in the new format`, async (t) => {
    const added = { name: 'third', sequence: 'GATTACAGGATCCATTAG' }
    for (const name of ['positions', 'counts']) {
      const db = new KmerLevel(copyOf(join(FIXTURES, name)))
      const before = await textOf(db.dump())
      await db.compact()
      t.is(await textOf(db.dump()), before)
      const { runs, attachments } = readManifest(db.location)
      t.true([...runs.flatMap(({ tables }) => tables), ...attachments].every(({ id }) => id !== 0))
      await db.close()

      const mixed = new KmerLevel(copyOf(join(FIXTURES, name)))
      await mixed.index([added, SEQUENCES[0]], { class: 'new' })
      await mixed.append('GATTACAGGAT', name === 'counts' ? 1 : [9])
      await mixed.close()
      await mixed.open()
      t.deepEqual([mixed.count('GATTACAGGAT'), mixed.classesOf(WINDOWS[300].kmer)], [2, ['first', 'new']])
      t.deepEqual((await mixed.verify()).damage, [])
      await mixed.close()
    }
  })
}
