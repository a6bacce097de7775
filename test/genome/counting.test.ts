import test from 'ava'
import { KmerLevel } from '../../src/index.js'
import { seededRandom } from '../../src/models/random.js'
import { outputOf, run } from '../support/cli.js'
import { canonical, randomBases, reverseComplement, textOf } from '../support/dna.js'
import { succeeds, testIf } from '../support/platform.js'
import { noisyReads } from '../support/reads.js'
import { scratchPath } from '../support/scratch.js'
import { fileOf } from '../support/sequences.js'

function open(t, options) {
  const db = new KmerLevel(scratchPath(), { counts: true, ...options })
  t.teardown(() => db.close())
  return db
}

const recordsOf = (sequences) => sequences.map((sequence, i) => ({ name: `s${i}`, sequence }))

/** What `dump` must print. A sequence that comes many times is gone through once. */
function bruteForce(sequences, k, isCanonical, minCount = 1) {
  const copies = new Map<string, number>()
  for (const sequence of sequences) copies.set(sequence, (copies.get(sequence) ?? 0) + 1)
  const counts = new Map<string, number>()
  for (const [sequence, times] of copies) {
    for (let at = 0; at + k <= sequence.length; at++) {
      const window = sequence.slice(at, at + k)
      if (window.includes('N')) continue
      const kmer = isCanonical ? canonical(window) : window
      counts.set(kmer, (counts.get(kmer) ?? 0) + times)
    }
  }
  const lines = [...counts].filter(([, count]) => count >= minCount).map(([kmer, count]) => `${kmer} ${count}\n`)
  return { dump: lines.sort().join(''), kmers: [...counts.values()].reduce((sum, count) => sum + count, 0) }
}

/** Reads of a genome that has hairpins, tandem repeats and runs of one letter. */
function awkwardReads(seed) {
  const arm = randomBases(150, seed + 1000)
  const repeats = ['A', 'AT', 'CAG', 'GATTACA', 'ACGT', 'T'].map((unit, i) => unit.repeat(45) + randomBases(30, i))
  const genome = randomBases(300, seed) + arm + reverseComplement(arm) + repeats.join('')
  const reads = noisyReads(genome, { length: 330, coverage: 5, errors: 0.002, seed })
  return [...reads, '', 'N', 'ACG', 'A'.repeat(600), `${arm}N${arm}NN${reverseComplement(arm)}${arm}`]
}

const LENGTHS = [...Array.from({ length: 36 }, (_, i) => i + 1), 44, 45, 46, 47, 48, 49, 63, 64, 65, 127, 128, 254, 255]

for (const isCanonical of [true, false]) {
  test.serial(`canonical=${isCanonical}: counts are exact for every kind of k`, async (t) => {
    for (const k of LENGTHS) {
      const reads = awkwardReads(k)
      const minCount = k % 3 === 0 ? 3 : 1
      const { dump, kmers } = bruteForce(reads, k, isCanonical, minCount)
      const db = open(t, { k, canonical: isCanonical })
      t.like(await db.index(recordsOf(reads), { minCount }), { kmers }, `k=${k}`)
      t.true((await textOf(db.dump())) === dump, `k=${k}`)
      await db.close()
    }
  })
}

test.serial('a genome, which is counted without folding, has exact counts in each class', async (t) => {
  const sequences = [randomBases(70_000, 9, `${'AACGTT'.repeat(20)}N`), awkwardReads(9).join('')]
  for (const [k, classPerSequence] of [
    [3, true],
    [16, false],
    [31, true],
    [70, false],
  ] as const) {
    const db = open(t, { k, canonical: true })
    const { dump, kmers } = bruteForce(sequences, k, true)
    t.like(await db.index(recordsOf(sequences), { classPerSequence }), { kmers })
    t.true((await textOf(db.dump())) === dump, `k=${k}`)
    if (classPerSequence) t.true((await textOf(db.dump({ class: 's1' }))) === bruteForce([sequences[1]], k, true).dump)
  }
})

test.serial('short k-mers of a large load are counted exactly, on any threads, whole or in shards', async (t) => {
  const reads = [...awkwardReads(4), randomBases(20_000, 5)]
  const many = Array.from({ length: 100 }, () => reads).flat()
  for (const [k, isCanonical, threads, minCount] of [
    [1, true, 2, 1],
    [6, true, 0, 300],
    [10, false, 2, 1],
    [11, true, 2, 101],
  ] as const) {
    const { dump, kmers } = bruteForce(many, k, isCanonical, minCount)
    const db = open(t, { k, canonical: isCanonical, threads })
    t.like(await db.index(recordsOf(many), { minCount }), { kmers }, `k=${k}`)
    t.true((await textOf(db.dump())) === dump, `k=${k}`)
  }
  const shards = [1, 2].map(() => open(t, { k: 7 }))
  let kmers = 0
  for (const [n, db] of shards.entries())
    kmers += (await db.index(recordsOf(many), { shard: { index: n + 1, count: 2 } })).kmers
  const dump = (await textOf(shards[0].dump())) + (await textOf(shards[1].dump()))
  t.true(dump === bruteForce(many, 7, false).dump)
  t.is(kmers, bruteForce(many, 7, false).kmers)
})

test.serial('each class has its own counts, and minCount is of them all together', async (t) => {
  const reads = awkwardReads(1)
  const db = open(t, { k: 21, canonical: true })
  await db.index(recordsOf(reads), { classPerSequence: true, minCount: 4 })
  const solid = bruteForce(reads, 21, true, 4).dump
  t.true((await textOf(db.dump())) === solid)
  for (const read of [0, 7, reads.length - 2, reads.length - 1]) {
    const lines = bruteForce([reads[read]], 21, true).dump.match(/.*\n/g)
    const expected = lines.filter((line) => solid.includes(line.slice(0, 22))).join('')
    t.is(await textOf(db.dump({ class: `s${read}` })), expected)
  }
})

test.serial('counts too large for the bits that many classes leave are added up again', async (t) => {
  const db = open(t, { k: 11 })
  const others = Array.from({ length: 5000 }, () => 'C'.repeat(11))
  await db.index(recordsOf(['A'.repeat(600_010), ...others]), { classPerSequence: true })
  t.is(await textOf(db.dump()), 'AAAAAAAAAAA 600000\nCCCCCCCCCCC 5000\n')
})

test.serial('minCount is of one load, and may leave nothing', async (t) => {
  const db = open(t, { k: 4 })
  await db.index([{ sequence: 'AAAAAC' }], { minCount: 2 })
  await db.index([{ sequence: 'AAAAC' }], { minCount: 2, append: true })
  t.is(await textOf(db.dump()), 'AAAA 2\n')
  await t.throwsAsync(db.index([{ sequence: 'AAAA' }], { minCount: 1.5, class: 'x' }), { code: 'LEARNED_BAD_OPTION' })
  const positions = open(t, { k: 4, counts: false })
  await t.throwsAsync(positions.index([{ sequence: 'AAAA' }], { minCount: 2 }), { message: /--counts/ })
})

const LITTLE_MEMORY = { memory: 1 << 20, threads: 2 }

for (const minCount of [2, 12]) {
  test.serial(`minCount=${minCount}: buckets larger than memory are split`, async (t) => {
    const sequences = [randomBases(2_500_000, 2)]
    const db = open(t, { k: 9, ...LITTLE_MEMORY })
    await db.index(recordsOf(sequences), { minCount })
    t.true((await textOf(db.dump())) === bruteForce(sequences, 9, false, minCount).dump)
  })
}

test.serial('an amplicon, whose minimizers each have more stretches than fit, is counted in pieces', async (t) => {
  const variants = noisyReads(randomBases(60, 3), { length: 60, coverage: 3000, errors: 0.02, seed: 3 })
  const random = seededRandom(4)
  const reads = Array.from({ length: 200_000 }, () => variants[Math.floor(random() ** 2 * variants.length)])
  const db = open(t, { k: 31, canonical: true, ...LITTLE_MEMORY })
  await db.index(recordsOf(reads), { minCount: 50 })
  t.true((await textOf(db.dump())) === bruteForce(reads, 31, true, 50).dump)
})

test.serial('a load of several runs drops the same k-mers as a load of one', async (t) => {
  const files = [5, 6].map((seed) => fileOf(`>s\n${randomBases(10_000_000, seed)}\n`, `${seed}.fa`))
  const [cramped, roomy] = [open(t, { k: 15, ...LITTLE_MEMORY }), open(t, { k: 15 })]
  for (const db of [cramped, roomy]) await db.index(files, { minCount: 2 })
  t.deepEqual([(await cramped.stats()).runs > 1, (await roomy.stats()).runs], [true, 1])
  t.true((await textOf(cramped.dump())) === (await textOf(roomy.dump())))
})

test.serial('shards with one minCount make the whole, and with different ones do not merge', async (t) => {
  const reads = awkwardReads(7)
  async function shard(index, minCount) {
    const db = open(t, { k: 25, canonical: true })
    const { kmers } = await db.index(recordsOf(reads), { shard: { index, count: 2 }, minCount })
    await db.close()
    return { folder: db.location, kmers }
  }
  const [first, second, stricter] = [await shard(1, 2), await shard(2, 2), await shard(2, 3)]
  const { dump, kmers } = bruteForce(reads, 25, true, 2)
  const db = open(t, {})
  await t.throwsAsync(db.merge([first.folder, stricter.folder]), { code: 'LEARNED_BAD_INPUT' })
  await db.merge([first.folder, second.folder])
  t.true((await textOf(db.dump())) === dump)
  t.is(first.kmers + second.kmers, kmers)
})

const testWithJellyfish = testIf(succeeds('jellyfish', '--version'), 'jellyfish is not installed', test.serial)

testWithJellyfish('--min-count keeps what Jellyfish keeps of reads with errors', async (t) => {
  const reads = noisyReads(randomBases(60_000, 8), { length: 150, coverage: 40, errors: 0.005, seed: 8 })
  const file = fileOf(reads.map((bases) => `@r\n${bases}\n+\n${'I'.repeat(bases.length)}\n`).join(''), 'reads.fq')
  for (const [k, least] of [
    [31, 1],
    [22, 2],
    [75, 3],
  ]) {
    const [db, counts] = [scratchPath(), scratchPath('counts.jf')]
    await outputOf(['index', db, file, '--counts', '-k', k, '--min-count', least])
    await run('jellyfish', ['count', '-C', '-m', `${k}`, '-s', '1M', '-o', counts, file])
    const { stdout } = await run('jellyfish', ['dump', '-c', '-L', `${least}`, counts])
    t.true((await outputOf(['dump', db])) === stdout.match(/.*\n/g).sort().join(''), `k=${k}`)
  }
})
