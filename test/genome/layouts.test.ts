// The sequence layout beside the row layout, on input large enough to have pages, heavy seeds and several segments.
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { PAGE_BASES } from '../../src/genome/packed/page.js'
import { KmerLevel } from '../../src/index.js'
import { seededRandom } from '../../src/models/random.js'
import { cli, outputOf } from '../support/cli.js'
import { canonical, LAMBDA, randomBases, referenceIndex, reverseComplement, textOf } from '../support/dna.js'
import { scratchPath } from '../support/scratch.js'
import { fileOf } from '../support/sequences.js'

/** Unique stretches between mutated copies of a repeat on both strands, tandem repeats, runs of one letter and Ns. */
function genome(length, seed) {
  const random = seededRandom(seed)
  const below = (limit) => Math.floor(random() * limit)
  const repeat = randomBases(300, 1)
  const copy = () => repeat.replace(/./g, (base) => (below(40) === 0 ? 'ACGT'[below(4)] : base))
  const makers = [
    () => randomBases(below(3000), below(1e9)),
    () => randomBases(below(1500), below(20)),
    copy,
    () => reverseComplement(copy()),
    () => randomBases(1 + below(6), below(30)).repeat(below(90)),
    () => 'N'.repeat(below(3)),
  ]
  let bases = ''
  while (bases.length < length) bases += makers[below(makers.length)]()
  return bases.slice(0, length)
}

async function bothLayouts(t, options, fill) {
  const stores = []
  for (const layout of ['sequence', 'rows']) {
    const db = new KmerLevel(scratchPath(), options)
    t.teardown(() => db.close())
    await fill(db, layout)
    stores.push(db)
  }
  return async (what, ask) => {
    const [packed, rows] = [await ask(stores[0]), await ask(stores[1])]
    t.true(typeof rows === 'string' ? packed === rows : JSON.stringify(packed) === JSON.stringify(rows), what)
  }
}

for (const [k, canonical, memory, threads] of [
  [31, true, 1 << 20, 2],
  [22, true, 1 << 28, 0],
  [32, false, 1 << 22, 0],
  [255, true, 1 << 24, 2],
]) {
  test(`both layouts answer alike across pages, with k=${k}`, async (t) => {
    const lengths = [2 * PAGE_BASES + 7, PAGE_BASES - k, 10, PAGE_BASES + k - 1, 0, PAGE_BASES]
    const records = lengths.map((length, i) => ({ name: `s${i}`, sequence: genome(length, Number(k) + i) }))
    const same = await bothLayouts(t, { k, canonical, memory, threads }, async (db, layout) => {
      await db.index(records.slice(0, 3), { class: 'one', layout })
      await db.index(records.slice(3), { classPerSequence: true, layout })
    })
    const all = records.map(({ sequence }) => sequence).join('')
    const reads = Array.from({ length: 40 }, (_, i) => all.substr((i * PAGE_BASES) / 8 + 7000 * (i % 2) - 300, 600))
    reads.push(...reads.map(reverseComplement))
    const compare = async () => {
      await same('dump', (db) => textOf(db.dump()))
      await same('histo', (db) => Promise.all([db.histo(), db.histo({ class: 's3' })]))
      await same('query', (db) => textOf(db.query({ sequences: [{ sequence: all }] })))
      await same('counts', (db) => reads.map((read) => db.counts(read, { class: 's5' })))
      await same('scan', (db) => reads.map((read) => db.scan(read, { maxHits: 40 })))
      await same('getMany', (db) =>
        db.getMany(reads.map((read) => read.slice(0, Number(k)).replaceAll('N', 'A').padEnd(k, 'C'))),
      )
      await same('range', (db) => db.iterator({ gte: 'GT'.padEnd(k, 'A'), reverse: true, limit: 3000 }).all())
    }
    await compare()
    await same('removal', async (db) => [await db.removeClass('one'), await db.compact()])
    await compare()
  })
}

test('thousands of classes that share their seeds are each found', async (t) => {
  const amplicon = randomBases(60, 5)
  const records = Array.from({ length: 5000 }, (_, i) => ({ name: `a${i}`, sequence: amplicon + randomBases(9, i) }))
  const same = await bothLayouts(t, { k: 31, canonical: true }, (db, layout) =>
    db.index(records, { classPerSequence: true, layout }),
  )
  await same('dump', (db) => textOf(db.dump({ class: 'a4321', positions: true })))
  await same('locate', (db) => db.locate(amplicon.slice(4, 35)))
  await same('counts', (db) => db.counts(records[77].sequence))
})

test('a read whose seeds have more places than are held at once is counted', async (t) => {
  const gene = randomBases(1000, 5)
  const records = Array.from({ length: 800 }, (_, i) => ({ name: `g${i}`, sequence: gene.slice(i % 90) }))
  const db = new KmerLevel(scratchPath(), { k: 31 })
  await db.index(records, { classPerSequence: true })
  t.deepEqual(
    [...db.counts(gene)],
    Array.from({ length: 970 }, (_, at) => records.filter((_, i) => i % 90 <= at).length),
  )
  await db.close()
})

test('a run of one letter that is longer than memory is counted and listed', async (t) => {
  const same = await bothLayouts(t, { k: 31, canonical: true, memory: 1 << 20 }, (db, layout) =>
    db.index([{ sequence: 'T'.repeat(400_000) + randomBases(100, 1) }], { layout }),
  )
  await same('count', (db) => db.count('A'.repeat(31)))
  await same('dump', (db) => textOf(db.dump({ positions: true })))
})

test('genomes get the sequence layout, and reads, short k-mers and shards get rows', async (t) => {
  const reads = fileOf(`@r\n${'ACGTTGCA'.repeat(5)}\n+\n${'I'.repeat(40)}\n`, 'reads.fq')
  const hasSequence = async (...args) => {
    const db = scratchPath()
    await outputOf(['index', db, ...args])
    return (await cli(['search', db, 'ACGTTGCA'])).status === 0
  }
  t.true(await hasSequence(LAMBDA, '-k', 21))
  t.true(await hasSequence(reads, '--layout', 'sequence', '-k', 9))
  for (const args of [[reads], [LAMBDA, '-k', 20], [LAMBDA, '--shard', '1/2'], [LAMBDA, '--layout', 'rows']])
    t.false(await hasSequence(...args))
  for (const flags of [['--counts'], ['--shard', '1/2']]) {
    const { status, stderr } = await cli(['index', scratchPath(), LAMBDA, '--layout', 'sequence', ...flags])
    t.is(status, 1)
    t.regex(stderr, /layout/)
  }
})

test('a genome without repeats takes under two bytes a base', async (t) => {
  const db = scratchPath()
  await outputOf(['index', db, fileOf(`>g\n${randomBases(1_000_000, 1)}\n`)])
  t.true(readdirSync(db).reduce((sum, name) => sum + statSync(join(db, name)).size, 0) < 2_000_000)
})

test('the arrays that scan and counts give each own their memory', async (t) => {
  const bases = randomBases(200, 1)
  const db = new KmerLevel(scratchPath())
  await db.index([{ sequence: bases }])
  for (const array of [...Object.values(db.scan(bases)), db.counts(bases)])
    t.is(array.buffer.byteLength, array.byteLength)
  await db.close()
})

test('a long list of k-mers is answered in its order, though threads share it', async (t) => {
  const sequence = randomBases(30_000, 77)
  const db = new KmerLevel(scratchPath(), { threads: 2 })
  t.teardown(() => db.close())
  await db.index([{ sequence: sequence.slice(0, 15_030) }])
  const offsets = Array.from({ length: 20_001 }, (_, n) => (n * 7) % 29_970)
  const kmers = offsets.map((at) => sequence.slice(at, at + 31))
  const expected = kmers.map((kmer, n) => `${kmer} ${+(offsets[n] < 15_000)}\n`).join('')
  t.true((await textOf(db.query({ kmers: [kmers, [], kmers] }))) === expected + expected)
  for (const bad of ['N', '\u0141'])
    await t.throwsAsync(textOf(db.query({ kmers: [[bad + kmers[0].slice(1)]] })), { code: 'LEVEL_INVALID_KEY' })
})

for (const layout of ['sequence', 'rows'] as const) {
  test.serial(`${layout}: query lists every indexed position of a long sequence's k-mers, rare or not`, async (t) => {
    const k = 22
    const [start, end] = [randomBases(5000, 31), randomBases(4000, 32)]
    const genome = `${start}${'ACG'.repeat(300)}${reverseComplement(start.slice(4000))}${'CT'.repeat(200)}${end}`
    const asked = `${genome.slice(0, 4100)}N${genome.slice(4101, 5030)}${reverseComplement(genome.slice(7270))}`
    const db = new KmerLevel(scratchPath(), { k, canonical: true, threads: 0 })
    await db.index([{ name: 'one', sequence: genome }], { class: 'genome', layout })
    await db.append(start.slice(7, 7 + k), [3])
    const places = referenceIndex([genome], k, true)
    const linesOf = (kmer) =>
      (places.get(canonical(kmer)) ?? []).map((at) => {
        const strand = genome.startsWith(kmer, at) ? '+' : '-'
        return `one\t${at}\t${at + k}\t${kmer}\t0\t${strand}\tgenome\n`
      })
    const expected = Array.from({ length: asked.length - k + 1 }, (_, at) => linesOf(asked.slice(at, at + k)))
    t.true(expected.some((lines) => lines.length > 256))
    t.true(
      (await textOf(db.query({ sequences: [{ sequence: asked }] }, { positions: true }))) === expected.flat().join(''),
    )
    await db.close()
  })
}
