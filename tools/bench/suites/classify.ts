// Read classification beside Kraken 2: unrelated species, strains, abundance and host removal.
import { readFileSync } from 'node:fs'
import type { Bench } from '../bench.js'
import { cached, lazy, remove, scratch } from '../cache.js'
import {
  type Accuracy,
  type Classifier,
  classifying,
  indexed,
  type Input,
  KRAKEN,
  krakenFor,
  measure,
  oursFor,
  timed,
} from '../commands/classifiers.js'
import { bytesOf } from '../commands/large-index.js'
import { longReads, randomGenomes, randomReads } from '../data/classes.js'
import { genome, type GenomeName, readFasta } from '../data/genomes.js'
import { noisyReads } from '../data/noisy-reads.js'
import { simulatedReads, swappedReads } from '../data/reads.js'
import {
  otherStrains,
  realStrains,
  type Reference,
  type ReferenceSet,
  sampleOf,
  simulatedStrains,
  unrelatedSpecies,
} from '../data/references.js'
import { type Argv, run } from '../programs.js'
import type { Bounds } from '../results.js'

const STRAIN_SHARES = [0.6, 0.3, 0.1]

export default async function (bench: Bench): Promise<void> {
  await species(bench)
  await swappedSpecies(bench)
  await strains(bench)
  await manyClasses(bench)
  await hostRemoval(bench)
}

async function species(bench: Bench): Promise<void> {
  const { scale } = bench
  const ours = oursFor(bench, unrelatedSpecies)
  const kraken = krakenFor(bench, unrelatedSpecies)
  const race = (name: string, input: Input, targets?: Record<string, number>, classifier = ours): Promise<void> =>
    bench.race(name, { ours: timed(classifier, input, 70), [KRAKEN]: timed(kraken, input, 70) }, { targets })

  for (const length of [75, 100, 150, 250]) {
    const input = async (): Promise<Argv> => [await simulatedReads(scale, length)]
    await race(`five species, reads of ${length} bases`, input, { [KRAKEN]: 2.2 })
    await compareAccuracy(bench, `${length} bases`, [ours, kraken], input)
  }
  await race('75 bases, the file five times over', async () => Array(5).fill(await simulatedReads(scale, 75)))

  const reads = (): Promise<string> => simulatedReads(scale)
  const kept = scratch('unclassified.fq')
  await race('150 bases, with `--unclassified-out`', async () => ['--unclassified-out', kept, await reads()])
  remove(kept)
  await race('150 bases, `--paired`, each read its own mate', async () => ['--paired', await reads(), await reads()])
  await race('150 bases, from gzip', async () => [
    await cached(`reads-${scale}.fq.gz`, async (stdout) => run(['gzip', '-1c', await reads()], { stdout })),
  ])
  await race('150 bases, a hundredth of the reads', async () => [await simulatedReads(scale / 100)])
  await race('10 kb reads with 5% errors', async () => [await longReads(bench.scaled(10_000))])
  const counts = oursFor(bench, unrelatedSpecies, ['--counts'])
  await race('150 bases, a store of counts', async () => [await reads()], undefined, counts)
  const short = oursFor(bench, unrelatedSpecies, ['-k', 17])
  await race('150 bases, a tenth of the reads', async () => [await simulatedReads(scale / 10)])
  await race('150 bases, a tenth of the reads, k=17', async () => [await simulatedReads(scale / 10)], undefined, short)
}

/** The decision rule's constants were chosen on the five species. Here other strains are indexed, and other reads read. */
async function swappedSpecies(bench: Bench): Promise<void> {
  const [ours, kraken] = [oursFor(bench, otherStrains), krakenFor(bench, otherStrains)]
  const input = async (): Promise<Argv> => [await swappedReads(bench.scale)]
  await bench.race('five other strains, 125 bases', {
    ours: timed(ours, input, 70),
    [KRAKEN]: timed(kraken, input, 70),
  })
  await compareAccuracy(bench, 'other strains', [ours, kraken], input)
}

async function compareAccuracy(bench: Bench, work: string, [ours, kraken]: Classifier[], input: Input): Promise<void> {
  const accuracies = lazy(async () => [await measure(ours, input), await measure(kraken, input)])
  const figure = (name: string, field: keyof Accuracy, bounds: (peer: number) => Bounds): Promise<void> =>
    bench.figure(`${work}: ${name}`, async () => {
      const [own, peer] = (await accuracies()).map((accuracy) => accuracy[field])
      return { unit: '%', ours: own, peers: { [KRAKEN]: peer }, ...bounds(peer) }
    })
  await figure('bacterial reads given the right genome', 'right', (peer) => ({ atLeast: peer + 1 }))
  await figure('precision', 'precision', (peer) => ({ atLeast: peer }))
  await figure('foreign reads labelled', 'foreign', (peer) => ({ atMost: peer }))
}

async function strains(bench: Bench): Promise<void> {
  const count = bench.scaled(1_000_000)
  const sample = (set: () => Promise<ReferenceSet>, shares: (all: Reference[]) => Map<Reference, number>): Input =>
    lazy(async () => [await sampleOf(await set(), shares((await set()).references), count)])
  const evenly = (all: Reference[]): Map<Reference, number> => new Map(all.map((strain) => [strain, 1 / all.length]))
  const three = (all: Reference[]): Map<Reference, number> =>
    new Map(STRAIN_SHARES.map((share, n) => [all[Math.floor(((n + 1) * all.length) / 4)], share]))
  const race = async (
    name: string,
    set: () => Promise<ReferenceSet>,
    ours: Classifier,
    input: Input,
    times: number,
  ): Promise<void> =>
    await bench.race(
      name,
      { ours: timed(ours, input, 0), [KRAKEN]: timed(krakenFor(bench, set), input, 0) },
      { targets: { [KRAKEN]: times } },
    )
  await race('real strains, a class each', realStrains, oursFor(bench, realStrains), sample(realStrains, evenly), 1.5)

  const hundred = (): Promise<ReferenceSet> => simulatedStrains(100, bench.scaled(2_800_000))
  const thousand = (): Promise<ReferenceSet> => simulatedStrains(1000, bench.scaled(280_000))
  const [ours, input] = [oursFor(bench, hundred), sample(hundred, three)]
  await race('100 strains of one species', hundred, ours, input, 1)
  const treeless: Classifier = lazy(async () => {
    const { references } = await hundred()
    const db = await indexed(
      bench,
      references.map(({ path }) => path),
    )
    return { argv: classifying(bench, db), classes: references.map(({ name }) => name), db }
  })
  await race('100 strains with no taxonomy, so that each tie is listed', hundred, treeless, input, 1)
  await bench.figure('100 strains, compacted: size on disk', async () => {
    const { references } = await hundred()
    const bases = references.length * readFasta(references[0].path)[0].bases.length
    return { unit: 'bytes a base', ours: bytesOf((await ours()).db) / bases, atMost: 1.2 }
  })
  const baseline = '100 strains of 2.8 Mb'
  await bench.race(
    '1,000 strains of 280 kb',
    { ours: timed(oursFor(bench, thousand), sample(thousand, three), 0), [baseline]: timed(ours, input, 0) },
    { within: { [baseline]: 2 } },
  )

  const errors = lazy(async () => {
    const table = scratch('abundance.tsv')
    await measure(ours, async () => ['--abundance', table, ...(await input())])
    const truth = new Map(Array.from(three((await hundred()).references), ([{ name }, share]) => [name, 100 * share]))
    const rows = readFileSync(table, 'utf8').trimEnd().split('\n').slice(1)
    const found = new Map(rows.map((row) => row.split('\t')).map(([name, , percent]) => [name, Number(percent)]))
    return {
      present: Math.max(...Array.from(truth, ([name, percent]) => Math.abs(percent - (found.get(name) ?? 0)))),
      absent: Math.max(0, ...Array.from(found, ([name, percent]) => (truth.has(name) ? 0 : percent))),
    }
  })
  await bench.figure('abundance of three strains among 100: the largest error', async () => ({
    unit: '%',
    ours: (await errors()).present,
    atMost: 2,
  }))
  await bench.figure('abundance: the most given to an absent strain', async () => ({
    unit: '%',
    ours: (await errors()).absent,
    atMost: 0.5,
  }))
}

async function manyClasses(bench: Bench): Promise<void> {
  const [many, few] = [1000, 5].map((count) => {
    const genomes = (): Promise<string> => randomGenomes(count, bench.scaled(50e6 / count))
    const classifier = lazy(async () => {
      const db = await indexed(bench, [await genomes(), '--class-per-sequence'])
      return { argv: classifying(bench, db), classes: Array.from({ length: count }, (_, n) => `g${n}`), db }
    })
    return timed(classifier, async () => [await randomReads(await genomes(), bench.scaled(600_000))], 99.9)
  })
  const baseline = '5 classes of 10 Mb'
  await bench.race('1,000 unrelated classes of 50 kb', { ours: many, [baseline]: few }, { within: { [baseline]: 4 } })
}

async function hostRemoval(bench: Bench): Promise<void> {
  const sources: GenomeName[] = ['chrX', 'plasmodium', 'ecoli']
  const kinds = [
    [100, 0.002],
    [150, 0.002],
    [250, 0.01],
    [500, 0.1],
    [1000, 0.1],
    [1000, 0.15],
    [2000, 0.15],
    [10_000, 0.05],
    [20_000, 0.01],
    [20_000, 0.15],
  ]
  await bench.table('reads removed with chrX as the host', async () => {
    const command = classifying(bench, await indexed(bench, [await genome('chrX')]))
    const cells = [['bases', 'errors', 'chrX', 'P. falciparum', 'E. coli']]
    for (const [length, errors] of kinds) {
      const row = [length.toLocaleString('en'), `${100 * errors}%`]
      for (const source of sources) {
        const count = bench.scaled(Math.max(500, 2e6 / length))
        const lines = await run([...command, await noisyReads(source, count, length, errors)])
        row.push(`${((100 * (lines.match(/^C/gm)?.length ?? 0)) / count).toFixed(2)}%`)
      }
      cells.push(row)
    }
    return cells
  })
}
