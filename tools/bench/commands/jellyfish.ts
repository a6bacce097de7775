// Jellyfish is the reference: its answers about an input are worked out once and kept.
import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { basename } from 'node:path'
import { cached, remove, scratch } from '../cache.js'
import { type Argv, need, run } from '../programs.js'

/** What to count, and how. */
export interface Counting {
  file: string
  k: number
  threads: number
  /** Keeps a k-mer apart from its reverse complement. */
  stranded?: boolean
}

export interface Summary {
  unique: number
  distinct: number
  total: number
  maxCount: number
}

export function nameOf({ file, k, stranded }: Counting): string {
  return `${basename(file)}-k${k}${stranded ? '-stranded' : ''}`
}

/** Jellyfish is fastest with a hash table that is sized for its k-mers from the start. */
export function countCommand({ file, k, threads, stranded }: Counting, distinct: number, out: string): Argv {
  need('jellyfish')
  const count = ['jellyfish', 'count', '-m', k, '-s', Math.ceil((distinct * 4) / 3), '-t', threads, '-o', out]
  if (!stranded) count.push('-C')
  return file.endsWith('.gz') ? ['sh', '-c', 'gzip -dc "$0" | "$@" /dev/stdin', file, ...count] : [...count, file]
}

export function jellyfishDatabase(counting: Counting): Promise<string> {
  return cached(`${nameOf(counting)}.jf`, (path) => count(counting, path))
}

export function parseStats(printed: string): Summary {
  const [unique, distinct, total, maxCount] = printed.match(/\d+/g)!.map(Number)
  return { unique, distinct, total, maxCount }
}

export async function trueSummary(counting: Counting): Promise<Summary> {
  const printed = await remembered(`${nameOf(counting)}.stats`, async () => {
    const database = scratch('counts.jf')
    await count(counting, database)
    return await run(['jellyfish', 'stats', database]).finally(() => remove(database))
  })
  return parseStats(printed)
}

/** What `cksum` prints for the sorted dump. */
export function trueDump(counting: Counting): Promise<string> {
  return remembered(`${nameOf(counting)}.dump`, async () =>
    run(['jellyfish', 'dump', '-c', await jellyfishDatabase(counting)], { through: 'LC_ALL=C sort -S 25% | cksum' }),
  )
}

/** What `cksum` prints for the answers to each window of a FASTA file. */
export function trueAnswers(counting: Counting, queries: string): Promise<string> {
  return remembered(`${nameOf(counting)}-${basename(queries)}.answers`, async () =>
    run(['jellyfish', 'query', '-s', queries, await jellyfishDatabase(counting)], { through: 'cksum' }),
  )
}

export function trueHistogram(counting: Counting): Promise<string> {
  return remembered(`${nameOf(counting)}.histo`, async () =>
    run(['jellyfish', 'histo', '-h', 1_000_000, await jellyfishDatabase(counting)]),
  )
}

async function count(counting: Counting, out: string): Promise<void> {
  await run(countCommand(counting, Math.min(statSync(counting.file).size, 60e6), out))
}

async function remembered(name: string, print: () => Promise<string>): Promise<string> {
  return readFileSync(await cached(name, async (path) => writeFileSync(path, await print())), 'utf8')
}
