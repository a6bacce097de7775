import test from 'ava'
import { KmerLevel } from '../../src/index.js'
import { cli, outputOf } from '../support/cli.js'
import { scratchPath } from '../support/scratch.js'
import { fileOf } from '../support/sequences.js'

const db = scratchPath()
test.before(() => outputOf(['index', db, '-k', 5, '--no-canonical', fileOf('>g\nGATTACA\n')]))

const [short, degenerate, whole] = ['>short\nGATT\n', '>degenerate\nGATRACA\n', '>whole\nGATTA\n']

test('a query that could look nothing up fails, and names the record and the cause', async (t) => {
  const cases = [
    [short, /record 1 \(short\) has 4 bases.*use search/],
    [degenerate, /record 1 \(degenerate\) has an N, another IUPAC code or a gap in every window/],
  ]
  for (const [text, message] of cases) {
    for (const flags of [[], ['--positions']]) {
      const { status, stdout, stderr } = await cli(['query', db, '-s', fileOf(text), ...flags])
      t.deepEqual([status, stdout, stderr.split('\n').length], [1, '', 2])
      t.regex(stderr, message)
    }
  }
})

test('beside anything that was looked up, such records get a warning and the rest their answers', async (t) => {
  for (const args of [
    ['-s', fileOf(short + whole + degenerate)],
    ['-s', fileOf(short + degenerate), '-s', fileOf(whole)],
    ['-s', fileOf(short + degenerate), 'GATTA'],
  ]) {
    const { status, stdout, stderr } = await cli(['query', db, ...args])
    t.deepEqual([status, stdout], [0, 'GATTA 1\n'])
    t.regex(stderr, /^learned-level: 2 records were not looked up.*\(short\).*\(degenerate\).*\n$/)
  }
})

test('the warning stays short, and judges a record that spans blocks as a whole', async (t) => {
  const store = new KmerLevel(db, { readOnly: true, threads: 0, memory: 1 << 20 })
  t.teardown(() => store.close())
  const gap = 'N'.repeat(12_000)
  const sequences = [
    { name: 'gaps', sequence: gap },
    { sequence: `GATTA${gap}` },
    { sequence: `${gap}GATTA` },
    ...Array.from({ length: 30_000 }, (_, n) => ({ sequence: n % 3 ? 'GATTA' : 'GAT' })),
  ]
  const warnings = []
  let text = ''
  for await (const chunk of store.query({ sequences }, { onWarning: (message) => warnings.push(message) })) {
    text += Buffer.from(chunk).toString()
  }
  t.true(text === 'GATTA 1\n'.repeat(20_002))
  t.is(warnings.length, 1)
  t.regex(warnings[0], /^10,001 records were not looked up.*record 1 \(gaps\).*record 4 .*; and 9,996 more\. /)
  t.true(warnings[0].length < 1000)
})

test('a list of k-mers may have a header, and a fault in it gets its line number', async (t) => {
  for (const header of ['kmer,count', '"K-mer"\t"n"', '# note\nSequence']) {
    t.is(await outputOf(['query', db, '-'], `${header}\nGATTA,3\n`), 'GATTA 1\n')
  }
  for (const end of ['\n', '\r\n', '\r']) {
    const input = `GATTA${end}`.repeat(30_000) + ['', '# note', 'kmer', 'GATTA'].join(end)
    const { status, stderr } = await cli(['query', db, '-'], input)
    t.deepEqual([status, /stdin, line 30003, first column: 'kmer' is not a k-mer/.test(stderr)], [1, true], stderr)
  }
})
