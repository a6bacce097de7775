import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import test from 'ava'
import { cli, MAIN, outputOf, run } from '../support/cli.js'
import { LAMBDA, lambdaBases, randomBases, reverseComplement } from '../support/dna.js'
import { scratchPath } from '../support/scratch.js'
import { fileOf } from '../support/sequences.js'

const lambda = lambdaBases()
const db = scratchPath()
test.before(() => outputOf(['index', db, LAMBDA]))

test('query prints the stored k-mer and its count, from arguments, stdin and sequences', async (t) => {
  const kmer = lambda.slice(0, 31)
  const stored = `${reverseComplement(kmer) < kmer ? reverseComplement(kmer) : kmer} 1\n`
  const absent = `${'A'.repeat(31)} 0\n`
  t.is(await outputOf(['query', db, kmer.toLowerCase(), 'T'.repeat(31)]), stored + absent)
  t.is(await outputOf(['query', db, '-'], `\ufeff${kmer}\t9\r\n\r\n${'A'.repeat(31)}`), stored + absent)
  t.is(await outputOf(['query', db, '-'], `,"${kmer}",9\n,,\n`), stored)
  t.is(await outputOf(['query', db, '-s', '-'], `>r\n${kmer}N${'A'.repeat(32)}\n`), stored + absent + absent)
  const asked = reverseComplement(lambda.slice(5, 36))
  t.regex(
    await outputOf(['query', db, '--positions', asked]),
    new RegExp(`^\\S+NC_001416\\S+\t5\t36\t${asked}\t0\t-\tlambda\n$`),
  )
})

test('stats and histo describe the store, and draw it', async (t) => {
  const plot = scratchPath('spectrum.svg')
  t.is(await outputOf(['histo', db, '--plot', plot]), '1 48472\n')
  t.regex(readFileSync(plot, 'utf8'), /K-mer spectrum/)
  const stats = JSON.parse(await outputOf(['stats', db, '--json']))
  t.like(stats, { k: 31, unique: 48472, distinct: 48472, total: 48472, maxCount: 1, classes: [{ name: 'lambda' }] })
  t.true(stats.bytes / stats.distinct < 13)
  t.regex(await outputOf(['stats', db]), /^distinct +48472$/m)
})

test('stats --sequences lists the names that extract takes', async (t) => {
  const store = scratchPath()
  await outputOf([
    'index',
    store,
    '--class',
    'g',
    fileOf(`>one of two\n${lambda.slice(0, 50)}\n>two\n${lambda.slice(50, 90)}\n`, 'g.fa'),
  ])
  t.is(await outputOf(['stats', store, '--sequences']), 'one\t50\tg\ntwo\t40\tg\n')
  const lines = (await outputOf(['stats', store, '--sequences', '--json'])).trimEnd().split('\n')
  t.deepEqual(JSON.parse(lines[1]), { class: 'g', name: 'two', start: 50, length: 40 })
})

test('extending a store inherits its settings', async (t) => {
  const store = scratchPath()
  await outputOf(['index', store, '-k', 3, '--no-canonical', '--counts', '-'], '>a\nTTTT\n')
  await outputOf(['index', store, '--min-quality', 20, fileOf('@r\nTTTGG\n+\nIIII!\n', 'more.fq')])
  t.is(await outputOf(['dump', store]), 'TTG 1\nTTT 3\n')
  t.is(await outputOf(['dump', store, '-L', 2, '--class', 'stdin']), 'TTT 2\n')
})

test('bad arguments get one line that names the cause, and make no store', async (t) => {
  const fresh = scratchPath()
  const cases = [
    [['index', fresh, '-k', '1e5', LAMBDA], '1e5'],
    [['index', fresh, '-k', '256', LAMBDA], '256'],
    [['index', fresh, LAMBDA, 'missing.fa'], 'missing.fa'],
    [['index', db, '-k', '21', LAMBDA], 'k=31, not 21'],
    [['index', db, LAMBDA], 'class lambda already exists'],
    [['query', db, 'ACGT'], 'ACGT'],
    [['query', db, `${'A'.repeat(30)}N`], 'AN'],
    [['query', fresh, 'ACGT'], 'does not exist'],
    [['dump', db, '--class', 'nobody'], 'nobody'],
  ]
  for (const [args, cause] of cases) {
    const { status, stdout, stderr } = await cli(args)
    t.deepEqual([status, stdout, stderr.split('\n').length, stderr.includes(cause)], [1, '', 2, true], stderr)
  }
  t.false(existsSync(fresh))
})

test('a closed pipe ends a command quietly', async (t) => {
  const script = 'set -o pipefail; "$0" "$1" dump "$2" | head -1'
  t.like(await run('bash', ['--norc', '-c', script, process.execPath, MAIN, db]), { status: 0, stderr: '' })
})

const hasJellyfish = spawnSync('jellyfish', ['--version']).status === 0
const withJellyfish = hasJellyfish ? test.serial : test.serial.skip
const mixed = fileOf(
  `>a\n${lambda}N${lambda.slice(0, 9000).toLowerCase()}\n>b\n${randomBases(20_000, 1, 'AAAAAATTTTTTCG')}\n`,
)

for (const k of [4, 16, 21, 31, 32, 33, 63, 127]) {
  withJellyfish(`k=${k}: dump equals Jellyfish's (needs jellyfish)`, async (t) => {
    const [ours, theirs] = [scratchPath(), scratchPath()]
    const isCanonical = k !== 21
    await outputOf([
      'index',
      ours,
      '-k',
      k,
      ...(isCanonical ? [] : ['--no-canonical']),
      ...(k % 2 ? ['--counts'] : []),
      mixed,
    ])
    await run('jellyfish', ['count', '-m', String(k), '-s', '1M', ...(isCanonical ? ['-C'] : []), '-o', theirs, mixed])
    const expected = (await run('jellyfish', ['dump', '-c', theirs])).stdout.trimEnd().split('\n').sort()
    t.true((await outputOf(['dump', ours])) === `${expected.join('\n')}\n`)
  })
}
