// Commands that change or copy a store, on the five genomes, each indexed in a run of its own.
import assert from 'node:assert/strict'
import { readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Bench, Contender } from '../bench.js'
import { cached, lazy, remove, scratch } from '../cache.js'
import { printing } from '../commands/contenders.js'
import { summaryOf } from '../commands/indexers.js'
import { type Summary, trueSummary } from '../commands/jellyfish.js'
import { genome, type GenomeName } from '../data/genomes.js'
import { SPECIES } from '../data/reads.js'
import { ascending, numbered } from '../data/records.js'
import { type Argv, learnedLevel, run } from '../programs.js'
import { session, writeBatches } from '../stores/driving.js'
import { openText, type Trial } from '../stores/store.js'
import { batchesOf, holds } from '../stores/text-workloads.js'
import { timeCommand, type Timing } from '../timing.js'

const IMPORTED = 500_000

export default async function (bench: Bench): Promise<void> {
  const { scale, threads } = bench
  const index = async (db: string, name: GenomeName, ...flags: Argv): Promise<Argv> => [
    ...learnedLevel,
    'index',
    db,
    await genome(name, scale),
    '--class',
    name,
    '-t',
    threads,
    ...flags,
  ]
  const truth = async (...names: GenomeName[]): Promise<Summary> => {
    const files: string[] = []
    for (const name of names) files.push(await genome(name, scale))
    const file = await cached(`${names.join('+')}-${scale}.fa`, (stdout) => run(['cat', ...files], { stdout }))
    return await trueSummary({ file, k: 31, threads })
  }
  const five = lazy(async () => {
    const db = scratch('five.db')
    for (const name of SPECIES) await run(await index(db, name))
    return db
  })
  /** A command that leaves a store of these genomes at the path that it is given. */
  const leaving =
    (names: GenomeName[], command: (db: string) => Promise<Argv>): Contender =>
    async () => {
      const db = scratch('changed.db')
      const timing = await timeCommand(await command(db), async () =>
        assert.deepEqual(await summaryOf(db), await truth(...names)),
      )
      remove(db)
      return timing
    }
  const onCopy = (names: GenomeName[], command: (db: string) => Argv | Promise<Argv>): Contender =>
    leaving(names, async (db) => {
      await run(copying(await five(), db))
      return await command(db)
    })

  const sixth = (db: string): Promise<Argv> => index(db, 'ecoli-536')
  await bench.race(
    '`index` of a sixth genome',
    { ours: onCopy([...SPECIES, 'ecoli-536'], sixth), 'a new store': leaving(['ecoli-536'], sixth) },
    { within: { 'a new store': 1.5 } },
  )
  await bench.race('`compact`', { ours: onCopy(SPECIES, (db) => [...learnedLevel, 'compact', db, '-t', threads]) })
  await bench.race('`remove` of a genome', {
    ours: onCopy(SPECIES.slice(1), (db) => [...learnedLevel, 'remove', db, SPECIES[0]]),
  })
  await bench.race('`verify`', { ours: onCopy(SPECIES, (db) => [...learnedLevel, 'verify', db]) })
  await bench.race('`verify --repair` of a table that was cut short', {
    ours: onCopy(SPECIES, (db) => {
      const table = readdirSync(db).find((name) => name.endsWith('.table'))!
      truncateSync(join(db, table), 100)
      return [...learnedLevel, 'verify', db, '--repair', '-t', threads]
    }),
  })
  await bench.race('`backup`', {
    ours: leaving(SPECIES, async (db) => [...learnedLevel, 'backup', await five(), db]),
    '`cp -r` and `sync`': leaving(SPECIES, async (db) => copying(await five(), db)),
  })
  await bench.race('`merge` of two shards of E. coli', {
    ours: leaving(['ecoli'], async (db) => {
      const shards = [scratch('shard'), scratch('shard')]
      for (const [i, shard] of shards.entries()) await run(await index(shard, 'ecoli', '--shard', `${i + 1}/2`))
      return [...learnedLevel, 'merge', db, ...shards]
    }),
  })
  await bench.race('`merge` of five whole stores', {
    ours: leaving(SPECIES, async (db) => {
      const stores = SPECIES.map(scratch)
      for (const [i, store] of stores.entries()) await run(await index(store, SPECIES[i]))
      return [...learnedLevel, 'merge', db, ...stores, '-t', threads]
    }),
  })

  await bench.race('`taxonomy` of the five', {
    ours: async () => {
      const [db, lineages] = [scratch('named.db'), scratch('lineages.tsv')]
      await run(copying(await five(), db))
      writeFileSync(lineages, SPECIES.map((name) => `${name}\tBacteria;Genus of ${name}\n`).join(''))
      const check = async (): Promise<void> =>
        assert.equal((await run([...learnedLevel, 'taxonomy', db])).match(/Genus of/g)?.length, SPECIES.length)
      return await timeCommand([...learnedLevel, 'taxonomy', db, lineages], check).finally(() => remove(db))
    },
  })
  await bench.race('`histo --plot`', {
    ours: async () => {
      const [plot, { unique }] = [scratch('spectrum.svg'), await truth(...SPECIES)]
      return await timeCommand([...learnedLevel, 'histo', await five(), '--plot', plot, '-t', threads], (printed) => {
        assert.ok(printed.startsWith(`1 ${unique}\n`))
        assert.match(readFileSync(plot, 'utf8'), /<\/svg>/)
      })
    },
  })

  const dumping = (lines: keyof Summary, ...flags: Argv): Contender =>
    printing(
      async () => [
        [...learnedLevel, 'dump', await five(), '--class', 'ecoli', ...flags],
        `${(await truth('ecoli'))[lines]}\n`,
      ],
      'wc -l',
    )
  await bench.race('`dump --class` of E. coli', { ours: dumping('distinct') })
  await bench.race('`dump --class --positions` of E. coli', { ours: dumping('total', '--positions') })

  const trial: Trial = { engine: 'ours', threads, scale, count: bench.scaled(IMPORTED) }
  await bench.race('`import` of 500,000 db_bench records', { ours: () => importLevel(trial) })
}

function copying(from: string, to: string): Argv {
  return ['sh', '-c', 'cp -r "$0" "$1" && find "$1" -exec sync {} +', from, to]
}

async function importLevel(trial: Trial): Promise<Timing> {
  const [source, db] = [scratch('level'), scratch('imported.db')]
  const batches = batchesOf(numbered, ascending(trial.count))
  await session({ ...trial, engine: 'classic-level' }, openText, source, (level) => writeBatches(level, batches))
  const check = (): Promise<void> => session(trial, openText, db, (imported) => holds(imported, numbered, trial.count))
  return await timeCommand([...learnedLevel, 'import', db, source], check).finally(() => remove(source, db))
}
