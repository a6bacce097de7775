import { readdirSync } from 'node:fs'
import test from 'ava'
import { KmerLevel } from '../../src/index.js'
import { canonical, randomBases, referenceIndex, reverseComplement, textOf } from '../support/dna.js'
import { scratchPath } from '../support/scratch.js'
import { fileOf } from '../support/sequences.js'

function open(t, options) {
  const db = new KmerLevel(scratchPath(), options)
  t.teardown(() => db.close())
  return db
}

const recordsOf = (sequences) => sequences.map((sequence, i) => ({ name: `s${i}`, sequence }))
const linesOf = (index) => [...index].map(([kmer, positions]) => `${kmer} ${positions.length}\n`).join('')

function withRepeats(length, seed) {
  const unique = randomBases(length, seed)
  const repeat = unique.slice(100, 700)
  const nearCopies = Array.from({ length: 30 }, (_, i) => `${repeat.slice(0, 20 * i)}T${repeat.slice(20 * i + 1)}`)
  return [unique, '', 'ACG', `${repeat}NN${reverseComplement(repeat)}N${'AT'.repeat(300)}`, nearCopies.join('')]
}

for (const k of [1, 4, 5, 15, 16, 17, 31, 32, 33, 63, 127, 255]) {
  for (const isCanonical of [true, false]) {
    test.serial(`k=${k}, canonical=${isCanonical}: every k-mer has its positions, in order`, async (t) => {
      const sequences = withRepeats(3000, k)
      const expected = referenceIndex(sequences, k, isCanonical)
      const db = open(t, { k, canonical: isCanonical })
      await db.index(recordsOf(sequences))
      t.is(JSON.stringify(await db.iterator().all()), JSON.stringify([...expected]))
      t.is(JSON.stringify(await db.getMany([...expected.keys()])), JSON.stringify([...expected.values()]))
      t.is(await textOf(db.dump()), linesOf(expected))
    })
  }
}

for (const counts of [false, true]) {
  test.serial(`counts=${counts}: many blocks, on threads, with bins larger than memory`, async (t) => {
    const sequences = [randomBases(150_000, 1), 'A'.repeat(200_000), 'CAG'.repeat(90_000), randomBases(9000, 2, 'AAAT')]
    const expected = referenceIndex(sequences, 21, false)
    const db = open(t, { k: 21, counts, memory: 1 << 20, threads: 2 })
    t.like(await db.index(recordsOf(sequences)), { classes: ['sequences'], sequences: 4, bases: 629_000 })
    t.true((await textOf(db.dump())) === linesOf(expected))
    if (!counts) t.true(JSON.stringify(await db.iterator().all()) === JSON.stringify([...expected]))
    const read = sequences.join('N')
    const lines = (await textOf(db.query({ sequences: [{ sequence: read }] }))).trimEnd().split('\n')
    const windows = [...read.matchAll(/(?=([ACGT]{21}))/g)].map((match) => match[1])
    t.is(lines.length, windows.length)
    t.is(
      lines.findIndex((line, i) => line !== `${windows[i]} ${expected.get(windows[i]).length}`),
      -1,
    )
    t.is(readdirSync(db.location).filter((name) => name.endsWith('.table')).length, (await db.stats()).tables.length)
  })
}

test('locate, resolve and scan agree with the sequences, on both strands', async (t) => {
  const [first, second] = [randomBases(500, 3), randomBases(400, 4)]
  const db = open(t, { k: 11, canonical: true })
  await db.index([fileOf(`>one x\n${first}\n>empty\n>two\n${second}\n`, 'a.fa')], { class: 'a' })
  await db.index([{ name: 'back', sequence: reverseComplement(second) }], { class: 'b' })
  const kmer = second.slice(7, 18)
  const places = [
    { class: 'a', sequence: 'two', offset: 7, strand: '+' },
    { class: 'b', sequence: 'back', offset: 382, strand: '-' },
  ]
  t.deepEqual(db.locate(kmer), places)
  t.deepEqual(db.locate(reverseComplement(kmer), { class: 'b' }), [{ ...places[1], strand: '+' }])
  t.deepEqual(await db.get(kmer), [507, 1282])
  t.deepEqual(db.resolve(500), { class: 'a', sequence: 'two', offset: 0 })
  t.is(db.resolve(1300), undefined)
  t.deepEqual(
    db.sequences().map(({ name, start, length }) => `${name} ${start} ${length}`),
    ['one 0 500', 'empty 500 0', 'two 500 400', 'back 900 400'],
  )

  await db.append(kmer, [9], { class: 'mine' })
  t.deepEqual(db.locate(kmer), places)
  const read = `N${kmer}${second[18]}`
  const { starts, positions, strands } = db.scan(read)
  t.deepEqual(
    [[...starts], [...positions], [...strands]],
    [
      [0, 0, 3, 5],
      [507, 1282, 9, 508, 1281],
      [1, -1, 0, 1, -1],
    ],
  )
  t.deepEqual([...db.scan(read, { maxHits: 1 }).positions], [507, 508])
  t.deepEqual([...db.counts(read)], [0, 3, 2])
  t.deepEqual([...db.counts(read, { class: 'b' })], [0, 1, 1])
  t.deepEqual([...db.scan('ACG').starts], [0])
})

test('a palindrome is on the forward strand', async (t) => {
  const db = open(t, { k: 4, canonical: true })
  await db.index([{ name: 'p', sequence: 'CAATT' }])
  t.deepEqual(db.locate('AATT'), [{ class: 'sequences', sequence: 'p', offset: 1, strand: '+' }])
})

test('classes are added, extended, replaced and removed, and coordinates never change', async (t) => {
  const [a, b, c] = [5, 6, 7].map((seed) => randomBases(100, seed))
  const db = open(t, { k: 21 })
  await db.index([{ sequence: a }], { class: 'x' })
  await t.throwsAsync(db.index([{ sequence: b }], { class: 'x' }), { code: 'LEARNED_CLASS_EXISTS' })
  await t.throwsAsync(db.append(a.slice(0, 21), [1], { class: 'x' }), { message: /made by index/ })
  await db.index([{ sequence: b }], { class: 'x', append: true })
  await db.index([{ sequence: a }], { class: 'y' })
  t.deepEqual(await db.getMany([a.slice(0, 21), b.slice(0, 21)]), [[0, 200], [100]])
  await db.index([{ sequence: c }], { class: 'x', replace: true })
  for (const step of [async () => {}, () => db.compact(), () => db.close().then(() => db.open())]) {
    await step()
    t.deepEqual(await db.getMany([a, b, c].map((bases) => bases.slice(0, 21))), [[200], undefined, [300]])
    t.is(db.resolve(0), undefined)
  }
  await db.removeClass('y')
  t.deepEqual(db.classes(), ['x'])
  t.deepEqual(db.sequences(), [{ class: 'x', name: '1', start: 300, length: 100 }])
})

test('a failed or aborted load leaves the store as it was', async (t) => {
  const db = open(t, { k: 5 })
  await db.index([{ sequence: 'ACGTACGT' }], { class: 'kept' })
  const before = [readdirSync(db.location), await textOf(db.dump())]
  const good = fileOf('>a\nGGGGGGGG\n', 'good.fa')
  await t.throwsAsync(db.index([good, fileOf('@r\nACGT\n+\nII\n', 'bad.fq')]), { code: 'LEARNED_BAD_INPUT' })
  await t.throwsAsync(db.index([good], { class: 'kept', replace: true, signal: AbortSignal.abort() }), {
    name: 'AbortError',
  })
  await t.throwsAsync(db.index({ sequence: 'ACGTA' }), { message: /list of paths/ })
  await t.throwsAsync(db.index([good, good]), { message: /would both be class/ })
  t.deepEqual([readdirSync(db.location), await textOf(db.dump())], before)
  t.deepEqual(db.classes(), ['kept'])
  await t.notThrowsAsync(db.index([good]))
})

test('each sequence can be a class, and set operations find what marks one', async (t) => {
  const shared = randomBases(300, 8)
  const sequences = Array.from({ length: 300 }, (_, i) => `${shared}N${randomBases(40, 100 + i)}`)
  const db = open(t, { k: 31, canonical: true })
  await db.index(recordsOf(sequences), { classPerSequence: true })
  t.is(db.classesOf(shared.slice(0, 31)).length, 300)
  t.deepEqual(db.classesOf(sequences[299].slice(-31)), ['s299'])
  t.is(
    await textOf(db.dump({ class: 's7', notClass: ['s8'] })),
    linesOf(referenceIndex([sequences[7].slice(301)], 31, true)),
  )
  t.deepEqual(await db.histo({ class: ['s7', 's280'] }), [[2, 270]])
  t.deepEqual(await db.histo(), [
    [1, 3000],
    [300, 270],
  ])
  t.deepEqual(await db.histo({ high: 10, lower: 2 }), [[11, 270]])
  const bed = (await textOf(db.dump({ class: 's7', notClass: 's8', positions: true }))).trimEnd().split('\n')
  t.is(bed.length, 10)
  for (const [name, start, end, kmer, score, strand, className] of bed.map((line) => line.split('\t'))) {
    const window = sequences[7].slice(Number(start), Number(end))
    t.deepEqual(
      [name, kmer, score, strand, className],
      ['s7', canonical(window), '0', window === kmer ? '+' : '-', 's7'],
    )
  }
})

test('counts add over loads, appends and compactions, and never saturate', async (t) => {
  const db = open(t, { k: 4, counts: true })
  await db.index([{ sequence: 'A'.repeat(70_003) }])
  await db.index([{ sequence: 'AAAAA' }], { append: true })
  await db.append('AAAA', 2 ** 40)
  t.is(db.count('AAAA'), 2 ** 40 + 70_002)
  await db.compact()
  t.like(await db.stats(), { distinct: 1, total: 2 ** 40 + 70_002, runs: 1 })
  for (const call of [() => db.locate('AAAA'), () => db.scan('AAAAA'), () => db.sequences()]) {
    t.throws(call, { message: /keeps counts/ })
  }
  await t.throwsAsync(db.put('AAAA', [1]), { message: /keeps counts/ })
})

test('closing the store ends a dump that is half read', async (t) => {
  const db = open(t, { k: 15 })
  await db.index([{ sequence: randomBases(40_000, 9) }])
  const chunks = db.dump({ positions: true })
  await chunks.next()
  await db.close()
  await t.throwsAsync(chunks.next(), { code: 'LEVEL_ABORTED' })
})

test('the spectrum noted in the tables is the one that their rows give', async (t) => {
  const db = open(t, { k: 9, canonical: true })
  const sequences = [...withRepeats(30_000, 10), 'A'.repeat(100_000)]
  await db.index(recordsOf(sequences), { classPerSequence: true })
  const spectrumOf = (kept) => {
    const rows = new Map()
    for (const { length } of referenceIndex(kept, 9, true).values()) rows.set(length, (rows.get(length) ?? 0) + 1)
    return [...rows].sort(([a], [b]) => a - b)
  }
  t.deepEqual(await db.histo(), spectrumOf(sequences))
  t.deepEqual(await db.histo({ notClass: 's1' }), spectrumOf(sequences))
  await db.removeClass('s0')
  t.deepEqual(await db.histo(), spectrumOf(sequences.slice(1)))
})
