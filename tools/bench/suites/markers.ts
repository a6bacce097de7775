// The k-mers that some strains have and others lack. KMC has a database for each strain, and we one store of them all.
import { mkdirSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { Bench } from '../bench.js'
import { cached, lazy, remove, scratch } from '../cache.js'
import { printing, SUM_OF_COUNTS } from '../commands/contenders.js'
import { kmcCommand } from '../commands/indexers.js'
import { realStrains, type Reference, type ReferenceSet, simulatedStrains } from '../data/references.js'
import { type Argv, learnedLevel, run } from '../programs.js'

const K = 31

interface Comparison {
  having: Reference[]
  lacking: Reference[]
}

type Choice = (references: Reference[]) => Comparison

const ofSpecies = (references: Reference[], species: string): Reference[] =>
  references.filter((reference) => reference.species === species)

const lastOnly: Choice = (references) => ({ having: references.slice(-1), lacking: references.slice(0, -1) })

export default async function (bench: Bench): Promise<void> {
  const real = racesOn(bench, realStrains)
  const oneAureus: Choice = (all) => lastOnly(ofSpecies(all, 'saureus'))
  await real('one S. aureus, less the others', oneAureus)
  await real('the same, `--positions`', oneAureus, '--positions')
  await real('one real strain, less all the others', lastOnly)
  await real('every H. pylori', (all) => ({ having: ofSpecies(all, 'hpylori'), lacking: [] }))
  await real('two K. pneumoniae, less the others', (all) => {
    const [first, second, ...lacking] = ofSpecies(all, 'kpneumoniae')
    return { having: [first, second], lacking }
  })
  await racesOn(bench, realStrains, '--layout', 'rows')('one S. aureus, less the others, as rows', oneAureus)
  const hundred = (): Promise<ReferenceSet> => simulatedStrains(100, bench.scaled(2_800_000))
  await racesOn(bench, hundred)('one of 100 strains, less the others', lastOnly)
}

function racesOn(
  bench: Bench,
  set: () => Promise<ReferenceSet>,
  ...layout: Argv
): (title: string, choose: Choice, ...flags: Argv) => Promise<void> {
  const { threads } = bench
  const db = lazy(async () => {
    const path = scratch('strains.db')
    const files = (await set()).references.map((reference) => reference.path)
    await run([...learnedLevel, 'index', path, ...files, '-k', K, '-t', threads, ...layout])
    return path
  })
  return (title, choose, ...flags) => {
    const comparison = lazy(async () => choose((await set()).references))
    const kmc = lazy(async () => kmcComparing(await comparison(), threads))
    // KMC has no positions, so there its counts must add up to our lines.
    const [ourSum, kmcSum] = flags.includes('--positions')
      ? ['wc -l', SUM_OF_COUNTS]
      : [`tr '\\t' ' ' | cksum`, `tr '\\t' ' ' | cksum`]
    const truth = lazy(async () => run(await kmc(), { through: kmcSum }))
    const ours = async (): Promise<Argv> => {
      const { having, lacking } = await comparison()
      const classes = [
        ...having.flatMap(({ name }) => ['--class', name]),
        ...lacking.flatMap(({ name }) => ['--not-class', name]),
      ]
      return [...learnedLevel, 'dump', await db(), ...classes, '-t', threads, ...flags]
    }
    return bench.race(title, {
      ours: printing(async () => [await ours(), await truth()], ourSum),
      KMC: printing(async () => [await kmc(), await truth()], kmcSum),
    })
  }
}

/** Debian's `kmc_tools complex` aborts at its start, so the databases are taken two at a time. */
async function kmcComparing({ having, lacking }: Comparison, threads: number): Promise<Argv> {
  const tools = `kmc_tools -hp -t${threads}`
  const [first, ...others] = [...having, ...lacking]
  const steps: string[] = []
  let left = await sortedDatabase(first, threads)
  for (const other of others) {
    const next = scratch('left')
    const operation = having.includes(other) ? `intersect '${next}' -ocsum` : `kmers_subtract '${next}'`
    steps.push(`${tools} simple '${left}' '${await sortedDatabase(other, threads)}' ${operation}`)
    left = next
  }
  return ['sh', '-ec', [...steps, `${tools} transform '${left}' dump /dev/stdout`].join('\n')]
}

/** KMC compares these nearly twice as fast as the databases that it first writes. */
async function sortedDatabase({ name, path: file }: Reference, threads: number): Promise<string> {
  const folder = await cached(`${basename(dirname(file))}-${name}-k${K}.sorted-kmc`, async (path) => {
    const unsorted = scratch('kmc')
    for (const each of [path, unsorted]) mkdirSync(each)
    await run(kmcCommand({ file, k: K, threads }, join(unsorted, 'counts'), unsorted))
    await run(['kmc_tools', '-hp', 'transform', join(unsorted, 'counts'), 'sort', join(path, 'counts')])
    remove(unsorted)
  })
  return join(folder, 'counts')
}
