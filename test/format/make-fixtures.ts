// Usage: node dist/test/format/make-fixtures.js. Run it only for a version of the format that is not released yet.
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { KmerLevel, LearnedLevel, Topics } from '../../src/index.js'
import { copyOf, pathEnding } from '../engine/durability/stores.js'
import { scratchPath } from '../support/scratch.js'
import { BATCHES, DOCUMENTS, FIXTURES, K, SEQUENCES } from './contents.js'

rmSync(FIXTURES, { recursive: true, force: true })

const plain = new LearnedLevel(scratchPath())
await plain.batch(BATCHES[0]).then(() => plain.flush())
await plain.batch(BATCHES[1]).then(() => plain.removeClass('removed'))
for (const batch of BATCHES.slice(2)) await plain.batch(batch)
copyOf(plain.location, join(FIXTURES, 'plain'))
// LevelDB's diary holds only times and thread ids.
rmSync(pathEnding(join(FIXTURES, 'plain'), 'LOG'))
await plain.close()

for (const [name, options] of Object.entries({ positions: {}, counts: { counts: true, canonical: true } })) {
  const kmers = new KmerLevel(scratchPath(), { k: K, ...options })
  await kmers.index(SEQUENCES, { classPerSequence: true })
  if (name === 'positions') await kmers.retrain({ backend: 'wasm', force: true })
  await kmers.close()
  copyOf(kmers.location, join(FIXTURES, name))
}

const topics = new Topics(scratchPath())
await topics.learn(DOCUMENTS)
await topics.close()
copyOf(topics.location, join(FIXTURES, 'topics'))
