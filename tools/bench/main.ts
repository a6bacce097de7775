import { availableParallelism, cpus, totalmem } from 'node:os'
import { Argument, Command } from 'commander'
import { share, whole } from '../cli/options.js'
import { fail } from '../cli/output.js'
import { Bench, type Settings, type Suite } from './bench.js'
import { cacheFolder } from './cache.js'
import { writeFigures, writeSummaries } from './docs.js'
import { describe, ranked } from './report.js'
import { DEFAULTS, loadResults, saveResults } from './results.js'

/** Each suite is the default export of `suites/<name>.ts`, loaded only when it runs. */
const SUITES: Record<string, { about: string }> = {
  index: { about: 'Indexing a genome' },
  inputs: { about: 'Indexing other inputs' },
  'long-kmers': { about: 'Long k-mers' },
  counts: { about: 'Counting the k-mers of reads' },
  assembly: { about: 'Assembling from the library' },
  query: { about: 'Reading an index from the command line' },
  markers: { about: 'Comparing the k-mers of strains' },
  search: { about: 'Reading stored sequence' },
  classify: { about: 'Classifying reads' },
  upkeep: { about: 'Upkeep of a store of five genomes' },
  scale: { about: 'Large and skewed inputs, and shards' },
  'scale-cache': { about: 'Lookups with little memory' },
  exact: { about: 'Agreement with Jellyfish and the FASTA' },
  lookups: { about: 'Reading k-mers from the library' },
  writes: { about: 'Writing k-mers from the library' },
  classes: { about: 'Filters, and many classes' },
  'db-bench': { about: "LevelDB's db_bench workloads" },
  calls: { about: 'The other abstract-level calls' },
  shapes: { about: 'Other keys, values and stores' },
  defaults: { about: 'An application, with default settings on both sides' },
  level: { about: 'Exporting and dumping a plain store' },
  sustained: { about: 'Sustained writing' },
  cold: { about: 'With nothing in the page cache' },
  startup: { about: 'Start-up' },
  topics: { about: 'Text topics' },
  models: { about: 'Models and retraining' },
  thesis: { about: 'The thesis, reproduced' },
}

interface Flags extends Settings {
  list?: boolean
  rank?: boolean
  docs?: boolean
}

async function loadSuite(name: string): Promise<Suite> {
  return ((await import(`./suites/${name}.js`)) as { default: Suite }).default
}

async function measure(name: string, settings: Settings): Promise<void> {
  console.log(`\n# ${name}: ${SUITES[name].about}`)
  const suite = await loadSuite(name)
  const bench = new Bench(settings, console.log)
  await suite(bench)
  if (bench.failures.length > 0) process.exitCode = 1
  if (settings.scale < 1 || bench.rows.length === 0) return
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`
  const hardware = `${cpus()[0].model}, ${availableParallelism()} cores, ${memory}, Node ${process.versions.node}`
  saveResults(name, { hardware, threads: settings.threads, rows: bench.rows }, settings.rows !== undefined)
}

async function main(picked: string[], flags: Flags): Promise<void> {
  const names = picked.length > 0 ? picked : Object.keys(SUITES)
  if (flags.list) {
    for (const name of names) console.log(name.padEnd(12), SUITES[name].about)
  } else if (flags.rank) {
    for (const race of ranked(names.flatMap((name) => loadResults(name)?.rows ?? []))) console.log(describe(race))
  } else if (flags.docs) {
    for (const name of names) await writeFigures(name, SUITES[name].about, await loadSuite(name))
    writeSummaries()
  } else {
    for (const name of names) await measure(name, flags)
  }
}

// Exiting, where the default would kill, lets the scratch folder be removed.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(130))

await new Command('npm run bench --')
  .description(
    `Times learned-level beside its peers. Data and results are kept in ${cacheFolder} ($LEARNED_LEVEL_BENCH).`,
  )
  .addArgument(new Argument('[suites...]', 'default: all').choices(Object.keys(SUITES)))
  .option('--rows <pattern>', 'only rows whose name matches', (pattern) => new RegExp(pattern, 'i'))
  .option('--rounds <n>', 'times to run each contender', whole(1), DEFAULTS.rounds)
  .option('-t, --threads <n>', 'threads for us and for each peer', whole(1), DEFAULTS.threads)
  .option('--scale <share>', 'shrink the inputs to try a suite out; nothing is saved', share, 1)
  .option('--list', 'list the suites')
  .option('--rank', 'print the saved times, our worst first')
  .option('--docs', 'rewrite the figures in the docs and the README from the saved results')
  .action(main)
  .parseAsync()
  .catch(fail)
