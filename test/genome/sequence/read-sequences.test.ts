import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync, gzipSync } from 'node:zlib'
import test from 'ava'
import { encodeBases } from '../../../src/genome/sequence/bases.js'
import { readSequences } from '../../../src/genome/sequence/read-sequences.js'
import { bgzipBlocks, bgzipWithoutEnd } from '../../support/compressed.js'
import { sharedData } from '../../support/scratch.js'
import { fileOf, referenceRecords } from '../../support/sequences.js'
import { Gathered } from './gather.js'

async function read(source, options) {
  const gathered = new Gathered()
  for await (const block of readSequences(source, options)) gathered.add(block)
  return gathered.records
}

const summary = (records) => records.map(({ name, sequence }) => `${name}=${sequence}`).join(' ')

const ACCEPTED = {
  'CRLF line ends': ['>a\r\nACG\r\nTAC\r\n', 'a=ACGTAC'],
  'CR line ends': ['>a\rACG\rTAC\r', 'a=ACGTAC'],
  'FASTA with no final line end': ['>a\nAC\n>b\nGT', 'a=AC b=GT'],
  'FASTQ with no final line end': ['@a\r\nAC\r\n+\r\nII', 'a=AC'],
  'an empty record': ['>a\nAC\n>e\n>b\nGT\n>last', 'a=AC e= b=GT last='],
  'empty reads': ['@a\nAC\n+\nII\n@e\n\n+\n\n@f\n+\n@b\nGT\n+\nII\n', 'a=AC e= f= b=GT'],
  'a byte-order mark, comments and blank lines': ['\ufeff; one\n\n>a\nAC\n# two\n\nGT\n', 'a=ACGT'],
  'lower case and U': ['>a\nCCCcuU\n', 'a=CCCCTT'],
  'IUPAC codes, X and gaps': ['>a\nARYSWKMBDHVNX-.C\n', `a=A${'N'.repeat(14)}C`],
  'spaces among FASTA bases': ['>a\nACG TAC \n\tGT\n', 'a=ACGTACGT'],
  'another title on the + line': ['@a\nAC\n+merged\nII\n', 'a=AC'],
  'spaced, repeated and missing names': ['> name x\nA\n>name\nC\n>\nG\n', 'name=A name=C 3=G'],
  'FASTA files joined without a line end': ['>a\nAC>b\nGT\ufeff>c\nA', 'a=AC b=GT c=A'],
  'gzip under any name': [gzipSync('>a\nAC\n'), 'a=AC'],
  'joined bgzip files': [Buffer.concat([...bgzipBlocks('>a\nAC\n', 2), ...bgzipBlocks('>b\nGT\n')]), 'a=AC b=GT'],
}

for (const [title, [contents, expected]] of Object.entries(ACCEPTED)) {
  test(`reads ${title}`, async (t) => t.is(summary(await read(fileOf(contents))), expected))
}

const REFUSED = {
  'a short quality': ['@a\nAC\n+\nII\n@b\nACGT\n+\nIII\n@c\nAC\n+\nII\n', /, record 2 \(b\): .*shorter/],
  'a long quality': ['@a\nAC\n+\nIII\n', /, record 1 \(a\): .*longer/],
  'an extra quality line': ['@a\nAC\n+\nII\nII\n', /, record 1 \(a\): .*longer/],
  'a missing quality': ['@a\nAC\n@b\nAC\n+\nII\n', /, record 1 \(a\): the next title/],
  protein: ['>dna\nACGT\n>p\nMKVLA\n', /, record 2 \(p\): 'L' .*protein/],
  'zeros among bases': ['>a\nAC\0\0GT\n', /, record 1 \(a\): character 0x00/],
  'truncated gzip': [gzipSync('>a\nAC\n>b\nGT\n').subarray(0, -4), /, record 2 \(b\): .*truncated/],
  'bgzip FASTA that stops in mid-line': [bgzipWithoutEnd('>a\nAC\n>b\nG'), /, record 2 \(b\): .*truncated/],
  'bgzip FASTQ that stops in a record': [bgzipWithoutEnd('@a\nAC\n+\nII\n@b\nGT\n'), /, record 2 \(b\): .*truncated/],
  'bases with no title': ['ACGT\n', / is not FASTA or FASTQ: it starts with 'A'/],
  'UTF-16': [Buffer.from('\ufeff>a\nAC\n', 'utf16le'), / is not FASTA or FASTQ: .*UTF-16/],
  'an endless name': [`>${'x'.repeat(70_000)}\nAC\n`, /, record 1: its name is over/],
}

for (const [title, [contents, problem]] of Object.entries(REFUSED)) {
  test(`refuses ${title}`, async (t) => {
    const message = new RegExp(`input.fa${problem.source}`)
    await t.throwsAsync(read(fileOf(contents)), { code: 'LEARNED_BAD_INPUT', message })
  })
}

test('a line longer than any buffer is read whole or in bounded parts, from a file or from memory', async (t) => {
  const records = [{ name: 'long', sequence: 'ACGTTGCAN'.repeat(300_000) }]
  const fastq = `@long\n${records[0].sequence}\n+\n${'I'.repeat(2_700_000)}\n`
  for (const source of [fileOf(`>long\n${records[0].sequence}`), fileOf(fastq), records]) {
    t.deepEqual(await read(source), records)
    t.deepEqual(await read(source, { splitRecords: true }), records)
    for await (const { codes } of readSequences(source, { splitRecords: true })) t.true(codes.length <= 2 ** 20 + 1)
  }
})

test('bgzip with no end block is read with a warning if its last record is whole', async (t) => {
  for (const text of ['@a\nAC\n+\nII\n', '@a\nAC\n+\nII', '>a\nAC\n']) {
    const warnings = []
    t.is(summary(await read(fileOf(bgzipWithoutEnd(text, 4)), { onWarning: (line) => warnings.push(line) })), 'a=AC')
    t.is(warnings.length, 1)
  }
})

test('low qualities break windows', async (t) => {
  t.is(summary(await read(fileOf('@a\nACGT\n+\n45!I\n'), { minQuality: 20 })), 'a=NCNT')
})

test('blocks tell how much of the file has been read', async (t) => {
  for await (const block of readSequences(fileOf('>a\nACGT\n'))) t.like(block, { consumed: 8, size: 8 })
})

test('records in memory follow the rules for files', async (t) => {
  async function* records() {
    yield { name: 'a b\nc', sequence: 'acgu\nN' }
    yield { sequence: Buffer.from('GT') }
    yield { name: 'empty', sequence: '' }
  }
  t.is(summary(await read(records())), 'a=ACGTN 2=GT empty=')
  await t.throwsAsync(read([{ sequence: 'AC\n>b\nGT' }]), { message: /record 1: '>' is not a nucleotide/ })
  await t.throwsAsync(read([{ sequence: 'MKVL' }]), { message: /protein/ })
  await t.throwsAsync(read([{ name: 'a' }]), { message: /must be a string or bytes/ })
})

test('encodeBases gives a code for each character, and refuses what is no base', (t) => {
  t.deepEqual([...encodeBases('ACGTacgun-')], [0, 1, 2, 3, 0, 1, 2, 3, 4, 4])
  t.deepEqual([...encodeBases(Buffer.from('TN'))], [3, 4])
  t.throws(() => encodeBases('ACŁ'), { message: /offset 2, character 0x141/ })
})

const specimens = sharedData('specimens')
const withSpecimens = specimens ? test : test.skip

withSpecimens(
  'specimens: valid nucleotide files are read, and the others refused (needs the data folder)',
  async (t) => {
    const sources = readFileSync(join(specimens, 'SOURCES.md'), 'utf8')
    for (const folder of ['fasta/valid', 'fastq/valid', 'fastq/invalid']) {
      for (const name of readdirSync(join(specimens, folder))) {
        const path = join(specimens, folder, name)
        if (sources.includes(`| ${name} | **protein**`)) await t.throwsAsync(read(path), { message: /protein/ }, name)
        else if (folder.endsWith('invalid') && !name.includes('diff_ids')) {
          await t.throwsAsync(read(path), { message: new RegExp(`${name}, record \\d`) }, name)
        } else {
          const text = name.endsWith('gz') ? gunzipSync(readFileSync(path)) : readFileSync(path)
          t.deepEqual(await read(path), referenceRecords(text.toString()), name)
        }
      }
    }
  },
)
