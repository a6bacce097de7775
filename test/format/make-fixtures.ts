// Usage: node dist/test/format/make-fixtures.js. It makes the stores of a new version of the format, for its release.
import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { FORMAT_VERSION } from '../../src/codec/sealed.js'
import { KmerLevel, LearnedLevel, Topics } from '../../src/index.js'
import { copyOf, pathEnding } from '../engine/durability/stores.js'
import { scratchPath } from '../support/scratch.js'
import {
  BATCHES,
  CLEARED,
  CORRECTION,
  DELETED_KMER,
  DOCUMENTS,
  ENTRIES,
  fixturesOf,
  GENOMES,
  K,
  LATE_ENTRIES,
  LINEAGES,
  LONG_K,
  SEQUENCES,
  TICKETS,
} from './contents.js'

const FIXTURES = fixturesOf(FORMAT_VERSION)
// It fails if they exist.
mkdirSync(FIXTURES)

/** Keeps a store as it is while open, journal and all. */
async function keepOpen(db, name) {
  copyOf(db.location, join(FIXTURES, name))
  // LevelDB's diary holds only times and thread ids.
  rmSync(pathEnding(join(FIXTURES, name), 'LOG'))
  await db.close()
}

async function keepClosed(db, name) {
  await db.close()
  copyOf(db.location, join(FIXTURES, name))
}

const plain = new LearnedLevel(scratchPath())
await plain.batch(BATCHES[0]).then(() => plain.flush())
await plain.batch(BATCHES[1]).then(() => plain.removeClass('removed'))
for (const batch of BATCHES.slice(2)) await plain.batch(batch)
await keepOpen(plain, 'plain')

for (const [name, options] of Object.entries({ positions: {}, counts: { counts: true, canonical: true } })) {
  const kmers = new KmerLevel(scratchPath(), { k: K, ...options })
  await kmers.index(SEQUENCES, { classPerSequence: true })
  if (name === 'positions') await kmers.retrain({ backend: 'wasm', force: true })
  await keepClosed(kmers, name)
}

const topics = new Topics(scratchPath())
await topics.learn(DOCUMENTS)
await keepClosed(topics, 'topics')

const packed = new LearnedLevel(scratchPath())
await packed.batch(ENTRIES.map(([key, value]) => ({ type: 'put', key, value })))
await packed.flush()
await packed.clear(CLEARED)
for (const [key, value] of LATE_ENTRIES) await packed.put(key, value)
await keepOpen(packed, 'packed')

const sequence = new KmerLevel(scratchPath(), { k: LONG_K, canonical: true })
await sequence.index(GENOMES, { classPerSequence: true })
await sequence.setTaxonomy(LINEAGES)
await sequence.del(DELETED_KMER)
await keepClosed(sequence, 'sequence')

const tickets = new Topics(scratchPath())
await tickets.learn(TICKETS)
await tickets.learn(CORRECTION)
await keepClosed(tickets, 'tickets')
