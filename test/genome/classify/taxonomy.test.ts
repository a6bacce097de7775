import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import test from 'ava'
import { scratchPath } from '../../support/scratch.js'
import { fileOf } from '../../support/sequences.js'
import { linesOf, simulator, storeOf, strainsOf } from './genomes.js'

const { bases } = simulator(1)
const [ofAll, ofGenus, ofSpecies, own] = [bases(100), bases(100), bases(100), bases(100)]
const genomes = {
  k12: [ofAll, ofGenus, ofSpecies, own].join('N'),
  o157: [ofAll, ofGenus, ofSpecies].join('N'),
  albertii: [ofAll, ofGenus].join('N'),
  phage: ofAll,
}
const reads = [[own, ofSpecies, ofGenus, ofAll, bases(100)].map((sequence, n) => ({ name: `r${n}`, sequence }))]
const LINEAGES = {
  k12: 'd__Bacteria;g__Escherichia;s__Escherichia coli',
  o157: 'd__Bacteria;g__Escherichia;s__Escherichia coli',
  albertii: 'd__Bacteria; g__Escherichia; s__',
  phage: 'd__Viruses',
}
const labelsOf = async (db, options) => (await linesOf(db, reads, options)).map((line) => line.split('\t')[2])
const LABELS = ['k12', 'Escherichia coli', 'Escherichia', 'root', 'unclassified']

function dumpOf(taxa) {
  const folder = scratchPath('dump')
  const write = (name, rows) =>
    writeFileSync(join(folder, name), rows.map((row) => `${row.join('\t|\t')}\t|\n`).join(''))
  mkdirSync(folder)
  write(
    'nodes.dmp',
    taxa.map(([taxid, parent, rank]) => [taxid, parent, rank, '']),
  )
  write(
    'names.dmp',
    taxa.flatMap(([taxid, , , name]) => [
      [taxid, name, '', 'scientific name'],
      [taxid, 'an old name', '', 'synonym'],
    ]),
  )
  write('merged.dmp', [[99, 83333]])
  return folder
}

const NCBI = [
  [1, 1, 'no rank', 'root'],
  [2, 131567, 'superkingdom', 'Bacteria'],
  [561, 2, 'genus', 'Escherichia'],
  [562, 561, 'species', 'Escherichia coli'],
  [83333, 562, 'strain', '=K-12'],
  [131567, 1, 'no rank', 'cellular organisms'],
  [208962, 561, 'species', 'Escherichia albertii'],
  [300000, 1, 'species', 'unused'],
]

test('a tie is named by its lowest common ancestor, in lines, reports and calls', async (t) => {
  const db = await storeOf(t, genomes)
  await db.setTaxonomy(LINEAGES)
  await db.close()
  await db.open()
  t.deepEqual(await labelsOf(db), LABELS)
  t.is((await linesOf(db, reads))[1], 'C\tr1\tEscherichia coli\t100\tEscherichia coli:1.000')
  t.deepEqual(db.classify(ofSpecies), {
    classes: ['k12', 'o157'],
    scores: { k12: 1, o157: 1 },
    ancestor: 'Escherichia coli',
  })
  t.deepEqual(
    (await db.classifyFiles(reads)).map((row) => `${row.class} ${row.reads}`).join(),
    'Escherichia 1,Escherichia coli 1,k12 1,root 1,albertii 0,o157 0,phage 0,unclassified 1',
  )
  await db.setTaxonomy({})
  t.is((await labelsOf(db))[1], 'k12,o157')
})

test('a file gives the same tree however it was saved', async (t) => {
  const db = await storeOf(t, genomes)
  await db.setTaxonomy(LINEAGES)
  const expected = db.taxonomy()
  const rows = Object.entries(LINEAGES)
  const text = (line) => rows.map(line).join('')
  const clean = text((row) => `${row.join('\t')}\n`)
  for (const contents of [
    clean,
    gzipSync(clean),
    `\ufeff${text((row) => `${row.join('\t')}\r\n\r\n`)}`,
    `genome\tlineage\nabsent\td__Archaea\n${clean}${clean}`,
    text(([name, lineage]) => `"${name}"\t"${lineage}"\tnote\n`),
    text(([name, lineage]) => `${name},root;${lineage};\r`),
  ]) {
    await db.setTaxonomy({})
    await db.setTaxonomy(fileOf(contents))
    t.deepEqual(db.taxonomy(), expected)
  }
  await db.setTaxonomy(fileOf(clean.replace(/[a-z]__/g, '')))
  t.deepEqual(await labelsOf(db), LABELS)
})

test('a bad taxonomy is refused with its place, and the earlier one stays', async (t) => {
  const db = await storeOf(t, genomes)
  await db.setTaxonomy(LINEAGES)
  const ncbi = dumpOf([...NCBI, [7, 8, 'genus', 'a'], [8, 7, 'genus', 'b']])
  for (const [source, message, folder] of [
    [fileOf('k12\tBacteria\no157\n'), /line 2: o157 needs a tab/],
    [fileOf('k12\tBacteria\nk12\tArchaea\n'), /line 2: k12 was placed elsewhere at .*line 1/],
    [fileOf('K12\tBacteria\n'), /no row begins with a class of the store, such as k12/],
    [fileOf(Buffer.from('k12\tBacteria\n', 'utf16le')), /UTF-16/],
    [fileOf('k12\t562\n'), /line 1: .*--ncbi/],
    [fileOf('k12\tBacteria\n'), /line 1: Bacteria is no taxid/, ncbi],
    [{ k12: 5 }, /taxid 5 is not in/, ncbi],
    [{ k12: 7 }, /its own ancestor/, ncbi],
    [{ k12: 562 }, /nodes.dmp does not exist/, scratchPath()],
    [{ absent: 'Bacteria' }, /no class named "absent"/],
    [[], /path of a file, or an object/],
  ]) {
    await t.throwsAsync(db.setTaxonomy(source, { ncbi: folder, onWarning() {} }), { message })
  }
  t.deepEqual(await labelsOf(db), LABELS)
})

test("NCBI's dump gives Kraken 2's lines and report their taxids", async (t) => {
  const db = await storeOf(t, genomes)
  const warnings = []
  await db.setTaxonomy(fileOf('k12\t99\no157\t562\nalbertii\t208962\n'), {
    ncbi: dumpOf(NCBI),
    onWarning: (message) => warnings.push(message),
  })
  t.deepEqual(warnings, ['the taxonomy leaves out phage, which will hang from the root'])
  t.deepEqual(await labelsOf(db), LABELS)
  const report = scratchPath('report')
  t.deepEqual(await linesOf(db, reads, { format: 'kraken', report }), [
    'C\tr0\t83333\t100\t83333:70',
    'C\tr1\t562\t100\t562:70',
    'C\tr2\t561\t100\t561:70',
    'C\tr3\t1\t100\t1:70',
    'U\tr4\t0\t100\t0:70',
  ])
  t.deepEqual(readFileSync(report, 'utf8').split('\n'), [
    ' 20.00\t1\t1\tU\t0\tunclassified',
    ' 80.00\t4\t1\tR\t1\troot',
    ' 60.00\t3\t0\tR1\t131567\t  cellular organisms',
    ' 60.00\t3\t0\tD\t2\t    Bacteria',
    ' 60.00\t3\t1\tG\t561\t      Escherichia',
    ' 40.00\t2\t1\tS\t562\t        Escherichia coli',
    " 20.00\t1\t1\tS1\t83333\t          '=K-12",
    '',
  ])
})

test("without a tree, Kraken 2's layout has each class as a species and each tie at the root", async (t) => {
  const db = await storeOf(t, genomes)
  t.deepEqual(await labelsOf(db, { format: 'kraken' }), ['2', '1', '1', '1', '0'])
  const pair = [own, bases(100)].map((sequence) => [{ name: 'p', sequence }])
  t.deepEqual(await linesOf(db, pair, { format: 'kraken', paired: true }), [
    'C\tp\t2\t100|100\t2:35 0:35 |:| 2:35 0:35',
  ])
  await t.throwsAsync(db.classifyFiles(reads, { format: 'sam' }), { message: /tsv, kraken, not sam/ })
})

test('a class keeps its place when it is replaced, and leaves no name behind when it is removed', async (t) => {
  const db = await storeOf(t, genomes)
  await db.setTaxonomy(LINEAGES)
  await db.index([{ name: 'new', sequence: genomes.o157 }], { class: 'o157', replace: true })
  await db.removeClass('phage')
  await db.compact()
  t.deepEqual(await labelsOf(db), LABELS.with(3, 'Escherichia'))
  await db.close()
  for (const file of readdirSync(db.location, { withFileTypes: true }).filter((entry) => entry.isFile())) {
    t.notRegex(readFileSync(join(db.location, file.name), 'latin1'), /phage|Viruses/)
  }
})

test('abundance finds three strains among forty, and the report stays short', async (t) => {
  const random = simulator(2)
  const strains = strainsOf(random, 40, 30_000, 0.001)
  const db = await storeOf(t, strains)
  const sources = [...Array(6).fill('s9'), ...Array(3).fill('s20'), 's33']
  const sample = Array.from({ length: 20_000 }, (_, n) => ({ sequence: random.piece(strains[sources[n % 10]], 150) }))
  const abundance = scratchPath('abundance.tsv')
  const report = await db.classifyFiles([sample, [{ sequence: bases(150) }]], { abundance })
  t.is(report.length, 40 + 10 + 2)
  t.is(report.at(-2).class, 'other ties')
  t.is(
    report.reduce((sum, row) => sum + row.reads, 0),
    20_001,
  )

  const [header, ...rows] = readFileSync(abundance, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => line.split('\t'))
  t.deepEqual(header, ['class', 'reads', 'percent', 'unique_reads'])
  for (const [n, [name, percent]] of Object.entries({ s9: 60, s20: 30, s33: 10 }).entries()) {
    t.is(rows[n][0], name)
    t.true(Math.abs(rows[n][2] - percent) < 2 && Math.abs(rows[n][1] - 200 * rows[n][2]) <= 2, rows[n].join())
    t.is(Number(rows[n][3]), report.find((row) => row.class === name).reads)
  }
  t.true(rows[3][2] < 0.5, rows[3].join())
})
