import test from 'ava'
import { KmerLevel } from '../../../src/index.js'
import { reverseComplement } from '../../support/dna.js'
import { byAlignment, byKmers } from './brute-force.js'
import { addGenomes, kmersOf, linesOf, simulator, storeOf, strainsOf } from './genomes.js'

const KINDS = { sequence: {}, rows: { layout: 'rows' }, counts: { counts: true } }

function relatives({ bases, mutate }, length) {
  const a = bases(length)
  const twice = bases(200)
  return { a, strain: mutate(a, 0.01), b: bases(length), c: twice + a.slice(0, 300) + mutate(twice, 0.03) }
}

for (const [k, canonical, mostEdits] of [
  [21, false, 5],
  [31, true, 3],
  [32, true, 3],
  [63, true, 1],
]) {
  test(`sequence, k=${k}, canonical ${canonical}: labels and scores are those of aligning everywhere`, async (t) => {
    const random = simulator(k)
    const genomes = relatives(random, 1000)
    const expected = byAlignment(genomes)
    const db = await storeOf(t, genomes, { k, canonical })
    for (const genome of Object.values(genomes)) {
      for (let n = 0; n < 40; n++) {
        const read = random.edit(random.piece(genome, 150), n % (mostEdits + 1))
        t.deepEqual(db.classify(read), expected(read), read)
      }
    }
  })
}

for (const options of [
  { k: 31, ...KINDS.counts },
  { k: 32, ...KINDS.rows },
  { k: 33, ...KINDS.rows, canonical: false },
  { k: 63, ...KINDS.counts },
]) {
  test(`${JSON.stringify(options)}: labels and scores are those of counting the chosen k-mers`, async (t) => {
    const { k } = options
    const random = simulator(k)
    const genomes = relatives(random, 3000)
    const expected = byKmers(genomes, k)
    const db = await storeOf(t, genomes, options)
    for (const genome of [...Object.values(genomes), random.bases(1000)]) {
      for (let n = 0; n < 80; n++) {
        const read = random.edit(random.piece(genome, 150), n % 7)
        t.deepEqual(db.classify(read), expected(read), read)
      }
    }
  })
}

test('a score is a share of a read and its mate, less what has no k-mer', async (t) => {
  const { bases } = simulator(1)
  const [a, b] = [bases(500), bases(500)]
  const db = await storeOf(t, { a, b })
  t.deepEqual(db.classify(`${a.slice(0, 150).toLowerCase()}NACGT`), { classes: ['a'], scores: { a: 1 } })
  t.deepEqual(db.classify(a.slice(0, 50), reverseComplement(b.slice(0, 150))), { classes: ['b'], scores: { b: 0.75 } })
  t.deepEqual(db.classify(`${b.slice(0, 80)}N${a.slice(0, 80)}`), { classes: ['a', 'b'], scores: { a: 0.5, b: 0.5 } })
  // The two halves of a rearranged read are joined at the cost of an edit.
  t.is(db.classify(a.slice(-100) + a.slice(0, 100)).scores.a, 197 / 200)
  for (const read of ['', a.slice(0, 30), 'N'.repeat(100), bases(150)]) {
    t.deepEqual(db.classify(read), { classes: [], scores: {} })
  }
})

test('a pair goes to the classes that have both mates exactly, though each mate alone is in more', async (t) => {
  const { bases } = simulator(12)
  const [left, right] = [bases(150), bases(150)]
  const changed = (mate) => mate.slice(0, 140) + (mate[140] === 'A' ? 'C' : 'A') + mate.slice(141)
  const db = await storeOf(t, {
    both: left + right,
    reversed: reverseComplement(`${right}N${left}`),
    onlyLeft: left + changed(right),
    onlyRight: changed(left) + right,
    broken: `${left.slice(0, 140)}N${left.slice(141)}${right}`,
  })
  t.deepEqual(db.classify(left).classes, ['both', 'reversed', 'onlyLeft'])
  t.deepEqual(db.classify(left, right).scores, { both: 1, reversed: 1 })
  t.deepEqual(db.classify(left, right, { class: ['onlyLeft', 'onlyRight'] }).scores, {
    onlyLeft: 0.99,
    onlyRight: 0.99,
  })
})

test('a match with an edit in every five bases labels a long read, and not a short one', async (t) => {
  const genome = simulator(13).bases(1000)
  const db = await storeOf(t, { genome })
  const distant = (length, gap) =>
    genome.slice(0, 35) +
    genome.slice(35, length).replace(/./g, (base, at) => (at % gap === 0 ? (base === 'A' ? 'C' : 'A') : base))
  t.deepEqual(db.classify(distant(320, 5)).classes, [])
  t.deepEqual(db.classify(distant(320, 7)).classes, ['genome'])
  t.deepEqual(db.classify(distant(400, 5)).classes, ['genome'])
})

test('a match runs across pages in both directions, and stops at the end of a record', async (t) => {
  const { bases, edit } = simulator(2)
  const genome = bases(400_000)
  const db = await storeOf(t, { genome })
  for (const [start, length] of [
    [65_450, 150],
    [65_520, 1000],
    [65_830, 150],
    [60_000, 100_000],
    [0, 400_000],
  ]) {
    const read = genome.slice(start, start + length)
    for (const strand of [read, reverseComplement(read)]) t.is(db.classify(strand).scores.genome, 1)
    t.true(db.classify(edit(read, length / 50)).scores.genome > 0.9)
  }
  const contigs = [bases(100), bases(20)]
  await db.index(
    contigs.map((sequence, n) => ({ name: `${n}`, sequence })),
    { class: 'draft' },
  )
  t.is(db.classify(contigs.join('')).scores.draft, 100 / 120)
})

for (const [kind, options] of Object.entries(KINDS)) {
  test(`${kind}: one difference anywhere in a read parts two strains`, async (t) => {
    const { bases } = simulator(3)
    const first = bases(400)
    const second = first.slice(0, 200) + (first[200] === 'A' ? 'C' : 'A') + first.slice(201)
    const db = await storeOf(t, { first, second }, options)
    for (let start = 50; start <= 201; start++) {
      const expected = start === 50 || start === 201 ? ['first', 'second'] : ['first']
      t.deepEqual(db.classify(first.slice(start, start + 150)).classes, expected)
    }
  })

  test(`${kind}: confidence takes a label away exactly when the score is below it`, async (t) => {
    const random = simulator(4)
    const genomes = relatives(random, 2000)
    const db = await storeOf(t, genomes, options)
    for (let n = 0; n < 100; n++) {
      const read = random.piece(genomes.a, 45 + n) + random.bases(105 - n)
      const { classes, scores } = db.classify(read)
      const score = scores[classes[0]]
      t.deepEqual(db.classify(read, { confidence: score }), { classes, scores })
      if (score < 1) t.deepEqual(db.classify(read, { confidence: score + 1e-9 }), { classes: [], scores })
    }
  })

  test(`${kind}: strains added and removed one at a time answer as a new store of them does`, async (t) => {
    const random = simulator(5)
    const strains = strainsOf(random, 22, 1500, 0.003)
    const reads = Object.values(strains).flatMap((strain) =>
      [0, 1, 2, 6].map((edits) => random.edit(random.piece(strain, 150), edits)),
    )
    const answers = (db) => reads.map((read) => db.classify(read))
    const db = await storeOf(t, {}, options)
    t.deepEqual(db.classify(reads[0]).classes, [])
    for (const [name, strain] of Object.entries(strains)) await addGenomes(db, { [name]: strain }, options.layout)
    for (const removed of [[], ['s0', 's7'], ['s1', 's2', 's3', 's4', 's5']]) {
      for (const name of removed) {
        await db.removeClass(name)
        delete strains[name]
      }
      const expected = answers(await storeOf(t, strains, options))
      t.deepEqual(answers(db), expected)
      await db.compact()
      t.deepEqual(answers(db), expected)
    }
  })

  for (const classes of [1, 1000]) {
    test(`${kind}: no foreign read is labelled, short, long or repetitive, against ${classes} classes`, async (t) => {
      const { bases, piece, below } = simulator(classes)
      const genomes = Array.from({ length: classes }, (_, n) => [`g${n}`, bases(200_000 / classes)])
      const db = await storeOf(t, Object.fromEntries(genomes), options)
      const foreign = [
        ...Array.from({ length: 2000 }, () => bases(150)),
        ...Array.from({ length: 2000 }, () => bases(15).repeat(10)),
        ...Array.from({ length: 10 }, () => bases(25_000) + piece(genomes[0][1], 100) + bases(25_000)),
      ]
      t.deepEqual(
        foreign.flatMap((read) => Object.keys(db.classify(read).scores)),
        [],
      )
      for (let n = 0; n < 100; n++) {
        const [name, genome] = genomes[below(classes)]
        t.deepEqual(db.classify(piece(genome, 150)).classes, [name])
        const other = genomes[below(classes)][0]
        t.deepEqual(db.classify(piece(genome, 150), { class: other }).classes, other === name ? [name] : [])
      }
    })
  }

  test(`${kind}: a simple repeat labels a read only if all of the read matches`, async (t) => {
    const { bases } = simulator(7)
    const db = await storeOf(t, { genome: bases(100) + 'AT'.repeat(80) + bases(100) }, options)
    for (let at = 0; at < 50; at++) t.deepEqual(db.classify(bases(at) + 'AT'.repeat(50) + bases(50 - at)).classes, [])
    t.deepEqual(db.classify('AT'.repeat(20)).classes, ['genome'])
  })

  test(`${kind}: only the chosen classes compete`, async (t) => {
    const { bases } = simulator(6)
    const a = bases(300)
    const db = await storeOf(t, { a, half: a.slice(0, 150), b: bases(300) }, options)
    t.deepEqual(db.classify(a).classes, ['a'])
    t.deepEqual(db.classify(a, { class: ['half', 'b'] }).classes, ['half'])
    t.deepEqual(db.classify(a, a, { class: 'b' }).classes, [])
  })
}

test('among many strains, a read ties with those that have it, give or take its ends', async (t) => {
  const random = simulator(8)
  const strains = strainsOf(random, 70, 3000, 0.002)
  const db = await storeOf(t, strains)
  const having = (bases) =>
    Object.keys(strains).filter((name) => [bases, reverseComplement(bases)].some((it) => strains[name].includes(it)))
  const sizes = []
  for (let n = 0; n < 300; n++) {
    const read = random.piece(strains[`s${random.below(70)}`], 150)
    const { classes, scores } = db.classify(read)
    const [whole, middle] = [having(read), having(read.slice(12, -12))]
    t.true(whole.every((name) => classes.includes(name)) && classes.every((name) => middle.includes(name)), read)
    if (classes.length <= 16) t.deepEqual(classes, whole)
    if (classes[0] === whole[0]) t.is(scores[classes[0]], 1)
    sizes.push(classes.length)
  }
  t.true(sizes.some((size) => size <= 16) && sizes.some((size) => size > 32))
  t.deepEqual(db.classify(random.edit(strains.s41, 10)).classes, ['s41'])
})

test('among many strains, a read gets the same answer before and after their rows are read ahead', async (t) => {
  const random = simulator(14)
  const strains = strainsOf(random, 40, 20_000, 0.001)
  const db = await storeOf(t, strains)
  const reads = Array.from({ length: 1000 }, (_, n) => random.edit(random.piece(strains[`s${n % 40}`], 150), n % 3))
  const together = reads.map((read) => db.classify(read))
  // Another confidence makes a new classifier, which remembers nothing.
  t.deepEqual(
    reads.map((read, n) => db.classify(read, { confidence: (n % 2) / 100 })),
    together,
  )
  t.true(together.every(({ classes }, n) => n % 3 > 0 || classes.includes(`s${n % 40}`)))
})

test('threads and memory change no line', async (t) => {
  const random = simulator(9)
  const strains = strainsOf(random, 30, 40_000, 0.001)
  const reads = Array.from({ length: 10_000 }, (_, n) => ({
    sequence: random.edit(random.piece(strains[`s${n % 30}`], 150), n % 4),
  }))
  const db = await storeOf(t, strains)
  const expected = await linesOf(db, [reads], {})
  t.true(expected.filter((line) => line.startsWith('C')).length > 9900)
  for (const options of [{ threads: 2 }, { threads: 0, memory: 1 << 20 }]) {
    const other = new KmerLevel(db.location, { readOnly: true, ...options })
    t.teardown(() => other.close())
    t.true((await linesOf(other, [reads], {})).join('\n') === expected.join('\n'))
  }
})

test('long reads with 15% errors are found, even from a repeat with many copies', async (t) => {
  const { bases, edit, piece, mutate } = simulator(10)
  const element = bases(300)
  const repeats = Array.from({ length: 200 }, () => mutate(element, 0.02)).join('')
  const host = bases(50_000) + repeats
  const db = await storeOf(t, { host })
  for (let n = 0; n < 40; n++) t.true(db.classify(edit(piece(host, 5000), 750)).scores.host > 0.4)
  for (let n = 0; n < 100; n++) t.deepEqual(db.classify(piece(repeats, 100)).classes, ['host'])
})

for (const [kind, options] of Object.entries({ sequence: KINDS.sequence, rows: KINDS.rows })) {
  test(`${kind}: appends, deletes and other layouts count alike before and after a flush`, async (t) => {
    const { bases } = simulator(11)
    const [deleted, kept, appended] = [bases(150), bases(300), bases(150)]
    const db = await storeOf(t, { deleted, kept }, options)
    await addGenomes(db, { twin: kept.slice(0, 150) }, 'rows')
    for (const [n, kmer] of kmersOf(appended, 31).entries()) await db.append(kmer, [1], { class: n < 20 ? 'a' : 'b' })
    t.deepEqual(db.classify(deleted).classes, ['deleted'])
    await db.batch(kmersOf(deleted, 31).map((key) => ({ type: 'del', key })))
    for (const step of [async () => {}, () => db.flush(), () => db.compact()]) {
      await step()
      t.deepEqual(
        [appended, deleted, kept.slice(0, 150), kept.slice(150)].map((read) => db.classify(read).scores),
        [{ b: 7 / 9 }, {}, { kept: 1, twin: 1 }, { kept: 1 }],
      )
    }
  })
}

test('short k-mers that match by chance label nothing', async (t) => {
  const { bases, piece } = simulator(5)
  const genomes = { a: bases(500_000), b: bases(500_000) }
  const db = await storeOf(t, genomes, { k: 13 })
  for (const length of [...Array(500).fill(150), 50_000]) t.deepEqual(db.classify(bases(length)).classes, [])
  for (let n = 0; n < 100; n++) t.deepEqual(db.classify(piece(genomes.b, 150)).classes, ['b'])
})

for (const k of [11, 15, 17, 19]) {
  test(`k=${k}: an unbroken run of 28 bases labels a read wherever it lies, and one of 27 does not`, async (t) => {
    const { bases } = simulator(k)
    // The flanks differ from the genome at the run's ends.
    const genome = `${bases(50)}AGCTTGACCGATAGGCTAACGTCCATGTGA${bases(50)}`
    const db = await storeOf(t, { genome }, { k })
    for (let at = 0; at <= 120; at++) {
      const read = (length) => `${bases(at)}C${genome.substr(51, length)}C`.padEnd(150, bases(150))
      t.deepEqual([db.classify(read(28)).classes, db.classify(read(27)).classes], [['genome'], []])
    }
  })
}

test('short k-mers that overlap label nothing unless those between them are held too', async (t) => {
  const read = simulator(15).bases(145)
  const everyEighth = kmersOf(read, 17).filter((_, n) => n % 8 === 0)
  const db = await storeOf(t, { scattered: everyEighth.join('N') }, { k: 17 })
  t.deepEqual(db.classify(read), { classes: [], scores: {} })
  await addGenomes(db, { whole: read.slice(0, 40) })
  t.deepEqual(db.classify(read).classes, ['whole'])
})

test('bad arguments are refused', async (t) => {
  const db = await storeOf(t, { a: simulator(6).bases(100) })
  t.throws(() => db.classify('ACGT', { class: 'absent' }), { code: 'LEARNED_UNKNOWN_CLASS' })
  t.throws(() => db.classify('ACGT', { confidence: 1.5 }), { message: /1\.5/ })
  t.throws(() => db.classify('MKVL'), { message: /protein/ })
  t.throws(() => db.classify(7), { message: /must be a string/ })
})
