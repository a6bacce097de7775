// Sequence files as people bring them, through every command that reads them.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync, gzipSync } from 'node:zlib'
import test from 'ava'
import { cli, outputOf } from '../support/cli.js'
import { bgzipBlocks, bgzipWithoutEnd } from '../support/compressed.js'
import { referenceIndex } from '../support/dna.js'
import { scratchPath, sharedData } from '../support/scratch.js'
import { fileOf, referenceRecords } from '../support/sequences.js'

const lines = (text) => text.split('\n').slice(0, -1)

async function indexed(files, k, ...flags) {
  const db = scratchPath()
  const { status, stderr } = await cli(['index', db, '-k', k, '--class', 'all', ...flags, ...files])
  if (status !== 0) throw new Error(stderr)
  return db
}

/** Checks `index`, `query -s` and `classify` against a plain reading of the same files. */
async function agreesWithReference(t, files, k) {
  const records = files.flatMap((file) => {
    const bytes = readFileSync(file)
    return referenceRecords(String(bytes[0] === 0x1f ? gunzipSync(bytes) : bytes))
  })
  const sequences = records.map(({ sequence }) => sequence)
  const index = referenceIndex(sequences, k, false)
  const counted = (kmer) => `${kmer} ${index.get(kmer).length}\n`
  const windows = sequences.map((bases) =>
    Array.from(bases.matchAll(new RegExp(`(?=([ACGT]{${k}}))`, 'g')), (m) => m[1]),
  )
  const db = await indexed(files, k, '--no-canonical')

  t.true((await outputOf(['dump', db])) === [...index.keys()].map(counted).join(''))
  const { status, stdout, stderr } = await cli(['query', db, ...files.flatMap((file) => ['-s', file])])
  t.true(status === 0 && stdout === windows.flat().map(counted).join(''))
  t.regex(stderr, new RegExp(`^learned-level: ${windows.filter(({ length }) => length === 0).length} records .*\n$`))
  t.deepEqual(
    lines(await outputOf(['classify', db, ...files])),
    records.map(({ name, sequence: { length } }, n) =>
      windows[n].length > 0 ? `C\t${name}\tall\t${length}\tall:1.000` : `U\t${name}\tunclassified\t${length}\t-`,
    ),
  )
}

test('odd but valid files give the k-mers of clean ones', async (t) => {
  const files = [
    '>a\r\nACG\r\nTAC\r\n',
    '>a\nACGTT\n>b\nGGGGC',
    '@a\r\nACGTT\r\n+\r\nIIIII',
    '@wrapped\nACG\nTAC\n+merged title\n@II\n@II\n@empty\n\n+\n\n@last\nTTTTT\n+\n@@@@@\n',
    '\ufeff; comment\n\n> name\nCCCcc\n# comment\n\n>empty\n>name\nACGURACGU-ACGTXACGT\n>short\nACG\n',
    `>long\n${'A'.repeat(70_003)}\n`,
    gzipSync('>zipped\nGATTACA\n'),
    Buffer.concat([...bgzipBlocks('>one\nGGCCA\n', 4), ...bgzipBlocks('>two\nTTGGA\n')]),
  ]
  await agreesWithReference(
    t,
    files.map((contents) => fileOf(contents)),
    4,
  )
})

const specimens = sharedData('specimens')
const withSpecimens = specimens ? test : test.skip

withSpecimens('so do all valid nucleotide specimens (needs the data folder)', async (t) => {
  const sources = readFileSync(join(specimens, 'SOURCES.md'), 'utf8')
  const files = ['fasta/valid', 'fastq/valid'].flatMap((folder) =>
    readdirSync(join(specimens, folder))
      .filter((name) => !sources.includes(`| ${name} | **protein**`))
      .map((name) => join(specimens, folder, name)),
  )
  await agreesWithReference(t, files, 17)
})

test('breaks keep their offsets, a repeated name gets a warning, and stdin may be gzip', async (t) => {
  const db = scratchPath()
  const input = gzipSync('> name\nACGRACG\n>name\nTACG\n')
  t.regex((await cli(['index', db, '-k', 3, '--no-canonical', '-'], input)).stderr, /^learned-level: .*name.*\n$/)
  t.deepEqual(
    lines(await outputOf(['query', db, 'ACG', '--positions'])),
    [0, 4, 1].map((start) => `name\t${start}\t${start + 3}\tACG\t0\t+\tstdin`),
  )
  t.is(await outputOf(['query', db, '-s', '-'], input), 'ACG 3\nACG 3\nTAC 1\nACG 3\n')
  t.is(await outputOf(['classify', db, '-'], input), 'C\tname\tstdin\t7\tstdin:1.000\nC\tname\tstdin\t4\tstdin:1.000\n')
})

test('faulty files are refused alike, in one line, and change no store', async (t) => {
  const db = await indexed([fileOf('>a\nACGTT\n')], 4)
  const fresh = scratchPath()
  const folder = scratchPath('folder')
  mkdirSync(folder)
  const cases = [
    [fileOf(gzipSync('>a\nGGGGG\n>b\nCCCCA\n').subarray(0, -3)), /record 2 \(b\).*truncated/],
    [fileOf(bgzipWithoutEnd('>a\nGGGGG')), /record 1 \(a\).*truncated/],
    [fileOf('@a\nGGGGG\n+\nIIII\n'), /record 1 \(a\).*shorter/],
    [fileOf('>a\nMKVLAAGIVG\n'), /protein/],
    [fileOf(Buffer.from('fd377a585a00', 'hex')), /xz/],
    [folder, /is a folder/],
  ]
  for (const [file, cause] of cases) {
    for (const command of [
      ['index', db],
      ['index', fresh],
      ['query', db, '-s'],
      ['classify', db],
    ]) {
      const { status, stderr } = await cli([...command, file])
      t.deepEqual([status, lines(stderr).length, stderr.includes(file), cause.test(stderr)], [1, 1, true, true], stderr)
    }
  }
  t.is(await outputOf(['dump', db]), 'AACG 1\nACGT 1\n')
  t.false(existsSync(fresh))
})

/** The output of a command that must succeed, with one warning about each of `files`. */
async function outputWithWarnings(t, args, files) {
  const { status, stdout, stderr } = await cli(args)
  t.deepEqual([status, lines(stderr).map((line) => line.split(' ')[1])], [0, files], stderr)
  return stdout
}

test("bgzip as Illumina's software writes it is read by every command", async (t) => {
  const [db, file] = [scratchPath(), fileOf(bgzipWithoutEnd('@r\nAACGT\n+\nIIIII\n', 7))]
  t.is((await cli(['index', db, '-k', 5, '--class', 'all', file])).status, 0)
  t.is(await outputWithWarnings(t, ['query', db, '-s', file], [file]), 'AACGT 1\n')
  t.is(await outputWithWarnings(t, ['classify', db, file], [file]), 'C\tr\tall\t5\tall:1.000\n')
})

test('an empty read file gets a warning, empty outputs and a report of zeros', async (t) => {
  const lane = fileOf('>r\nAACGT\n')
  const db = await indexed([lane], 5)
  const [rest, report] = [scratchPath('rest.fq.gz'), scratchPath('report.tsv')]
  await outputOf(['classify', db, lane, '--unclassified-out', rest])
  for (const empty of [rest, fileOf(''), fileOf('\n# no reads\n')]) {
    for (const flags of [[], ['--interleaved'], ['--paired']]) {
      const files = flags.includes('--paired') ? [empty, empty] : [empty]
      const out = scratchPath('out#.fq')
      const args = ['classify', db, ...files, ...flags, '--report', report, '--classified-out', out]
      t.is(await outputWithWarnings(t, args, files), '')
      t.is(readFileSync(report, 'utf8'), 'class\treads\tpercent\nall\t0\t0.00\nunclassified\t0\t0.00\n')
      t.is(readFileSync(flags.length > 0 ? out.replace('#', '_2') : out, 'utf8'), '')
    }
  }
  t.is(await outputWithWarnings(t, ['classify', db, rest, lane], [rest]), 'C\tr\tall\t5\tall:1.000\n')
  t.is(await outputWithWarnings(t, ['query', db, '-s', rest], [rest]), '')
  t.is(await outputWithWarnings(t, ['query', db, '-s', rest, '-s', lane], [rest]), 'AACGT 1\n')
  t.regex((await cli(['classify', db, '--paired', rest, lane])).stderr, /record 1: it has no mate/)
})

test('index with no record in any file fails, and makes no store', async (t) => {
  const db = scratchPath()
  const { status, stderr } = await cli(['index', db, '--class', 'all', fileOf(''), fileOf(gzipSync(''))])
  t.deepEqual([status, /no FASTA or FASTQ records/.test(stderr), existsSync(db)], [1, true, false], stderr)
})

test('index passes over an empty lane, but lets no empty file replace a class', async (t) => {
  const [empty, lane, other] = [fileOf('', 'empty.fq'), fileOf('>r\nAACGT\n', 'lane.fa'), fileOf('>r\nAACGT\n')]
  for (const flags of [['--class', 'all'], ['--class-per-sequence'], ['--counts'], ['--shard', '1/1'], []]) {
    const db = scratchPath()
    await outputWithWarnings(t, ['index', db, '-k', 5, ...flags, empty, lane], [empty])
    t.is(await outputOf(['dump', db]), 'AACGT 1\n')
    await outputOf(['verify', db])
  }
  const db = scratchPath()
  await outputOf(['index', db, '-k', 5, lane])
  writeFileSync(lane, '')
  t.regex((await cli(['index', db, '--replace', other, lane])).stderr, /lane.fa has no .* to replace class/)
  t.is(await outputOf(['dump', db]), 'AACGT 1\n')
})

test('index refuses a read too long to mask within its memory', async (t) => {
  const read = fileOf(`@long\n${'N'.repeat(3 << 20)}\n+\n${'I'.repeat(3 << 20)}\n`)
  const args = ['index', scratchPath(), read, '--memory', '16M']
  t.regex((await cli([...args, '--min-quality', 20])).stderr, /record 1 \(long\): .*the limit is 1 MiB/)
  await t.notThrowsAsync(outputOf(args))
})
