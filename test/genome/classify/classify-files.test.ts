import { existsSync, readFileSync, symlinkSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import test from 'ava'
import { KmerLevel } from '../../../src/index.js'
import { scratchPath } from '../../support/scratch.js'
import { fileOf } from '../../support/sequences.js'
import { fastq, linesOf, simulator, storeOf, strainsOf } from './genomes.js'

const { bases, piece, below, mutate } = simulator(1)
const genomes = { a: bases(5000), '=b': bases(5000), unseen: bases(100) }
const [a, b, foreign] = [genomes.a, genomes['=b'], bases(5000)]

test('each read has a line, and the report counts them with names kept as text', async (t) => {
  const db = await storeOf(t, genomes)
  const reads = [
    ['one/1 note', a.slice(0, 100)],
    ['tie', `${a.slice(0, 50)}N${b.slice(0, 50)}`],
    ['two', b.slice(0, 31)],
    ['short', 'ACGT'],
    ['empty', ''],
  ]
  const report = scratchPath('report.tsv')
  t.deepEqual(await linesOf(db, [fileOf(fastq(reads)), [{ sequence: b }]], { report }), [
    'C\tone/1\ta\t100\ta:1.000',
    'C\ttie\ta,=b\t101\ta:0.500,=b:0.500',
    'C\ttwo\t=b\t31\t=b:1.000',
    'U\tshort\tunclassified\t4\t-',
    'U\tempty\tunclassified\t0\t-',
    'C\t1\t=b\t5000\t=b:1.000',
  ])
  t.is(
    readFileSync(report, 'utf8'),
    "class\treads\tpercent\n'=b\t2\t33.33\na\t1\t16.67\na,=b\t1\t16.67\nunseen\t0\t0.00\nunclassified\t2\t33.33\n",
  )
})

test('threads that share their crowds label reads as one thread does, of all classes or some', async (t) => {
  const random = simulator(9)
  const strains = strainsOf(random, 40, 20_000, 0.002)
  const all = Object.values(strains)
  // Records in memory have no known size, so workers take them.
  const reads = Array.from({ length: 15_000 }, (_, n) => ({
    sequence: random.edit(random.piece(all[n % all.length], 150), n % 3),
  }))
  const [alone, threaded] = [await storeOf(t, strains), await storeOf(t, strains, { threads: 3 })]
  for (const options of [{}, { class: Object.keys(strains).slice(5, 35) }]) {
    const [expected, report] = [scratchPath('alone.tsv'), scratchPath('threaded.tsv')]
    const lines = await linesOf(alone, [reads], { ...options, report: expected })
    t.true(lines.every((line) => line.startsWith('C')))
    t.true((await linesOf(threaded, [reads], { ...options, report })).join() === lines.join())
    t.is(readFileSync(report, 'utf8'), readFileSync(expected, 'utf8'))
  }
})

test('pairs over many blocks keep their order and their records, on any threads, paired or interleaved', async (t) => {
  const pairs = Array.from({ length: 4000 }, (_, n) => {
    const genome = [a, b, foreign][below(3)]
    return [
      [`r${n}/1 x`, mutate(piece(genome, 600 + below(9)), 0.002)],
      [`r${n}/2`, piece(genome, 333)],
    ]
  })
  const files = [0, 1].map((mate) => fileOf(fastq(pairs.map((pair) => pair[mate]))))
  const alone = await storeOf(t, genomes)
  const threaded = await storeOf(t, genomes, { threads: 2 })
  const labels = pairs.map(([first, second]) => alone.classify(first[1], second[1]).classes[0])
  const [classifiedOut, unclassifiedOut, mixed] = ['c#.fq', 'u#.fq.gz', 'mixed.fq'].map((name) => scratchPath(name))

  const lines = await linesOf(threaded, files, { paired: true, classifiedOut, unclassifiedOut })
  t.deepEqual(
    lines.map((line) => line.split('\t').slice(1, 4)),
    pairs.map(([first], n) => [`r${n}`, labels[n] ?? 'unclassified', `${first[1].length}|333`]),
  )
  // Files this small stay on the calling thread, and records of unknown size go to workers.
  const records = [0, 1].map((mate) => pairs.map((pair) => ({ name: pair[mate][0], sequence: pair[mate][1] })))
  t.deepEqual(await linesOf(threaded, records, { paired: true }), lines)
  const interleaved = pairs.flat().map(([name, sequence]) => ({ name, sequence }))
  t.deepEqual(await linesOf(threaded, [interleaved], { interleaved: true }), lines)
  const chosen = (classified) => pairs.filter((_, n) => (labels[n] !== undefined) === classified)
  for (const mate of [0, 1]) {
    const read = (name) => readFileSync(name.replace('#', `_${mate + 1}`))
    t.true(String(read(classifiedOut)) === fastq(chosen(true).map((pair) => pair[mate])))
    t.true(String(gunzipSync(read(unclassifiedOut))) === fastq(chosen(false).map((pair) => pair[mate])))
  }
  t.deepEqual(await linesOf(alone, [fileOf(fastq(pairs.flat()))], { interleaved: true, classifiedOut: mixed }), lines)
  t.true(readFileSync(mixed, 'utf8') === fastq(chosen(true).flat()))
})

test('mates that do not match are an error, which leaves older outputs as they were', async (t) => {
  const db = await storeOf(t, genomes)
  const named = (...names) => fileOf(fastq(names.map((name) => [name, 'ACGT'])))
  const report = fileOf('older')
  const unclassifiedOut = scratchPath('u#.fq')
  const cases = [
    [[named('x/1', 'y/1'), named('x/2', 'z/2')], /record 2 \(y\/1\) and .*record 2 \(z\/2\) are not mates/],
    [[named('x'), named('x', 'y')], /record 2: it has no mate/],
    [[named('x', 'y'), named('x')], /record 2: it has no mate/],
    [[named('x', 'x', 'y')], /record 3: it has no mate/],
    [[named('SRR1.1', 'SRR1.2')], /are not mates/],
  ]
  for (const [files, message] of cases) {
    const options = { paired: files.length === 2, interleaved: files.length === 1, report, unclassifiedOut }
    await t.throwsAsync(db.classifyFiles(files, options), { code: 'LEARNED_BAD_INPUT', message })
  }
  t.is(readFileSync(report, 'utf8'), 'older')
  t.false(existsSync(unclassifiedOut.replace('#', '_1')))
  t.is((await linesOf(db, [named('SRR1.7.1', 'SRR1.7.2')], { interleaved: true })).length, 1)
})

test('mates are known by the names that sequencers and tools give them', async (t) => {
  const db = await storeOf(t, genomes)
  const idOf = async (names, options = {}) => {
    const files = names.split(' ').map((name) => [{ name, sequence: 'ACGT' }])
    return (await linesOf(db, files, { paired: true, ...options }))[0].split('\t')[1]
  }
  for (const names of ['x x', 'x/1 x/2', 'x/2 x/1', 'x/1 x/3', 'x/2 x/3', 'x/1 x', 'x x/2'])
    t.is(await idOf(names), 'x')
  for (const names of ['77/1:ACGTAC 77/2:ACGTAC', 'x_1 x_2', 'x_1_AC x_2_AC', 'x_R1 x_R2', 'x.f x.r', 'S.7.1 S.7.2']) {
    t.is(await idOf(names), names.split(' ')[0])
  }
  const strangers = ['x1 x2', 'x_2 x_3', 'x_11 x_12', 'x_10 x_20', 'x/1:AC x/2:AG', 'x/1 y/2', 'x:1 x:2', 'x xx', '1 2']
  for (const names of strangers) {
    await t.throwsAsync(idOf(names), { code: 'LEARNED_BAD_INPUT', message: /not mates.*--no-name-check/ })
    t.is(await idOf(names, { nameCheck: false }), names.split(' ')[0].replace(/\/1$/, ''))
  }
})

test('a record too large for memory is refused before the rest of it is read', async (t) => {
  const memory = 32 << 20
  const db = await storeOf(t, genomes, { memory })
  const limit = memory / 16
  const lengths = [limit, 100, limit, limit, 100]
  const records = lengths.map((length) => ({ sequence: a.slice(0, 100).padEnd(length, 'N') }))
  t.deepEqual(
    (await linesOf(db, [records], {})).map((line) => line.split('\t').slice(2, 4)),
    lengths.map((length) => ['a', `${length}`]),
  )
  const message = /record 1 \(long\): it is too long to hold whole.* 2 MiB.*--memory/
  for (const rest of ['A\n', 'A\n>next\nA\n', `${'A'.repeat(limit)}\nPROTEIN\n`]) {
    const file = fileOf(`>long\n${'A'.repeat(limit)}${rest}`)
    await t.throwsAsync(db.classifyFiles([file]), { code: 'LEARNED_BAD_INPUT', message })
  }
  const commented = fileOf(`>long\n# ${'x'.repeat(limit)}\nA\n`)
  await t.throwsAsync(db.classifyFiles([commented], { classifiedOut: scratchPath('out.fa') }), { message })
})

test('options that would lose data or make no sense are refused', async (t) => {
  const db = await storeOf(t, genomes)
  const reads = fileOf('>r\nACGT\n')
  const [link, out] = [scratchPath('link'), scratchPath('out')]
  symlinkSync(reads, link)
  const cases = [
    [[reads], { unclassifiedOut: link }, /would overwrite an input/],
    [[reads], { classifiedOut: out, report: out }, /would overwrite another output/],
    [[reads, reads], { paired: true, classifiedOut: out }, /needs a #/],
    [[reads], { paired: true }, /two files/],
    [[reads, reads], { paired: true, interleaved: true }, /not both/],
    [[reads], { class: ['a', 'absent'] }, /"absent"/],
    [[reads], { signal: AbortSignal.abort() }, /aborted/],
  ]
  for (const [files, options, message] of cases) await t.throwsAsync(db.classifyFiles(files, options), { message })
  t.is(readFileSync(reads, 'utf8'), '>r\nACGT\n')
})

test('filters that do not fit in memory are refused with the amount that would do', async (t) => {
  const genome = bases(9_000_000)
  const { location } = await storeOf(t, { genome })
  const reads = [[{ sequence: genome.slice(0, 150) }]]
  const within = (memory) => {
    const db = new KmerLevel(location, { readOnly: true, memory })
    t.teardown(() => db.close())
    return db
  }
  const small = within(1 << 20)
  const { message } = await t.throwsAsync(small.classifyFiles(reads), {
    message: /takes \d+M; memory is limited to 1M/,
  })
  t.deepEqual(small.classify(reads[0][0].sequence).classes, ['genome'])
  const [row] = await within(/takes (\d+)M/.exec(message)[1] << 20).classifyFiles(reads)
  t.deepEqual(row, { class: 'genome', reads: 1, percent: 100 })
})

test('a tie lists its classes in order past removed ones, and gives the first 16 their scores', async (t) => {
  const shared = bases(100)
  const names = Array.from({ length: 70 }, (_, n) => `c${n}`)
  const holds = (n) => n % 7 !== 3
  const db = await storeOf(t, Object.fromEntries(names.map((name, n) => [name, holds(n) ? shared : bases(100)])))
  for (const name of ['c0', 'c5', 'c31']) await db.removeClass(name)
  const tied = names.filter((name, n) => holds(n) && !['c0', 'c5', 'c31'].includes(name))
  const reads = [[{ name: 'r', sequence: `${shared}N${bases(60)}` }]]
  const scores = tied.slice(0, 16).map((name) => `${name}:0.625`)
  t.deepEqual(await linesOf(db, reads, {}), [`C\tr\t${tied.join()}\t161\t${scores.join()}`])
  t.deepEqual(await linesOf(db, reads, { confidence: 0.7 }), [`U\tr\tunclassified\t161\t${scores.join()}`])
})
