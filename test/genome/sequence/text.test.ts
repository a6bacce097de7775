import { gzipSync } from 'node:zlib'
import test from 'ava'
import { canonical, KmerLevel, readSequences, reverseComplement } from '../../../src/index.js'
import * as plain from '../../support/dna.js'
import { scratchPath } from '../../support/scratch.js'
import { fileOf } from '../../support/sequences.js'

async function recordsIn(source, options?) {
  const records = []
  for await (const record of readSequences(source, options)) records.push(record)
  return records
}

test('records have the letters of the file, however it is wrapped', async (t) => {
  const fasta = '\ufeff; a comment\r\n>één x y\r\nACgt nR\r\n#note\r\nUU\r\n\r\n>\n>last\nA'
  t.deepEqual(await recordsIn(fileOf(fasta)), [
    { name: 'één', sequence: 'ACgtnRUU', quality: undefined },
    { name: '2', sequence: '', quality: undefined },
    { name: 'last', sequence: 'A', quality: undefined },
  ])
  const fastq = '@a/1 x\nAC\nGT\n+a\n@+\nI#\n@empty\n\n+\n\n@b\nN\n+\n!'
  t.deepEqual(await recordsIn(fileOf(gzipSync(fastq), 'reads.fq.gz')), [
    { name: 'a/1', sequence: 'ACGT', quality: '@+I#' },
    { name: 'empty', sequence: '', quality: '' },
    { name: 'b', sequence: 'N', quality: '!' },
  ])
})

test('records of any length come whole and in order, from several files, and can be indexed', async (t) => {
  const records = Array.from({ length: 3000 }, (_, i) => {
    const sequence = plain.randomBases(i === 1500 ? 700_000 : i % 300, i)
    return { name: `r${i}`, sequence, quality: plain.randomBases(sequence.length, -i, '#@+I~') }
  })
  const file = fileOf(records.map(({ name, sequence, quality }) => `@${name}\n${sequence}\n+\n${quality}\n`).join(''))
  t.true(JSON.stringify(await recordsIn([file, file])) === JSON.stringify([...records, ...records]))
  const db = new KmerLevel(scratchPath(), { counts: true })
  t.teardown(() => db.close())
  t.like(await db.index(readSequences(file)), { sequences: 3000, bases: 1_148_500 })
})

test('a bad file is refused by its name and record, and a signal stops the reading', async (t) => {
  const message = /cut\.fq, record 2 \(b\): .*shorter/
  await t.throwsAsync(recordsIn(fileOf('@a\nA\n+\nI\n@b\nAC\n+\nI', 'cut.fq')), { code: 'LEARNED_BAD_INPUT', message })
  await t.throwsAsync(recordsIn(scratchPath('absent.fa')), { message: /does not exist/ })
  await t.throwsAsync(recordsIn(fileOf('>a\nA\n'), { signal: AbortSignal.abort() }), { code: 'LEVEL_ABORTED' })
})

test('reverseComplement keeps case and knows the IUPAC codes', (t) => {
  t.is(reverseComplement('AACGTun-RYKMBVDHSW'), 'WSDHBVKMRY-naACGTT')
  t.is(reverseComplement(''), '')
  const long = plain.randomBases(5000, 1, 'ACGTN')
  t.is(reverseComplement(long), plain.reverseComplement(long))
})

test('canonical gives the key that a canonical store has', (t) => {
  for (let seed = 0; seed < 500; seed++) {
    const kmer = plain.randomBases(1 + (seed % 9), seed)
    t.is(canonical(kmer), plain.canonical(kmer))
  }
  t.deepEqual(['uug', 'acgu', 'TNT'].map(canonical), ['CAA', 'ACGT', 'ANA'])
})

test('what is no base is refused', (t) => {
  for (const call of [reverseComplement, canonical]) {
    t.throws(() => call('ACEG'), { code: 'LEARNED_BAD_INPUT', message: /offset 2, 'E'/ })
    t.throws(() => call('AC\u0141'), { code: 'LEARNED_BAD_INPUT' })
    t.throws(() => call(Buffer.from('AC')), { message: /must be a string/ })
  }
})
