// The commands that read an index: chrX's, and one of related strains. Long output goes through a pipe to `cksum` or `wc`, for all alike.
import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { basename } from 'node:path'
import type { Bench, Contender } from '../bench.js'
import { lazy, scratch } from '../cache.js'
import { emptyNode, printing, querying, SUM_OF_COUNTS } from '../commands/contenders.js'
import { indexed, kmcDatabase, parseSummary } from '../commands/indexers.js'
import {
  jellyfishDatabase,
  parseStats,
  type Summary,
  trueAnswers,
  trueDump,
  trueHistogram,
  trueSummary,
} from '../commands/jellyfish.js'
import { genome, humanStretch } from '../data/genomes.js'
import { Windows } from '../data/kmers.js'
import { joinedStrains } from '../data/references.js'
import { type Argv, learnedLevel, run } from '../programs.js'
import { timeCommand } from '../timing.js'

type Command = (...rest: Argv) => Promise<Argv>

const LISTED_KMERS = 1_000_000

export default async function (bench: Bench): Promise<void> {
  await humanChromosome(bench)
  await relatedStrains(bench)
}

/** Most of their k-mers occur several times. */
async function relatedStrains(bench: Bench): Promise<void> {
  const { scale, threads } = bench
  const strains = lazy(async () => ({ file: await joinedStrains(scale), k: 31, threads }))
  const db = lazy(async () => indexed(await strains()))
  const ours: Command = async (name, ...rest) => [...learnedLevel, name, await db(), '-t', threads, ...rest]
  const jellyfish: Command = async (...rest) => ['jellyfish', ...rest, await jellyfishDatabase(await strains())]

  const histogram = (command: () => Promise<Argv>): Contender =>
    printing(async () => [await command(), await trueHistogram(await strains())])
  await bench.race('`histo` of related strains', {
    ours: histogram(() => ours('histo')),
    Jellyfish: histogram(() => jellyfish('histo', '-t', threads)),
  })
  await bench.race('`dump` of related strains', {
    ours: printing(async () => [await ours('dump'), await trueDump(await strains())], 'cksum'),
    Jellyfish: printing(
      async () => [await jellyfish('dump', '-c'), (await trueDump(await strains())).split(' ')[1]],
      'wc -c',
    ),
  })

  // Jellyfish has no positions, so there its counts must add up to our lines.
  const strain = (): Promise<string> => genome('hpylori', scale)
  await bench.race('`query -s --positions` of H. pylori, against related strains', {
    ours: printing(
      async () => [
        await ours('query', '--positions', '-s', await strain()),
        await run(await jellyfish('query', '-s', await strain()), { through: SUM_OF_COUNTS }),
      ],
      'wc -l',
    ),
  })

  // Jellyfish prints only the counts.
  const through = `awk '{ print $NF }' | cksum`
  const list = lazy(async () => {
    const stdin = scratch('kmers.txt')
    const kmers = new Windows(await genome('ecoli-536', scale)).sample(bench.scaled(LISTED_KMERS))
    writeFileSync(stdin, `${kmers.join('\n')}\n`)
    return { stdin, truth: await run(await jellyfish('query', '-i'), { stdin, through }) }
  })
  const listed =
    (command: () => Promise<Argv>): Contender =>
    async () => {
      const { stdin, truth } = await list()
      return await timeCommand(await command(), (printed) => assert.equal(printed, truth), { stdin, through })
    }
  await bench.race('`query` of a million listed k-mers, against related strains', {
    ours: listed(() => ours('query', '-')),
    Jellyfish: listed(() => jellyfish('query', '-i')),
  })
}

async function humanChromosome(bench: Bench): Promise<void> {
  const { scale, threads } = bench
  const chrX = lazy(async () => ({ file: await genome('chrX', scale), k: 31, threads }))
  const db = lazy(async () => indexed(await chrX()))
  const ours: Command = async (name, ...rest) => [...learnedLevel, name, await db(), ...rest]
  const jellyfish: Command = async (...rest) => ['jellyfish', ...rest, await jellyfishDatabase(await chrX())]
  const kmc: Command = async (...rest) => [
    'kmc_tools',
    '-hp',
    `-t${threads}`,
    'transform',
    await kmcDatabase(await chrX()),
    ...rest,
  ]

  const queryRace = (title: string, file: () => Promise<string>, targets?: { Jellyfish: number }): Promise<void> => {
    const Jellyfish = printing(
      async () => [await jellyfish('query', '-s', await file()), await trueAnswers(await chrX(), await file())],
      'cksum',
    )
    return bench.race(`\`query -s\` of ${title}`, { ours: querying(db, chrX, file), Jellyfish }, { targets })
  }
  await queryRace('5 Mb of chrX', () => humanStretch(scale), { Jellyfish: 4 })
  await queryRace('S. aureus, absent', () => genome('saureus', scale))

  const oneKmer = (command: () => Promise<Argv>): Contender =>
    printing(async () => {
      const kmer = new Windows(await humanStretch()).at(0)
      return [[...(await command()), kmer], await run([...(await jellyfish('query')), kmer])]
    })
  await bench.race(
    '`query` of one k-mer',
    { ours: oneKmer(() => ours('query')), Jellyfish: oneKmer(() => jellyfish('query')), '`node -e 0`': emptyNode },
    { within: { '`node -e 0`': 3 }, peakBytesAtMost: 100e6, repeat: 7 },
  )

  // The peers dump in orders of their own, so only the length of their output can be checked.
  const unsorted = (command: () => Promise<Argv>): Contender =>
    printing(async () => [await command(), (await trueDump(await chrX())).split(' ')[1]], 'wc -c')
  await bench.race(
    '`dump` of chrX',
    {
      ours: printing(async () => [await ours('dump', '-t', threads), await trueDump(await chrX())], 'cksum'),
      Jellyfish: unsorted(() => jellyfish('dump', '-c')),
      KMC: unsorted(() => kmc('dump', '/dev/stdout')),
    },
    { targets: { Jellyfish: 0.8 } },
  )

  const histogram = (command: () => Promise<Argv>, through?: string): Contender =>
    printing(async () => [await command(), await trueHistogram(await chrX())], through)
  await bench.race(
    '`histo` of chrX',
    {
      ours: histogram(() => ours('histo', '-t', threads)),
      Jellyfish: histogram(() => jellyfish('histo', '-t', threads)),
      KMC: histogram(() => kmc('histogram', '/dev/stdout', '-cx10000'), `awk '$2 { print $1, $2 }'`),
    },
    { targets: { Jellyfish: 9 } },
  )

  const ofItsClass = async (): Promise<Argv> =>
    ours('histo', '-t', threads, '--class', basename((await chrX()).file, '.fa'))
  await bench.race(
    '`histo --class` of chrX',
    {
      ours: histogram(ofItsClass),
      Jellyfish: histogram(() => jellyfish('histo', '-t', threads)),
    },
    { targets: { Jellyfish: 1 } },
  )

  const summary =
    (command: () => Promise<Argv>, parse: (printed: string) => Summary): Contender =>
    async () => {
      const truth = await trueSummary(await chrX())
      return await timeCommand(await command(), (printed) => assert.deepEqual(parse(printed), truth))
    }
  await bench.race(
    '`stats` of chrX',
    {
      ours: summary(() => ours('stats', '--json', '-t', threads), parseSummary),
      Jellyfish: summary(() => jellyfish('stats'), parseStats),
    },
    { targets: { Jellyfish: 9 } },
  )
}
