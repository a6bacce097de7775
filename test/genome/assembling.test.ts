import test from 'ava'
import { KmerLevel } from '../../src/index.js'
import { canonical, randomBases, referenceIndex, reverseComplement } from '../support/dna.js'
import { scratchPath } from '../support/scratch.js'

async function open(t, options) {
  const db = new KmerLevel(scratchPath(), options)
  t.teardown(() => db.close())
  await db.open()
  return db
}

const recordsOf = (sequences) => sequences.map((sequence) => ({ sequence }))

/** Forks, a hairpin, runs of one letter, and a repeat whose seeds are heavy. */
function tangle(seed) {
  const stem = randomBases(300, seed)
  const variants = [100, 200, 201, 280].map((at, i) => stem.slice(0, at) + 'ACGT'[i] + stem.slice(at + 1))
  const repeat = `${randomBases(70, seed + 1)}N`.repeat(40)
  return [stem, ...variants, stem + reverseComplement(stem), `C${'A'.repeat(300)}G`, 'AT'.repeat(150), repeat]
}

test('a store of counts gives them through every read', async (t) => {
  const db = await open(t, { k: 4, counts: true })
  await db.index(recordsOf(['AAAAAC']), { class: 'reads' })
  await db.append('AAAA', 2 ** 40, { class: 'more' })
  await db.put('GGGG', 0)
  const entries = Object.entries({ AAAA: 2 ** 40 + 2, AAAC: 1, GGGG: 0 })
  for (const step of [async () => {}, () => db.compact()]) {
    await step()
    t.deepEqual([await db.get('AAAA'), db.getSync('AAAA', { class: 'reads' })], [2 ** 40 + 2, 2])
    t.deepEqual(await db.getMany(['AAAC', 'TTTT', 'GGGG']), [1, undefined, 0])
    t.deepEqual(await db.iterator().all(), entries)
    t.deepEqual(await db.values({ reverse: true }).all(), [0, 1, 2 ** 40 + 2])
  }
  await db.append('AAAA', Number.MAX_SAFE_INTEGER)
  await t.throwsAsync(db.get('AAAA'), { code: 'LEVEL_INVALID_VALUE', message: /more than 2\^53/ })
})

const KINDS = { sequence: { layout: 'sequence' }, rows: { layout: 'rows' }, counts: {} }

for (const [kind, load] of Object.entries(KINDS)) {
  test.serial(`${kind}: neighbors are those that a plain map has, with their least counts`, async (t) => {
    for (const k of [1, 2, 14, 15, 16, 22, 30, 31, 32, 33, 47, 64, 255]) {
      const isCanonical = k !== 15 && k !== 32
      const sequences = tangle(k)
      const index = referenceIndex(sequences, k, isCanonical)
      const db = await open(t, { k, canonical: isCanonical, counts: kind === 'counts' })
      await db.index(recordsOf(sequences), load)
      const asked = [...index.keys(), randomBases(k, 5)].flatMap((kmer) => [kmer, reverseComplement(kmer)])
      const check = (minCount) => {
        const has = (kmer) => index.get(isCanonical ? canonical(kmer) : kmer)?.length >= minCount
        const expected = asked.map((kmer) => ({
          next: Array.from('ACGT', (base) => kmer.slice(1) + base).filter(has),
          previous: Array.from('ACGT', (base) => base + kmer.slice(0, -1)).filter(has),
        }))
        const found = asked.map((kmer) => db.neighbors(kmer, { minCount }))
        t.true(JSON.stringify(found) === JSON.stringify(expected), `k=${k}, minCount=${minCount}`)
      }
      for (const minCount of [0, 2, 40]) check(minCount)
      await db.del(asked[2])
      index.delete(asked[2])
      check(1)
      await db.close()
    }
  })

  test.serial(`${kind}: neighbors keep to one class`, async (t) => {
    const bases = randomBases(40, 1)
    const db = await open(t, { k: 31, counts: kind === 'counts' })
    await db.index(recordsOf([bases]), { ...load, class: 'one' })
    await db.index(recordsOf([bases.slice(1)]), { ...load, class: 'two' })
    const [previous, kmer, next] = [0, 1, 2].map((at) => bases.slice(at, at + 31))
    t.deepEqual(db.neighbors(kmer, { class: 'two' }), { next: [next], previous: [] })
    t.deepEqual(db.neighbors(kmer, { minCount: 2 }), { next: [next], previous: [] })
    t.deepEqual(db.neighbors(kmer, { class: 'one', minCount: 2 }), { next: [], previous: [] })
    t.deepEqual(db.neighbors(kmer.toLowerCase(), { class: 'one' }), { next: [next], previous: [previous] })
    t.throws(() => db.neighbors(kmer, { minCount: -1 }), { code: 'LEARNED_BAD_OPTION' })
  })

  test.serial(`${kind}: iterators pass over k-mers below minCount`, async (t) => {
    const sequences = [...tangle(2), randomBases(30_000, 3), 'G'.repeat(400_000)]
    const index = referenceIndex(sequences, 21, false)
    const db = await open(t, { k: 21, counts: kind === 'counts' })
    await db.index(recordsOf(sequences), load)
    const valueOf = (kmer) => (kind === 'counts' ? index.get(kmer).length : index.get(kmer))
    for (const minCount of [1, 2, 6, 399_980, 399_981]) {
      const kmers = [...index.keys()].filter((kmer) => index.get(kmer).length >= minCount)
      const same = (found, expected) => t.true(JSON.stringify(found) === JSON.stringify(expected), `${minCount}`)
      same(await db.keys({ minCount }).all(), kmers)
      same(await db.keys({ minCount, reverse: true, limit: 9 }).all(), kmers.toReversed().slice(0, 9))
      same(await db.values({ minCount }).all(), kmers.map(valueOf))
      const iterator = db.iterator({ minCount, lt: 'T' })
      iterator.seek('CC')
      const within = kmers.filter((kmer) => kmer > 'CC' && kmer < 'T')
      same(
        await iterator.all(),
        within.map((kmer) => [kmer, valueOf(kmer)]),
      )
    }
    t.throws(() => db.keys({ minCount: 'many' }), { code: 'LEARNED_BAD_OPTION' })
  })
}

for (const layout of ['sequence', 'rows']) {
  test(`${layout}: scan names the windows that maxHits cut short`, async (t) => {
    const sequences = tangle(4)
    const index = referenceIndex(sequences, 25, true)
    const db = await open(t, { k: 25, canonical: true })
    await db.index(recordsOf(sequences), { layout })
    const read = sequences.join('N').slice(1000, 3000)
    const counts = Array.from(read, (_, at) => index.get(canonical(read.slice(at, at + 25)))?.length ?? 0)
    for (const maxHits of [0, 1, 6, 39, 40, Infinity]) {
      const expected = [...counts.keys()].filter((window) => counts[window] > maxHits)
      t.deepEqual([...db.scan(read, { maxHits }).truncated], expected)
    }
  })
}
