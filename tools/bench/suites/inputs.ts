// Inputs and settings unlike those that indexing was tuned on.
import assert from 'node:assert/strict'
import type { Bench, Contender } from '../bench.js'
import { lazy, remove, scratch } from '../cache.js'
import { indexCommand, Indexers, type Indexing, summaryOf } from '../commands/indexers.js'
import { countCommand, parseStats, type Summary, trueSummary } from '../commands/jellyfish.js'
import { genome, type GenomeName, packedGenome, readFasta, writeFasta } from '../data/genomes.js'
import { joinedStrains } from '../data/references.js'
import { type Argv, run } from '../programs.js'
import { timeCommand } from '../timing.js'

/** A tenth of each of the 11,239 contigs makes 11.7 Mb of short records. */
const CONTIG_SHARE = 0.1
const CONTIGS_A_FILE = 4

const PLASMODIUM = 'P. falciparum, AT-rich, gzip'

export default async function (bench: Bench): Promise<void> {
  const { scale, threads } = bench
  const input = (name: GenomeName, settings: Partial<Indexing> = {}, share = 1): (() => Promise<Indexing>) =>
    lazy(async () => ({ file: await genome(name, scale * share), k: 31, threads, ...settings }))
  const inputs: Record<string, () => Promise<Indexing>> = {
    [PLASMODIUM]: async () => ({
      file: await packedGenome(scale < 1 ? 'lambda' : 'plasmodium'),
      k: 31,
      threads,
    }),
    '11,239 short contigs': input('contigs', {}, CONTIG_SHARE),
    'S. aureus, k=11': input('saureus', { k: 11 }),
    'V. cholerae, k=15': input('vcholerae', { k: 15 }),
    'P. falciparum, k=19': input('plasmodium', { k: 19 }),
    'related strains of five species': async () => ({ file: await joinedStrains(scale), k: 31, threads }),
    'K. pneumoniae, k=21, `--no-canonical`': input('kpneumoniae', { k: 21, stranded: true }),
    'V. cholerae, k=63': input('vcholerae', { k: 63 }),
    'H. pylori, k=127': input('hpylori', { k: 127 }),
  }
  for (const [title, indexing] of Object.entries(inputs)) {
    const targets = title === PLASMODIUM ? { KMC: 1.5 } : undefined
    await bench.race(`\`index\` of ${title}`, new Indexers(indexing).pick('Jellyfish', 'KMC'), { targets })
  }
  await manyFiles(bench, input('contigs', {}, CONTIG_SHARE))
}

/** Jellyfish takes the files as we do, and KMC would need a list of them. */
async function manyFiles(bench: Bench, whole: () => Promise<Indexing>): Promise<void> {
  const files = lazy(async () => {
    const records = readFasta((await whole()).file)
    return Array.from({ length: Math.ceil(records.length / CONTIGS_A_FILE) }, (_, n) => {
      const path = scratch('part.fa')
      writeFasta(path, records.slice(n * CONTIGS_A_FILE, (n + 1) * CONTIGS_A_FILE))
      return path
    })
  })
  const indexing =
    (
      command: (input: Indexing, truth: Summary, out: string) => Argv,
      read: (out: string) => Promise<Summary>,
    ): Contender =>
    async () => {
      const [input, out] = [await whole(), scratch('index')]
      const [[file, ...rest], truth] = [await files(), await trueSummary(input)]
      const check = async (): Promise<void> => assert.deepEqual(await read(out), truth)
      return await timeCommand([...command({ ...input, file }, truth, out), ...rest], check).finally(() => remove(out))
    }
  await bench.race('`index` of 2,810 files of four contigs', {
    ours: indexing((input, _, out) => indexCommand(input, out), summaryOf),
    Jellyfish: indexing(
      (input, { distinct }, out) => countCommand(input, distinct, out),
      async (out) => parseStats(await run(['jellyfish', 'stats', out])),
    ),
  })
}
