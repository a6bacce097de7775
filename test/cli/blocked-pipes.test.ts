// Pipes that another program fills or drains at its own pace, or not at all.
import { once } from 'node:events'
import { readdirSync, readFileSync, mkdirSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import test from 'ava'
import { fastq } from '../genome/classify/genomes.js'
import { MAIN, outputOf } from '../support/cli.js'
import { LAMBDA, lambdaBases } from '../support/dna.js'
import { scratchPath } from '../support/scratch.js'
import { fileOf } from '../support/sequences.js'
import { namedPipe, onLinux, shell, started } from './pipes.js'

const lambda = lambdaBases()
const db = scratchPath()
test.before(() => outputOf(['index', db, LAMBDA]))

const INTERRUPTED = { status: 130, stderr: 'learned-level: interrupted\n' }

function mateFiles(count, lengths) {
  const reads = (length) => Array.from({ length: count }, (_, n) => [`r${n}`, lambda.substr(n % 40_000, length)])
  return lengths.map((length) => fileOf(fastq(reads(length))))
}

/** Opens the second pipe first, and then copies a record of each file to its pipe in turn. */
const FILL_IN_STEP = `BEGIN {
  printf "" > ARGV[4]
  for (n = 0; (getline line < ARGV[1 + int(n / 4) % 2]) > 0; n++) print line > ARGV[3 + int(n / 4) % 2]
}`

onLinux('mates may come through two pipes that one program fills in step', async (t) => {
  for (const lengths of [
    [150, 150],
    [8, 250],
    [250, 8],
  ]) {
    const files = mateFiles(25_000, lengths)
    const line = 'timeout 60 awk "$1" "$3" "$4" "$5" "$6" & ll classify "$2" --paired "$5" "$6"'
    const { status, stdout, stderr } = await shell(line, FILL_IN_STEP, db, ...files, namedPipe(), namedPipe())
    t.deepEqual([status, stderr], [0, ''])
    t.true(stdout === (await outputOf(['classify', db, '--paired', ...files])))
  }
})

onLinux('mates may leave through two pipes that one program drains in step', async (t) => {
  const files = mateFiles(25_000, [50, 250])
  const name = scratchPath('out#.fq')
  const pipes = ['_2', '_1'].map((mate) => namedPipe(name.replace('#', mate)))
  const line = 'll classify "$1" --paired "$2" "$3" --classified-out "$4" > /dev/null & timeout 60 paste "$5" "$6"'
  const { stdout, stderr } = await shell(line, db, ...files, name, ...pipes)
  t.is(stderr, '')
  t.true(stdout === (await shell('paste "$2" "$1"', ...files)).stdout)
})

onLinux('a fault in one file of a pair ends the command, though the pipe of the other is silent', async (t) => {
  for (const files of [
    [fileOf('no reads'), namedPipe()],
    [namedPipe(), fileOf('no reads')],
  ]) {
    const { status, stderr } = await started([MAIN, 'classify', db, '--paired', ...files]).ended
    t.deepEqual([status, /is not FASTA/.test(stderr)], [1, true], stderr)
  }
})

onLinux('Ctrl-C ends the wait for a silent input', async (t) => {
  for (const command of [
    ['classify', db],
    ['classify', db, '--paired', namedPipe()],
    ['query', db, '-s'],
    ['index', scratchPath()],
  ]) {
    const pipe = namedPipe()
    const { child, ended } = started([MAIN, ...command, pipe])
    const writer = await open(pipe, 'w')
    child.kill('SIGINT')
    t.deepEqual(await ended, INTERRUPTED)
    await writer.close()
  }
})

onLinux('Ctrl-C ends the wait for an output that nobody opens, or reads, and leaves no file', async (t) => {
  const [reads] = mateFiles(25_000, [150])
  for (const isOpened of [false, true]) {
    const [folder, pipe] = [scratchPath('out'), namedPipe()]
    mkdirSync(folder)
    const outputs = ['--unclassified-out', join(folder, 'rest.fq'), '--classified-out', pipe]
    const { child, ended } = started([MAIN, 'classify', db, reads, ...outputs])
    child.stdout.resume()
    const reader = isOpened ? await open(pipe) : undefined
    await reader?.read()
    while (readdirSync(folder).length === 0) await setTimeout(10)
    child.kill('SIGINT')
    t.deepEqual([await ended, readdirSync(folder)], [INTERRUPTED, []])
    await reader?.close()
  }
})

onLinux('Ctrl-C ends the wait for a reader of stdout', async (t) => {
  const [reads] = mateFiles(50_000, [50])
  for (const command of [
    ['dump', db],
    ['query', db, '-s', LAMBDA],
    ['classify', db, reads],
  ]) {
    const { child, ended } = started([MAIN, ...command])
    // A listener for this event keeps the stream from flowing.
    await once(
      child.stdout.on('readable', () => {}),
      'readable',
    )
    child.kill('SIGINT')
    t.deepEqual(await ended, INTERRUPTED)
  }
})

onLinux('a pipe is read whether its writer comes first or last, and may be empty', async (t) => {
  const expected = await outputOf(['classify', db, LAMBDA])
  t.is((await shell('ll classify "$1" <(cat "$2")', db, LAMBDA)).stdout, expected)
  t.is((await shell('(sleep 1; cat "$2" > "$3") & ll classify "$1" "$3"', db, LAMBDA, namedPipe())).stdout, expected)
  const report = scratchPath('report.tsv')
  await shell(': > "$2" & ll classify "$1" "$2" <(:) --report "$3"', db, namedPipe(), report)
  t.regex(readFileSync(report, 'utf8'), /unclassified\t0\t/)
})
