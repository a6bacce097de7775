// Uses the installed library for each of its jobs. Usage: node library.js <examples folder> <new folder>
import assert from 'node:assert/strict'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { KmerLevel, LearnedLevel, readLabelled, Topics } from 'learned-level'

async function main(examples, folder) {
  assert.equal(createRequire(process.argv[1])('learned-level').Level, LearnedLevel)
  const plain = new LearnedLevel(join(folder, 'plain'))
  // Enough to be flushed by a worker.
  await plain.batch(Array.from({ length: 20_000 }, (_, i) => ({ type: 'put', key: `key-${i}`, value: `value-${i}` })))
  await plain.compact()
  assert.equal(plain.getSync('key-12345'), 'value-12345')
  await plain.close()

  const kmers = new KmerLevel(join(folder, 'kmers'))
  await kmers.index([join(examples, 'lambda.fa.gz')])
  const { backend, adopted } = await kmers.retrain({ force: true })
  assert.deepEqual({ backend, adopted }, { backend: 'wasm', adopted: true })
  assert.deepEqual(await kmers.get('GGCGGCGACCTCGCGGGTTTTCGCTATTTAT'), [1])
  assert.match(await kmers.plotModels(), /<svg/)
  await kmers.close()

  for (const [language, text, topic] of [
    ['en', 'Two parcels are still missing', 'delivery'],
    ['de', 'refund', 'billing'],
  ]) {
    const topics = new Topics(join(folder, language), { language })
    await topics.learn(readLabelled(join(examples, 'topics.tsv')))
    await topics.retrain()
    assert.equal(topics.classify(text).topic, topic)
    await topics.close()
  }
}

void main(...process.argv.slice(2))
