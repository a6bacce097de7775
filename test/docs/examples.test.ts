import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, dirname, join, resolve } from 'node:path'
import { gzipSync } from 'node:zlib'
import test from 'ava'
import { MAIN, run } from '../support/cli.js'
import { randomBases } from '../support/dna.js'
import { scratchPath } from '../support/scratch.js'
import { anchorsOf, examplesOf, linksOf, PAGES } from './pages.js'

const GENOMES = [
  'ecoli.fa.gz',
  'saureus.fa',
  'phage.fa',
  'primers.fa',
  'guides.fa',
  'human.fa.gz',
  'outbreak.fa',
  'k12.fa',
  'o157.fa',
]
const READS = ['reads.fq.gz', 'reads_1.fq.gz', 'reads_2.fq.gz']

/** The stores that a page takes for granted. */
const GIVEN = {
  'docs/level.md': `node -e "new (require('${resolve('node_modules/level')}').Level)('data.leveldb').put('ada', '1815')"`,
}

/** A project that has the package, the examples, and small stand-ins for the files that the pages name. */
function newProject() {
  const folder = scratchPath('project')
  mkdirSync(join(folder, 'node_modules/.bin'), { recursive: true })
  symlinkSync(resolve('.'), join(folder, 'node_modules/learned-level'))
  symlinkSync(resolve('node_modules/@types'), join(folder, 'node_modules/@types'))
  symlinkSync(MAIN, join(folder, 'node_modules/.bin/learned-level'))
  symlinkSync(resolve('examples'), join(folder, 'examples'))
  const write = (name, text) => writeFileSync(join(folder, name), name.endsWith('.gz') ? gzipSync(text) : text)
  GENOMES.forEach((name, seed) => write(name, `>${seed === 0 ? 'NC_000913.3' : name}\n${randomBases(2000, seed)}\n`))
  READS.forEach((name) => write(name, `@r1\n${randomBases(150, 0)}\n+\n${'I'.repeat(150)}\n`))
  return folder
}

function shell(folder, script) {
  const path = [join(folder, 'node_modules/.bin'), dirname(process.execPath), process.env.PATH].join(delimiter)
  // With a socket for stdin, bash may take itself for a remote shell and read the user's start-up files.
  return run('bash', ['--norc', '-euo', 'pipefail', '-c', `cd "$1"; PATH=$2\n${script}`, 'example', folder, path])
}

for (const page of PAGES) {
  test(`${page}: its links lead to files, and to headings`, (t) => {
    const leads = ({ file, anchor }) => existsSync(file) && (!anchor || anchorsOf(file).includes(anchor))
    t.deepEqual(
      linksOf(page).filter((link) => !leads(link)),
      [],
    )
  })

  const examples = examplesOf(page)
  if (examples.length === 0) continue
  test(`${page}: its examples run in order, and give what it says`, async (t) => {
    const folder = newProject()
    await shell(folder, GIVEN[page] ?? '')
    for (const { program, script = 'node example.mjs', output } of examples) {
      if (program) writeFileSync(join(folder, 'example.mjs'), program)
      const { status, stdout, stderr } = await shell(folder, script)
      t.deepEqual({ status, stderr }, { status: 0, stderr: '' }, program ?? script)
      if (output !== undefined) t.is(stdout, output)
    }
  })
}

test('every program in the docs is also strict TypeScript', async (t) => {
  const folder = newProject()
  const programs = PAGES.flatMap(examplesOf).flatMap(({ program }) => program ?? [])
  programs.forEach((program, place) => writeFileSync(join(folder, `${place}.mts`), program))
  const compile = `"${resolve('node_modules/.bin/tsc')}" --strict --noEmit --module nodenext --types node *.mts`
  t.deepEqual(await shell(folder, compile), { status: 0, stdout: '', stderr: '' })
})
