// Where the flags that name an output file may point.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, join, relative } from 'node:path'
import { gunzipSync } from 'node:zlib'
import test from 'ava'
import { KmerLevel } from '../../src/index.js'
import { cli, outputOf } from '../support/cli.js'
import { randomBases } from '../support/dna.js'
import { scratchPath } from '../support/scratch.js'
import { fileOf } from '../support/sequences.js'
import { namedPipe, onLinux, shell } from './pipes.js'

const genome = randomBases(200, 1)
const record = `>=1+1\n${genome}\n`
const reads = fileOf(record)
const db = scratchPath()
test.before(() => outputOf(['index', db, '--class', '=2+2', reads]))

const LINE = 'C\t=1+1\t=2+2\t200\t=2+2:1.000\n'
const REPORT = "class\treads\tpercent\n'=2+2\t1\t100.00\nunclassified\t0\t0.00\n"
const COMMANDS = [
  ['classify', db, reads, '--report'],
  ['classify', db, reads, '--classified-out'],
  ['histo', db, '--plot'],
  ['stats', db, '--plot'],
]

test('a report keeps a formula as text, and the lines keep names as they came', async (t) => {
  t.is(await outputOf(['classify', db, reads, '--report', '/dev/stdout']), LINE + REPORT)
  t.regex(await outputOf(['query', db, '--positions', genome.slice(0, 31)]), /^=1\+1\t.*\t=2\+2\n$/)
})

onLinux('an output that names a stream adds to it, in its place', async (t) => {
  const link = scratchPath('link')
  symlinkSync('/dev/fd/3', link)
  const streams = [
    ['/dev/stderr', 2],
    ['/proc/self/fd/2', 2],
    ['/dev/fd/3', 3],
    [link, 3],
  ]
  for (const [place, command] of COMMANDS.entries()) {
    const file = scratchPath('plain')
    await outputOf([...command, file])
    for (const [path, fd] of [streams[place], streams.at(place - 2)]) {
      const log = fileOf('older\n')
      const redirect = fd === 2 ? '>>' : '>'
      const line = `log=$1; shift; { echo before >&${fd}; ll "$@" && echo after >&${fd}; } ${fd}${redirect} "$log"`
      await shell(line, log, ...command, path)
      t.is(readFileSync(log, 'utf8'), `${fd === 2 ? 'older\n' : ''}before\n${readFileSync(file, 'utf8')}after\n`)
    }
  }
})

onLinux("an output that is stdout's file, or the shell's, loses none of it", async (t) => {
  for (const output of ['/dev/stdout', '"$3"']) {
    const log = fileOf('older\n')
    await shell(`ll classify "$1" "$2" --report ${output} >> "$3"`, db, reads, log)
    t.is(readFileSync(log, 'utf8'), `older\n${LINE}${REPORT}`)
  }
  const log = fileOf('older\n')
  await shell('exec 5>> "$3"; ll classify "$1" "$2" --report /proc/$$/fd/5; echo after >&5', db, reads, log)
  t.is(readFileSync(log, 'utf8'), `older\n${REPORT}after\n`)
})

test("no output may lie in the store's folder, however it is spelled", async (t) => {
  const contents = () => readdirSync(db).map((name) => [name, statSync(join(db, name)).mtimeMs])
  const before = contents()
  const table = readdirSync(db).find((name) => name.endsWith('.table'))
  const [toFolder, toTable, toNothing, beside] = ['a', 'b', 'c', 'd'].map((name) => scratchPath(name))
  symlinkSync(db, toFolder)
  symlinkSync(join(db, table), toTable)
  symlinkSync(join(basename(db), 'new.tsv'), toNothing)
  mkdirSync(beside)
  symlinkSync(db, join(beside, 'link'))
  const paths = [
    join(db, table),
    relative('.', join(db, 'new.tsv')),
    join(toFolder, 'manifest.pb'),
    toTable,
    toNothing,
    `${beside}/link/../${basename(db)}/${table}`,
  ]
  const message = /is inside the store/
  for (const [place, command] of COMMANDS.entries()) {
    const { status, stdout, stderr } = await cli([...command, paths[place]])
    t.deepEqual([status, stdout, message.test(stderr)], [1, '', true], stderr)
  }
  const store = new KmerLevel(toFolder, { readOnly: true })
  t.teardown(() => store.close())
  for (const path of paths) {
    for (const option of ['report', 'classifiedOut', 'unclassifiedOut']) {
      await t.throwsAsync(store.classifyFiles([reads], { [option]: path }), { code: 'LEARNED_BAD_OPTION', message })
    }
  }
  t.deepEqual(contents(), before)
  await t.notThrowsAsync(store.classifyFiles([reads], { report: `${db}.tsv` }))
})

onLinux('an output may be neither an input nor another output', async (t) => {
  const [input, pipe, target, link] = [fileOf(record), namedPipe(), scratchPath('target'), scratchPath('link')]
  symlinkSync(target, link)
  const cases = [
    ['"$2" --classified-out /dev/stdout >> "$2"', /an input/],
    ['- --report "$2" < "$2"', /an input/],
    ['"$3" --report "$3"', /an input/],
    ['"$2" --report "$3" --classified-out "$3"', /another output/],
    ['"$2" --report "$4" --classified-out "$5"', /another output/],
  ]
  for (const [rest, message] of cases) {
    t.regex((await shell(`ll classify "$1" ${rest}`, db, input, pipe, target, link)).stderr, message)
  }
  t.is(readFileSync(input, 'utf8'), record)
  await t.notThrowsAsync(outputOf(['classify', db, reads, '--report', '/dev/null', '--classified-out', '/dev/null']))
})

test('a name that promises a format that is not written is refused', async (t) => {
  const names = ['x.fq.zst', 'x.fq.XZ', 'x.bz2', 'x.png', 'x.bam', 'x.fq.bgz', 'x.tar.gz', 'x.xlsx']
  for (const [place, name] of names.entries()) {
    const path = scratchPath(name)
    const { status, stdout, stderr } = await cli([...COMMANDS[place % COMMANDS.length], path])
    t.deepEqual([status, stdout, stderr.includes(path), existsSync(path)], [1, '', true, false], stderr)
  }
  const upper = scratchPath('X.FA.GZ')
  writeFileSync(upper, 'older')
  await outputOf(['classify', db, reads, '--classified-out', upper])
  t.is(String(gunzipSync(readFileSync(upper))), record)
})
