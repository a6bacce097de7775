import { spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import test from 'ava'
import { MAIN, outputOf, run } from '../../support/cli.js'
import { LAMBDA, lambdaBases, randomBases } from '../../support/dna.js'
import { scratchPath } from '../../support/scratch.js'

const installed = spawnSync('which', ['snakemake']).status === 0

function snakemake(folder, config) {
  return run('snakemake', ['-s', resolve('workflow/Snakefile'), '-d', folder, '--configfile', config, '--cores', '2'])
}

/** Runs the real program, but the first attempt at shard 2 dies once it has begun to write. */
const FLAKY = `
echo "$*" >> calls.log
if [[ "$*" == *"--shard 2/3"* ]] && mkdir failed-once 2>/dev/null; then
  mkdir -p results/shards/2-of-3.db && echo torn > results/shards/2-of-3.db/000001.table
  kill -KILL $$
fi
exec '${process.execPath}' '${MAIN}' "$@"
`

;(installed ? test : test.skip)('Snakemake retries a failed shard, and builds what one process builds', async (t) => {
  const folder = scratchPath('work flow')
  const path = (name) => join(folder, name)
  const other = randomBases(30_000, 1)
  const reads = (bases, from) => [0, 1, 2].map((n) => `>r${n}\n${bases.substr(from + 1000 * n, 100)}\n`).join('')
  const genomes = [resolve(LAMBDA), path('other genome.fa')]
  const config = {
    genomes,
    reads: { single: 'single.fa', paired: ['left.fa', 'right.fa'] },
    shards: 3,
    threads: 1,
    index_options: '-k 25',
    program: 'bash flaky.sh',
  }
  const files = {
    'other genome.fa': `>other\n${other}\n`,
    'single.fa': reads(lambdaBases(), 0),
    'left.fa': reads(other, 0),
    'right.fa': reads(other, 300),
    'flaky.sh': FLAKY,
    'config.json': JSON.stringify(config),
  }
  mkdirSync(folder)
  for (const [name, text] of Object.entries(files)) writeFileSync(path(name), text)

  const { status, stderr } = await snakemake(folder, path('config.json'))
  t.is(status, 0, stderr)
  const calls = readFileSync(path('calls.log'), 'utf8')
  t.deepEqual(
    calls.match(/--shard \S+/g).sort(),
    ['1/3', '2/3', '2/3', '3/3'].map((shard) => `--shard ${shard}`),
  )
  t.regex(calls, /^merge .*\nverify .*\nclassify .*\nclassify /m)
  t.false(existsSync(path('results/shards/1-of-3.db')))

  const [single, joined] = [scratchPath(), path('results/index.db')]
  await outputOf(['index', single, ...genomes, '-k', 25])
  for (const options of [[], ['--positions']]) {
    const [expected, actual] = await Promise.all([single, joined].map((db) => outputOf(['dump', db, ...options])))
    t.true(expected.length > 1e6 && actual === expected)
  }
  const labels = (sample) => readFileSync(path(`results/reads/${sample}.tsv`), 'utf8').match(/^(?:[^\t]+\t){3}\S+/gm)
  t.deepEqual(
    labels('single'),
    [0, 1, 2].map((n) => `C\tr${n}\tlambda\t100`),
  )
  t.deepEqual(
    labels('paired'),
    [0, 1, 2].map((n) => `C\tr${n}\tother genome\t100|100`),
  )
})

const BY_GENOME = [
  { title: 'genomes as separate jobs', files: ['a.fa', 'b.fa', 'c.fa'], settings: {}, jobs: 3 },
  { title: 'several genomes a job', files: ['a.fa', 'b.fa', 'c.fa'], settings: { genomes_per_job: 2 }, jobs: 2 },
  { title: 'files of one name as shards', files: ['x/a.fa', 'y/a.fna'], settings: {}, jobs: 4 },
  { title: 'a least count as shards', files: ['a.fa', 'b.fa'], flags: ['--counts', '--min-count', '2'], jobs: 4 },
]

for (const { title, files, settings, flags = [], jobs } of BY_GENOME) {
  ;(installed ? test.serial : test.skip)(`Snakemake indexes ${title}`, async (t) => {
    const folder = scratchPath('work flow')
    const genomes = files.map((name) => join(folder, name))
    for (const [seed, path] of genomes.entries()) {
      mkdirSync(dirname(path), { recursive: true })
      writeFileSync(path, `>s${seed}\n${randomBases(500, seed + 1)}${randomBases(100, 9)}\n`)
    }
    writeFileSync(join(folder, 'flaky.sh'), FLAKY)
    const config = join(folder, 'config.json')
    writeFileSync(
      config,
      JSON.stringify({ genomes, program: 'bash flaky.sh', index_options: flags.join(' '), ...settings }),
    )
    const { status, stderr } = await snakemake(folder, config)
    t.is(status, 0, stderr)
    t.is(readFileSync(join(folder, 'calls.log'), 'utf8').match(/^index /gm).length, jobs)

    const single = scratchPath()
    await outputOf(['index', single, ...genomes, ...flags])
    const dump = (db) => outputOf(['dump', db, ...(flags.includes('--counts') ? [] : ['--positions'])])
    t.not(await dump(single), '')
    t.is(await dump(join(folder, 'results/index.db')), await dump(single))
  })
}
