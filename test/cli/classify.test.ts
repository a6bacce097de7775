import { mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import test from 'ava'
import { fastq, simulator } from '../genome/classify/genomes.js'
import { cli, MAIN, outputOf, run } from '../support/cli.js'
import { succeeds, testIf } from '../support/platform.js'
import { scratchPath } from '../support/scratch.js'
import { fileOf } from '../support/sequences.js'

const { bases } = simulator(1)
const [host, phage, foreign] = [bases(400), bases(400), bases(400)]
const db = scratchPath()

test.before(() => outputOf(['index', db, '--class-per-sequence', fileOf(`>host\n${host}\n>phage\n${phage}\n`)]))

test('host removal is one command', async (t) => {
  const sources = [host, phage, host.slice(0, 50) + foreign]
  const mates = [1, 2].map((mate) =>
    sources.map((source, n) => [`r${n}/${mate}`, source.slice(150 * (mate - 1), 150 * mate)]),
  )
  const [kept, report] = [scratchPath('kept#.fq.gz'), scratchPath('report.tsv')]
  const flags = ['--paired', '--class', 'host', '--confidence', 0.2, '--unclassified-out', kept, '--report', report]
  t.regex(
    await outputOf(['classify', db, ...flags, ...mates.map((reads) => fileOf(fastq(reads)))]),
    /^C\tr0\thost\t150\|150\thost:1.000\nU\tr1\tunclassified\t150\|150\t-\nU\tr2\tunclassified\t150\|150\thost:0.1[6-9]\d\n$/,
  )
  for (const [mate, reads] of mates.entries()) {
    t.is(String(gunzipSync(readFileSync(kept.replace('#', `_${mate + 1}`)))), fastq(reads.slice(1)))
  }
  t.is(readFileSync(report, 'utf8'), 'class\treads\tpercent\nhost\t1\t33.33\nunclassified\t2\t66.67\n')
})

test('a closed pipe ends it quietly, and leaves no unfinished file', async (t) => {
  const folder = scratchPath('out')
  mkdirSync(folder)
  const reads = fileOf(`>r\n${phage.slice(0, 40)}\n`.repeat(100_000))
  const command = [process.execPath, MAIN, 'classify', db, reads, '--classified-out', join(folder, 'c.fa')]
  const { stdout, stderr } = await run('sh', ['-c', '"$@" | head -n 1', 'sh', ...command])
  t.deepEqual([stdout, stderr, readdirSync(folder)], ['C\tr\tphage\t40\tphage:1.000\n', '', []])
})

test('bad options get one line that names the value', async (t) => {
  for (const flags of [
    ['--confidence', '2'],
    ['--class', 'nobody'],
    ['--report', '/absent/report.tsv'],
  ]) {
    const { status, stdout, stderr } = await cli(['classify', db, '-', ...flags], '>r\nACGT\n')
    t.deepEqual([status, stdout, stderr.split('\n').length, stderr.includes(flags[1])], [1, '', 2, true], stderr)
  }
})

test('--no-name-check pairs mates by their order alone', async (t) => {
  const args = ['classify', db, '--interleaved', fileOf(`>left\n${host}\n>right\n${host}\n`)]
  t.is((await cli(args)).status, 1)
  t.is(await outputOf([...args, '--no-name-check']), 'C\tleft\thost\t400|400\thost:1.000\n')
})

const withMultiQC = testIf(succeeds('multiqc', '--version'), 'MultiQC is not installed')

withMultiQC('taxonomy stores and prints a tree, and MultiQC reads the report for Kraken 2', async (t) => {
  const store = scratchPath()
  await outputOf(['index', store, '--class-per-sequence', fileOf(`>a\n${host}\n>b\n${host}N${phage}\n`)])
  const lineage = 'Bacteria;Bacillota;Bacilli;Bacillales;Staphylococcaceae;Staphylococcus;Staphylococcus aureus'
  await outputOf(['taxonomy', store, fileOf(`a\t${lineage}\nb\t${lineage}\n`)])
  t.regex(
    await outputOf(['taxonomy', store]),
    /^1\t-\troot\t-\n2\tdomain\t {2}Bacteria\t-\n(.*\n){6}9\tstrain\t {16}a\ta\n10\tstrain\t {16}b\tb\n$/,
  )

  const folder = scratchPath('qc')
  mkdirSync(folder)
  const reads = fileOf(fastq([host, host, phage, foreign].map((sequence, n) => [`r${n}`, sequence])))
  await outputOf(['classify', store, reads, '--format', 'kraken', '--report', join(folder, 'sample.kreport')])
  const config = fileOf('no_version_check: true\n')
  const { status, stderr } = await run('multiqc', ['-c', config, '-m', 'kraken', '-o', folder, folder])
  t.is(status, 0, stderr)
  const [names, values] = readFileSync(join(folder, 'multiqc_data/multiqc_general_stats.txt'), 'utf8')
    .split('\n')
    .map((line) => line.split('\t'))
  const valueOf = (pattern) => Number(values[names.findIndex((name) => pattern.test(name))])
  t.deepEqual([valueOf(/aureus|top_?one/i), valueOf(/unclassified/i)], [75, 25])
})
