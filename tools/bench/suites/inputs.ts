// Inputs and settings unlike those that indexing was tuned on.
import type { Bench } from '../bench.js'
import { lazy } from '../cache.js'
import { Indexers, type Indexing } from '../commands/indexers.js'
import { genome, type GenomeName, packedGenome } from '../data/genomes.js'

/** A tenth of each of the 11,239 contigs makes 11.7 Mb of short records. */
const CONTIG_SHARE = 0.1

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
    'K. pneumoniae, k=21, `--no-canonical`': input('kpneumoniae', { k: 21, stranded: true }),
    'V. cholerae, k=63': input('vcholerae', { k: 63 }),
    'H. pylori, k=127': input('hpylori', { k: 127 }),
  }
  for (const [title, indexing] of Object.entries(inputs)) {
    const targets = title === PLASMODIUM ? { KMC: 1.5 } : undefined
    await bench.race(`\`index\` of ${title}`, new Indexers(indexing).pick('Jellyfish', 'KMC'), { targets })
  }
}
