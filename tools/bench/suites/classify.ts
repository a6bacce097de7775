// Read classification beside Kraken 2: its speed, its accuracy, and how both stand up to many classes.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import type { Bench, Contender } from '../bench.js'
import { cached, lazy, remove, scratch } from '../cache.js'
import { FOREIGN, longReads, randomGenomes, randomReads } from '../data/classes.js'
import { FIRST_TAXON, fiveGenomes, krakenDatabase, simulatedReads, SPECIES, trueLabel } from '../data/reads.js'
import { type Argv, learnedLevel, run } from '../programs.js'
import type { Bounds } from '../results.js'
import { timeCommand } from '../timing.js'

/** Percentages: of the reads that have a class, of those given one class, and of the foreign reads. */
interface Accuracy {
  right: number
  precision: number
  foreign: number
}

const KRAKEN = 'Kraken 2'

export default async function (bench: Bench): Promise<void> {
  const { scale, threads } = bench
  const store = (input: () => Promise<Argv>): (() => Promise<string>) =>
    lazy(async () => {
      const db = scratch('classes.db')
      await run([...learnedLevel, 'index', db, ...(await input()), '-t', threads])
      return db
    })
  const ours = async (db: () => Promise<string>): Promise<Argv> => [
    ...learnedLevel,
    'classify',
    await db(),
    '-t',
    threads,
  ]
  const kraken = async (): Promise<Argv> => ['kraken2', '--db', await krakenDatabase(), '--threads', threads]
  const five = store(fiveGenomes)
  const reads = (): Promise<string> => simulatedReads(scale)

  const race = (name: string, input: () => Promise<Argv>, targets?: Record<string, number>): Promise<void> =>
    bench.race(
      name,
      { ours: classifying(() => ours(five), input, 80), [KRAKEN]: classifying(kraken, input, 80) },
      { targets },
    )
  await race('`classify` of the five-genome reads', async () => [await reads()], { [KRAKEN]: 2 })
  await race('the same, with `--confidence 0.1`', async () => ['--confidence', 0.1, await reads()])
  const kept = scratch('unclassified.fq')
  await race('the same, with `--unclassified-out`', async () => ['--unclassified-out', kept, await reads()])
  remove(kept)
  await race('the same, from gzip', async () => [
    await cached(`reads-${scale}.fq.gz`, async (stdout) => run(['gzip', '-1c', await reads()], { stdout })),
  ])
  await race('a hundredth of them', async () => [await simulatedReads(scale / 100)])
  await race('10 kb reads with 5% errors', async () => [await longReads(bench.scaled(10_000))])

  const krakenAccuracy = lazy(async () => measure([...(await kraken()), await reads()]))
  for (const [k, db, allowance] of [
    [31, five, 1],
    [25, store(async () => [...(await fiveGenomes()), '-k', 25]), 0],
  ] as const) {
    const accuracy = lazy(async () => measure([...(await ours(db)), await reads()]))
    const figure = (name: string, field: keyof Accuracy, bounds: (peer: number) => Bounds): Promise<void> =>
      bench.figure(`k=${k}: ${name}`, async () => {
        const peer = (await krakenAccuracy())[field]
        return { unit: '%', ours: (await accuracy())[field], peers: { [KRAKEN]: peer }, ...bounds(peer) }
      })
    await figure('bacterial reads given the right genome', 'right', (peer) => ({ atLeast: peer - allowance }))
    await figure('precision', 'precision', () => ({ atLeast: 99.9 }))
    await figure('human reads labelled', 'foreign', () => ({ atMost: 0.01 }))
  }

  const [many, few] = [1000, 5].map((classes) => {
    const genomes = (): Promise<string> => randomGenomes(classes, bench.scaled(50e6 / classes))
    const db = store(async () => [await genomes(), '--class-per-sequence'])
    const input = async (): Promise<Argv> => [await randomReads(await genomes(), bench.scaled(600_000))]
    return classifying(() => ours(db), input, 99.9)
  })
  const baseline = '5 classes of 10 Mb'
  await bench.race(
    '`classify` with 1,000 classes of 50 kb',
    { ours: many, [baseline]: few },
    { within: { [baseline]: 4 } },
  )
}

/** A run that must give the right class to at least `leastRight` percent of the reads that have one. */
function classifying(command: () => Promise<Argv>, input: () => Promise<Argv>, leastRight: number): Contender {
  return async () => {
    const stdout = scratch('lines.tsv')
    const check = (): void => {
      const accuracy = accuracyOf(stdout)
      assert.ok(
        accuracy.right >= leastRight && accuracy.precision > 99 && accuracy.foreign < 1,
        JSON.stringify(accuracy),
      )
    }
    return await timeCommand([...(await command()), ...(await input())], check, { stdout })
  }
}

async function measure(argv: Argv): Promise<Accuracy> {
  const stdout = scratch('lines.tsv')
  await run(argv, { stdout })
  return accuracyOf(stdout)
}

/** Reads and removes our output or Kraken 2's. A tie, which Kraken 2 gives to the root, is neither right nor wrong. */
function accuracyOf(path: string): Accuracy {
  const reads = { native: 0, right: 0, wrong: 0, foreign: 0, foreignLabelled: 0 }
  for (const line of readFileSync(path, 'latin1').trimEnd().split('\n')) {
    const [status, id, given] = line.split('\t', 3)
    const label = /^\d+$/.test(given) ? SPECIES[Number(given) - FIRST_TAXON] : given
    const truth = trueLabel(id)
    reads[truth === FOREIGN ? 'foreign' : 'native']++
    if (status === 'U') continue
    if (truth === FOREIGN) reads.foreignLabelled++
    if (label !== undefined && !label.includes(',')) reads[label === truth ? 'right' : 'wrong']++
  }
  remove(path)
  return {
    right: (100 * reads.right) / reads.native,
    precision: (100 * reads.right) / (reads.right + reads.wrong),
    foreign: (100 * reads.foreignLabelled) / reads.foreign,
  }
}
