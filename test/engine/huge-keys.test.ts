import test from 'ava'
import { KmerLevel, LearnedLevel } from '../../src/index.js'
import { textOf } from '../support/dna.js'
import { scratchPath } from '../support/scratch.js'
import { runScript } from './durability/scripts.js'

const range = (count) => Array.from({ length: count }, (_, i) => i)

for (const removed of ['a', 'b']) {
  test(`a huge k-mer keeps its own count when class ${removed} is removed`, async (t) => {
    for (const after of [['CCC'], []]) {
      const db = new KmerLevel(scratchPath(), { k: 3, threads: 0 })
      await db.append('AAA', range(400_000), { class: 'a' })
      await db.append('AAA', [1], { class: 'b' })
      for (const kmer of after) await db.put(kmer, [2])
      await db.flush()
      await db.removeClass(removed)
      const count = removed === 'a' ? 1 : 400_000
      t.is(await textOf(db.dump()), `AAA ${count}\n${after.map((kmer) => `${kmer} 1\n`).join('')}`)
      t.like(await db.stats(), { total: count + after.length, maxCount: count })
      await db.close()
    }
  })
}

test('a count past 2^53 is an error in every read, until it is put right', async (t) => {
  const db = new KmerLevel(scratchPath(), { k: 3, counts: true, threads: 0 })
  const overflow = { code: 'LEVEL_INVALID_VALUE', message: /ACG add up to more than 2\^53/ }
  await db.append('ACG', Number.MAX_SAFE_INTEGER - 1)
  await db.append('ACG', 1)
  t.is(await textOf(db.dump()), `ACG ${Number.MAX_SAFE_INTEGER}\n`)
  for (const settle of ['open', 'flush', 'compact']) {
    for (const count of range(20)) await db.append('ACG', count % 2 ? 1 : Number.MAX_SAFE_INTEGER)
    await db[settle]()
    t.throws(() => db.count('ACG'), overflow)
    t.throws(() => db.counts('TACG'), overflow)
  }
  for (const read of [
    () => textOf(db.dump()),
    () => textOf(db.query({ kmers: [['ACG']] })),
    () => db.histo(),
    () => db.stats(),
  ])
    await t.throwsAsync(read, overflow)
  await db.put('ACG', 5)
  t.is(await textOf(db.dump()), 'ACG 5\n')
  await db.close()
})

test('counts of a key with a long history are right at every step, by class and in snapshots', async (t) => {
  const db = new KmerLevel(scratchPath(), { k: 3, threads: 0 })
  const snapshots = []
  let expected = { a: 0, b: 0, all: 0 }
  for (const round of range(60)) {
    if (round === 20) await db.flush()
    if (round === 40) await db.put('ACG', [1, 2]).then(() => (expected = { a: 0, b: 0, all: 2 }))
    const added = round * 7
    const appends = range(2 * added + 2).map((i) => ({
      type: 'put',
      key: 'ACG',
      value: [i],
      append: true,
      class: 'ab'[i % 2],
    }))
    await db.batch(appends)
    expected = { a: expected.a + added + 1, b: expected.b + added + 1, all: expected.all + appends.length }
    snapshots.push([db.snapshot(), expected])
    for (const [snapshot, counts] of [snapshots.at(-1), snapshots[round >> 1]]) {
      const count = (name?) => db.count('ACG', { snapshot, class: name })
      t.deepEqual({ a: count('a'), b: count('b'), all: count() }, counts)
      t.deepEqual(db.classesOf('ACG', { snapshot }), ['a', 'b'])
    }
  }
  await db.close()
})

test('keys, has and clear leave the value of a huge key alone', async (t) => {
  const db = new LearnedLevel(scratchPath(), { valueEncoding: 'buffer', threads: 0 })
  const part = Buffer.alloc(20 << 20)
  await db.put('z', part.subarray(0, 1))
  for (const _ of range(20)) await db.append('huge', part)
  await db.close()
  const code = `const db = new lib.LearnedLevel(input, { threads: 0, memory: 64 << 20 })
    const seen = [await db.keys().all(), await db.keys({ reverse: true }).all(), await db.hasMany(['huge', 'b'])]
    await db.clear({ lt: 'z' })
    console.log(JSON.stringify([...seen, await db.keys().all(), process.memoryUsage().rss < 250e6]))`
  const { stdout } = await runScript(code, db.location)
  t.deepEqual(JSON.parse(stdout), [['huge', 'z'], ['z', 'huge'], [true, false], ['z'], true])
})
