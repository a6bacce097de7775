// What stored sequence makes possible: `extract` and `search`.
import { gzipSync } from 'node:zlib'
import test from 'ava'
import { PAGE_BASES } from '../../src/genome/packed/page.js'
import { KmerLevel } from '../../src/index.js'
import { cli, outputOf, run } from '../support/cli.js'
import { randomBases, reverseComplement, textOf } from '../support/dna.js'
import { succeeds, testIf } from '../support/platform.js'
import { scratchPath } from '../support/scratch.js'
import { fileOf } from '../support/sequences.js'

const long = randomBases(PAGE_BASES + 5000, 1)
const RECORDS = {
  long,
  gappy: randomBases(4000, 2, 'AAACCGGTTTN'),
  'HLA-A*01:01': `${'AT'.repeat(20)}NNNN${long.slice(500, 530)}`,
  empty: '',
  after: long.slice(530, 900),
}
const fasta = fileOf(
  Object.entries(RECORDS)
    .map(([name, bases]) => (bases ? `>${name}\n${bases}\n` : `>${name}\n`))
    .join(''),
)
const location = scratchPath()
let db
test.before(async () => {
  await outputOf(['index', location, fasta, '--class', 'g'])
  db = new KmerLevel(location, { readOnly: true })
  await db.open()
})
test.after.always(() => db.close())

const IUPAC = {
  R: 'AG',
  Y: 'CT',
  S: 'CG',
  W: 'AT',
  K: 'GT',
  M: 'AC',
  B: 'CGT',
  D: 'AGT',
  H: 'ACT',
  V: 'ACG',
  N: 'ACGT',
}

function bruteForce(patterns, most) {
  const matches = []
  for (const [sequence, forward] of Object.entries(RECORDS)) {
    const strands = { '+': forward, '-': reverseComplement(forward) }
    for (let start = 0; start < forward.length; start++) {
      for (const pattern of patterns) {
        const end = start + pattern.length
        for (const strand of end <= forward.length ? '+-' : '') {
          const bases = strands[strand].substr(strand === '+' ? start : forward.length - end, pattern.length)
          let mismatches = 0
          for (let at = 0; at < pattern.length && mismatches <= most; at++)
            mismatches += +!(IUPAC[pattern[at]] ?? pattern[at]).includes(bases[at])
          if (mismatches <= most) matches.push({ sequence, start, end, pattern, mismatches, strand, class: 'g', bases })
        }
      }
    }
  }
  return matches
}

const ACROSS_PAGES = long.substr(PAGE_BASES - 9, 20)

for (const [mismatches, patterns] of [
  [0, ['ATATATAT', 'RYSWKMBDHVN', ACROSS_PAGES, long.slice(515, 545), long.slice(-8), long.slice(0, 8)]],
  [2, ['AAACCGGT', 'ATATATATNNNN', reverseComplement(ACROSS_PAGES)]],
  [9, [long.slice(40, 64), `${long.substr(PAGE_BASES - 2, 700)}AAAAAAA`, `${long.slice(0, 400)}${'A'.repeat(40)}`]],
  [31, [long.slice(100, 160)]],
] as [number, string[]][]) {
  test(`search with ${mismatches} mismatches finds what brute force does`, async (t) => {
    const expected = bruteForce(patterns, mismatches)
    t.true(expected.length > patterns.length)
    t.deepEqual(await db.search(patterns, { mismatches }), expected)
  })
}

test('workers find the same, for many patterns', async (t) => {
  // Fewer would be searched for on the calling thread.
  const patterns = Array.from({ length: 1000 }, (_, i) => long.substr(70 * i, 20))
  const found = await db.search(patterns, { class: 'g', mismatches: 1 })
  t.deepEqual(
    found.filter(({ sequence }) => sequence === 'long').map(({ start }) => start),
    patterns.map((_, i) => 70 * i),
  )
})

const withSeqkit = testIf(succeeds('seqkit', 'version'), 'seqkit is not installed')
const withSamtools = testIf(succeeds('samtools', 'version'), 'samtools is not installed')

withSeqkit('search agrees with seqkit locate', async (t) => {
  const plain = fileOf(`>long\n${long}\n`)
  const store = scratchPath()
  await outputOf(['index', store, plain])
  for (const [pattern, ours, theirs] of [
    ['ACGTTGCAAC', ['-m', 2], ['-m', '2']],
    ['GRCGYCNW', [], ['-d']],
  ] as [string, string[], string[]][]) {
    const { stdout } = await run('seqkit', ['locate', '--bed', '-p', pattern, ...theirs, plain])
    const places = (text) =>
      text
        .trimEnd()
        .split('\n')
        .map((line) => line.split('\t').slice(0, 6).toSpliced(4, 1).join())
        .sort()
    t.true(places(stdout).length > 5)
    t.deepEqual(places(await outputOf(['search', store, pattern, ...ours])), places(stdout))
  }
})

test('patterns come from files as people save them, and flanks stop at the ends of a sequence', async (t) => {
  const primer = reverseComplement(long.slice(3, 23))
  const line = `long\t3\t23\tp1\t0\t-\tg\t${reverseComplement(long.slice(0, 28))}\n`
  const written = `${primer.slice(0, 9).toLowerCase()}N\n${primer.slice(10).replaceAll('T', 'U')}`
  for (const text of [
    `>p1\n${primer}`,
    `\ufeff; primers\r\n\r\n>p1 forward\r\n;note\r\n${written.replace('\n', ' \r\n')}\r\n\r\n`,
    gzipSync(`@p1\n${written}\n+\n${'A'.repeat(20)}\n`),
  ])
    t.is(await outputOf(['search', location, '--flank', 5, '-s', fileOf(text)]), line)
  t.is(await textOf(db.searchLines([{ name: 'p1', sequence: primer }], { flank: 5 })), line)
})

test('sequence gives back the bases, with N for every other letter', async (t) => {
  for (const [name, bases] of Object.entries(RECORDS)) {
    t.true(db.sequence(name) === bases)
    for (let start = 0; start < bases.length; start += 997) {
      const part = bases.slice(start, start + 1501)
      t.true(db.sequence(name, { start, end: start + 1501, strand: '-', class: 'g' }) === reverseComplement(part))
    }
  }
  const own = new KmerLevel(scratchPath(), { k: 21 })
  await own.index([{ name: 's', sequence: 'acguRY-N.ACGT' }])
  t.is(own.sequence('s'), 'ACGTNNNNNACGT')
  await own.close()
})

withSamtools('extract prints what samtools faidx does', async (t) => {
  const regions = [
    'long',
    'long:65,500-65,600',
    'gappy:3990',
    'gappy:-3',
    'HLA-A*01:01',
    'HLA-A*01:01:3-3',
    'after:300-900',
  ]
  t.true(
    (await outputOf(['extract', location, ...regions])) ===
      (await run('samtools', ['faidx', fasta, ...regions])).stdout,
  )
})

test('extract takes a BED file, with its strands and classes', async (t) => {
  const expected = `>long:3-6\n${long.slice(2, 6)}\n>after:1-3/rc\n${reverseComplement(long.slice(530, 533))}\n`
  for (const text of [
    'long\t2\t6\nafter\t0\t3\tx\t0\t-\tg',
    '\ufefftrack name=x\r\n# a\r\nlong 2  6\r\n\r\nafter\t0\t3\t\t\t-\t\r\n',
  ])
    t.is(await outputOf(['extract', location, '--bed', fileOf(text)]), expected)

  const two = scratchPath()
  for (const bases of ['AAAACCCCA', 'CAAAACCCC']) await outputOf(['index', two, '--class', bases, '-'], `>s\n${bases}`)
  const found = await outputOf(['search', two, 'GGGGTTTT'])
  t.is(await outputOf(['extract', two, '--bed', '-'], found), '>s:1-8/rc\nGGGGTTTT\n>s:2-9/rc\nGGGGTTTT\n')
  t.regex((await cli(['extract', two, 's'])).stderr, /both AAAACCCCA and CAAAACCCC have a sequence named s/)
  t.is(await outputOf(['extract', two, 's', '--class', 'CAAAACCCC']), '>s\nCAAAACCCC\n')
})

test('what cannot be done is refused, with its cause', async (t) => {
  const [rows, counts] = [scratchPath(), scratchPath()]
  await outputOf(['index', rows, fasta, '--layout', 'rows', '--class', 'g'])
  await outputOf(['index', counts, fasta, '--counts'])
  for (const [args, message] of [
    [
      ['extract', rows, 'long:1-5'],
      /bases of long were not kept: index the class g again, with --replace --layout sequence/,
    ],
    [['search', rows, 'ACGTACGT'], /--layout sequence/],
    [['search', counts, 'ACGTACGT'], /without --counts/],
    [['extract', counts, 'long'], /without --counts/],
    [['extract', location, 'chr1:1-5'], /no sequence is named chr1; the first names are \w/],
    [['extract', location, 'long:0-5'], /counts from 1/],
    [['extract', location, 'long:9-5'], /ends before it starts/],
    [['extract', location, 'after:371-380'], /has 370 bases/],
    [['extract', location, '--bed', fileOf('long\t1\t2\nlong\t1.5\t9')], /line 2: a BED line/],
    [['extract', location], /needs regions/],
    [['search', location, 'ACGTACG'], /has 7 bases/],
    [['search', location, 'ACGT-ACGT'], /'-', which is no IUPAC code/],
    [['search', location, 'ACGTACGT', '-m', 8], /would match everywhere/],
    [['search', location, 'ACGTACGT', '--class', 'absent'], /absent/],
    [['query', location, long.slice(0, 31), '--names'], /records of -s/],
  ] as [string[], RegExp][]) {
    const { status, stderr } = await cli(args)
    t.is(status, 1, args.join(' '))
    t.regex(stderr, message)
  }
})

test('query --names gives each window its record and offset, however records are cut into blocks', async (t) => {
  const asked = fileOf(`>a first\nN${long.slice(7, 39)}\n>b\n${reverseComplement(long.slice(0, 31))}\n`)
  const lastColumns = (text) =>
    text
      .trimEnd()
      .split('\n')
      .map((line) => line.split(/\s/).slice(-2).join())
  t.deepEqual(lastColumns(await outputOf(['query', location, '-s', asked, '--names'])), ['a,1', 'a,2', 'b,0'])
  t.regex(
    await outputOf(['query', location, '-s', asked, '--names', '--positions']),
    /^long\t7\t38\t\w+\t0\t\+\tg\ta\t1\n/,
  )
  const lines = lastColumns(await outputOf(['query', location, '-s', '-', '--names', '--memory', '2M'], `>c\n${long}`))
  t.true(lines.length === long.length - 30 && lines.every((line, offset) => line === `c,${offset}`))
})
