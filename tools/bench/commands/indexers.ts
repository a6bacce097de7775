// The programs that turn sequences into a table of k-mers.
import assert from 'node:assert/strict'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { Contender } from '../bench.js'
import { cached, remove, scratch } from '../cache.js'
import { type Argv, learnedLevel, run } from '../programs.js'
import { timeCommand } from '../timing.js'
import { countCommand, type Counting, nameOf, parseStats, type Summary, trueSummary } from './jellyfish.js'

/** minimap2 takes k up to 28, and an odd k has no palindromes for it to drop. */
const MINIMAP2_K = 27

export type Indexer = 'ours' | 'Jellyfish' | 'KMC' | 'minimap2'

export interface Indexing extends Counting {
  /** Keeps counts, and no positions. */
  counts?: boolean
  layout?: 'rows'
}

export function indexCommand({ file, k, threads, stranded, counts, layout }: Indexing, db: string): Argv {
  const flags = [...(stranded ? ['--no-canonical'] : []), ...(counts ? ['--counts'] : [])]
  if (layout) flags.push('--layout', layout)
  return [...learnedLevel, 'index', db, file, '-k', k, '-t', threads, ...flags]
}

/** Our store of an input, for rows that only read it. */
export async function indexed(indexing: Indexing): Promise<string> {
  const db = scratch('genome.db')
  await run(indexCommand(indexing, db))
  return db
}

export function parseSummary(json: string): Summary {
  const { unique, distinct, total, maxCount } = JSON.parse(json) as Summary
  return { unique, distinct, total, maxCount }
}

export async function summaryOf(db: string): Promise<Summary> {
  return parseSummary(await run([...learnedLevel, 'stats', db, '--json']))
}

/** The fastest flags found. `-r` keeps KMC's temporary files in memory. */
export function kmcCommand({ file, k, threads, stranded }: Counting, out: string, folder: string): Argv {
  const forReads = ['-fq', '-m2', '-n64', '-sf1', `-sp${threads}`, `-sr${threads}`]
  const flags = [
    `-k${k}`,
    `-t${threads}`,
    '-ci1',
    '-cs1000000',
    '-r',
    ...(/\.fq(\.gz)?$/.test(file) ? forReads : ['-fm', '-m4']),
  ]
  return ['kmc', '-hp', ...flags, ...(stranded ? ['-b'] : []), file, out, folder]
}

export async function kmcDatabase(counting: Counting): Promise<string> {
  const folder = await cached(`${nameOf(counting)}.kmc`, async (path) => {
    mkdirSync(path)
    await run(kmcCommand(counting, join(path, 'counts'), path))
  })
  return join(folder, 'counts')
}

/** The contenders for one input. Each leaves the size of what it wrote in `bytes`. */
export class Indexers {
  readonly bytes: Partial<Record<Indexer, number>> = {}
  readonly #indexing: () => Promise<Indexing>

  constructor(indexing: () => Promise<Indexing>) {
    this.#indexing = indexing
  }

  pick(...peers: Indexer[]): { ours: Contender } & Record<string, Contender> {
    return { ours: this.contender('ours'), ...Object.fromEntries(peers.map((peer) => [peer, this.contender(peer)])) }
  }

  contender(who: Indexer): Contender {
    return async () => {
      const indexing = await this.#indexing()
      const folder = scratch(who)
      mkdirSync(folder)
      const timing = await timeCommand(...attempt(who, indexing, await trueSummary(indexing), folder))
      this.bytes[who] = parseInt(await run(['du', '-sb', folder]))
      remove(folder)
      return timing
    }
  }
}

function attempt(who: Indexer, indexing: Indexing, truth: Summary, folder: string): Parameters<typeof timeCommand> {
  const out = join(folder, 'index')
  switch (who) {
    case 'ours':
      return [indexCommand(indexing, out), async () => assert.deepEqual(await summaryOf(out), truth)]
    case 'Jellyfish':
      return [
        countCommand(indexing, truth.distinct, out),
        async () => assert.deepEqual(parseStats(await run(['jellyfish', 'stats', out])), truth),
      ]
    case 'KMC':
      return [
        kmcCommand(indexing, out, folder),
        (printed) =>
          assert.match(
            printed,
            new RegExp(`unique k-mers +: +${truth.distinct}\n[^]*no. of k-mers +: +${truth.total}\n`),
          ),
      ]
    case 'minimap2': {
      // Its k differs, and it reports on stderr. Nearly every distinct 31-mer starts with a 27-mer of its own.
      const index = ['minimap2', '-k', MINIMAP2_K, '-w', 1, '-t', indexing.threads, '-d', out, indexing.file]
      const distinct = (printed: string): number => Number(/distinct minimizers: (\d+)/.exec(printed)?.[1])
      return [index, (printed) => assert.ok(Math.abs(distinct(printed) / truth.distinct - 1) < 0.1), { stderr: true }]
    }
  }
}
