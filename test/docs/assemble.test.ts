import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { dirname } from 'node:path'
import test from 'ava'
import { seededRandom } from '../../src/models/random.js'
import { run } from '../support/cli.js'
import { canonical, lambdaBases, reverseComplement } from '../support/dna.js'
import { succeeds, testIf } from '../support/platform.js'
import { noisyReads } from '../support/reads.js'
import { scratchPath } from '../support/scratch.js'
import { fileOf } from '../support/sequences.js'

const lambda = lambdaBases()

const fastaOf = (reads) => fileOf(reads.map((read, i) => `>${i}\n${read}\n`).join(''))
const assemble = (...args) => run(process.execPath, ['examples/assemble.js', ...args])
const unitigsIn = (fasta) =>
  fasta
    .match(/^[ACGT]+$/gm)
    .map(canonical)
    .sort()

test('the example assembler rebuilds lambda from its reads', async (t) => {
  const random = seededRandom(1)
  const reads = Array.from({ length: 6000 }, () => {
    const start = Math.min(lambda.length - 150, Math.max(0, Math.floor(random() * (lambda.length + 150)) - 150))
    const read = lambda.slice(start, start + 150)
    return random() < 0.5 ? read : reverseComplement(read)
  })
  const { stdout } = await assemble(fastaOf(reads))
  t.true(stdout.startsWith('>unitig_1 length=48502\n'))
  t.deepEqual(unitigsIn(stdout), [canonical(lambda)])
})

test('it finds the count that parts errors from the genome', async (t) => {
  const reads = noisyReads(lambda, { length: 150, coverage: 50, errors: 0.01, seed: 2 })
  const { stdout, stderr } = await assemble(fastaOf(reads))
  const [unitig, ...others] = unitigsIn(stdout)
  t.regex(stderr, /^least count: [3-9]\n$/)
  t.deepEqual(others, [])
  t.true(unitig.length > 48_400 && (lambda.includes(unitig) || lambda.includes(reverseComplement(unitig))))
})

testIf(succeeds('which', 'bcalm'), 'bcalm is not installed')("its unitigs are BCALM 2's", async (t) => {
  const hairpin = lambda.slice(100, 160) + reverseComplement(lambda.slice(100, 160))
  const repeats = [
    lambda.slice(5000, 5400),
    hairpin,
    'A'.repeat(60),
    'CAG'.repeat(30),
    reverseComplement(lambda.slice(9000, 9100)),
  ]
  const genome =
    repeats.map((repeat, i) => lambda.slice(9000 * i, 9000 * (i + 1)) + repeat).join('') + lambda.slice(45_000)
  const reads = fastaOf(noisyReads(genome, { length: 150, coverage: 40, errors: 0.01, seed: 3 }))
  for (const args of [['31'], ['21', '2']]) {
    const { stdout, stderr } = await assemble(reads, ...args)
    const out = scratchPath('bcalm')
    const flags = ['-kmer-size', args[0], '-abundance-min', /\d+/.exec(stderr)[0], '-nb-cores', '1']
    t.is(spawnSync('bcalm', ['-in', reads, '-out', out, ...flags], { cwd: dirname(out) }).status, 0)
    const expected = unitigsIn(readFileSync(`${out}.unitigs.fa`, 'latin1'))
    t.true(expected.length > 10)
    t.deepEqual(unitigsIn(stdout), expected)
  }
})
