import test from 'ava'
import { reverseComplement } from '../../support/dna.js'
import { addGenomes, kmersOf, simulator, storeOf } from './genomes.js'

/** The classes that hold most of a read's k-mers, on either strand, found by counting them all. */
function bruteForce(genomes, k) {
  const sets = Object.entries(genomes).map(([name, bases]) => [
    name,
    new Set(kmersOf([bases, reverseComplement(bases)].join('N'), k)),
  ])
  return (read, confidence = 0) => {
    const kmers = kmersOf(read, k)
    const hits = sets.map(([, set]) => kmers.filter((kmer) => set.has(kmer)).length)
    const most = Math.max(1, confidence * kmers.length, ...hits)
    return sets.filter((_, i) => hits[i] === most).map(([name]) => name)
  }
}

for (const [k, canonical] of [
  [21, false],
  [31, true],
  [32, true],
  [33, false],
  [63, true],
  [130, true],
]) {
  test(`k=${k}, canonical ${canonical}: labels are those of counting every k-mer`, async (t) => {
    const { bases, mutate, piece } = simulator(k)
    const a = bases(3000)
    const genomes = { a, strain: mutate(a, 0.005), b: bases(3000), c: bases(2000) + a.slice(0, 500) }
    const expected = bruteForce(genomes, k)
    const db = await storeOf(t, genomes, { k, canonical })
    for (const genome of [...Object.values(genomes), bases(1000)]) {
      for (let n = 0; n < 80; n++) {
        const read = mutate(piece(genome, 150), n % 2 ? 0.02 : 0, 'ACGTN')
        const confidence = n % 4 === 1 ? 0.5 : 0
        t.deepEqual(db.classify(read, { confidence }).classes, expected(read, confidence), read)
      }
    }
  })
}

test('scores are shares of the k-mers of a read and its mate', async (t) => {
  const { bases } = simulator(1)
  const [a, b] = [bases(500), bases(500)]
  const db = await storeOf(t, { a, b })
  t.deepEqual(db.classify(a.slice(0, 150).toLowerCase()), { classes: ['a'], scores: { a: 1 } })
  t.deepEqual(db.classify(a.slice(0, 55), reverseComplement(b.slice(0, 105))), {
    classes: ['b'],
    scores: { b: 0.75, a: 0.25 },
  })
  t.deepEqual(db.classify(`${b.slice(0, 80)}N${a.slice(0, 80)}`), { classes: ['a', 'b'], scores: { a: 0.5, b: 0.5 } })
  for (const read of ['', a.slice(0, 30), 'N'.repeat(100), bases(150)]) {
    t.deepEqual(db.classify(read), { classes: [], scores: {} })
  }
})

test('three k-mers in a row are enough wherever they lie, and confidence is met exactly', async (t) => {
  const { bases } = simulator(2)
  const [short, genome, foreign] = [bases(33), bases(1000), bases(200)]
  const db = await storeOf(t, { short, genome })
  for (let at = 0; at < 60; at++) {
    t.deepEqual(db.classify(foreign.slice(0, at) + short + foreign.slice(at, 60)).classes, ['short'])
  }
  for (const hits of [7, 30, 99]) {
    const read = genome.slice(-30 - hits) + foreign.slice(0, 100 - hits)
    t.deepEqual(db.classify(read, { confidence: hits / 100 }).classes, ['genome'])
    t.deepEqual(db.classify(read, { confidence: (hits + 0.5) / 100 }).classes, [])
  }
})

test('a genome is found once added and lost once removed, before and after compaction', async (t) => {
  const { bases, mutate, piece } = simulator(3)
  const a = bases(4000)
  const genomes = { a, strain: mutate(a, 0.01), b: bases(4000) }
  const reads = Object.values(genomes).flatMap((genome) => Array.from({ length: 60 }, () => piece(genome, 150)))
  const db = await storeOf(t, {})
  const present = {}
  const check = () => {
    const expected = bruteForce(present, 31)
    for (const read of reads) t.deepEqual(db.classify(read).classes, expected(read))
  }
  check()
  for (const [name, genome] of Object.entries(genomes)) {
    await addGenomes(db, { [name]: (present[name] = genome) })
    check()
  }
  await db.compact()
  check()
  await db.removeClass('a')
  delete present.a
  check()
  await db.compact()
  check()
})

test('appends count before they are flushed, and deletes hide what the filters still pass', async (t) => {
  const { bases } = simulator(4)
  const [indexed, appended] = [bases(150), bases(150)]
  const db = await storeOf(t, { indexed })
  t.deepEqual(db.classify(appended).classes, [])
  for (const kmer of kmersOf(appended, 31)) await db.append(kmer, [1], { class: 'appended' })
  t.deepEqual(db.classify(indexed).classes, ['indexed'])
  await db.batch(kmersOf(indexed, 31).map((key) => ({ type: 'del', key })))
  for (const step of [async () => {}, () => db.flush(), () => db.compact()]) {
    await step()
    t.deepEqual([db.classify(appended).classes, db.classify(indexed).classes], [['appended'], []])
  }
})

for (const classes of [1, 5, 1000]) {
  test(`no foreign read is labelled, short, long or repetitive, against ${classes} classes`, async (t) => {
    const { bases, piece, below } = simulator(classes)
    const genomes = Array.from({ length: classes }, (_, n) => [`g${n}`, bases(200_000 / classes)])
    const db = await storeOf(t, Object.fromEntries(genomes))
    const foreign = [
      ...Array.from({ length: 3000 }, () => bases(150)),
      ...Array.from({ length: 3000 }, () => bases(15).repeat(10)),
      ...Array.from({ length: 10 }, () => bases(50_000)),
    ]
    t.deepEqual(
      foreign.flatMap((read) => Object.keys(db.classify(read).scores)),
      [],
    )
    for (let n = 0; n < 200; n++) {
      const [name, genome] = genomes[below(classes)]
      t.deepEqual(db.classify(piece(genome, 150)).classes, [name])
      const other = genomes[below(classes)][0]
      t.deepEqual(db.classify(piece(genome, 150), { class: other }).classes, other === name ? [name] : [])
    }
  })
}

test('short k-mers that match by chance label nothing', async (t) => {
  const { bases, piece } = simulator(5)
  const genomes = { a: bases(50_000), b: bases(50_000) }
  const db = await storeOf(t, genomes, { k: 13 })
  for (const length of [...Array(500).fill(150), 50_000]) t.deepEqual(db.classify(bases(length)).classes, [])
  for (let n = 0; n < 100; n++) t.deepEqual(db.classify(piece(genomes.b, 150)).classes, ['b'])
})

test('a simple repeat labels a read only if it is much of it', async (t) => {
  const { bases } = simulator(7)
  const db = await storeOf(t, { genome: bases(100) + 'AT'.repeat(30) + bases(100) })
  for (let at = 0; at < 30; at++) t.deepEqual(db.classify(bases(at) + 'AT'.repeat(20) + bases(110 - at)).classes, [])
  t.deepEqual(db.classify('AT'.repeat(75)).classes, ['genome'])
})

test('only the chosen classes compete, in a store of counts too', async (t) => {
  const { bases } = simulator(6)
  const a = bases(300)
  const db = await storeOf(t, { a, half: a.slice(0, 150), b: bases(300) }, { counts: true })
  t.deepEqual(db.classify(a).classes, ['a'])
  t.deepEqual(db.classify(a, { class: ['half', 'b'] }).classes, ['half'])
  t.deepEqual(db.classify(a, a, { class: 'b' }).classes, [])
  t.throws(() => db.classify(a, { class: 'absent' }), { code: 'LEARNED_UNKNOWN_CLASS' })
  t.throws(() => db.classify(a, { confidence: 1.5 }), { message: /1\.5/ })
  t.throws(() => db.classify('MKVL'), { message: /protein/ })
  t.throws(() => db.classify(7), { message: /must be a string/ })
})
