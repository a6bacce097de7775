// Ours keeps positions and filters and syncs to disk. Jellyfish and KMC keep counts only, and no peer syncs.
import type { Bench, RaceOptions } from '../bench.js'
import { lazy } from '../cache.js'
import { Indexers } from '../commands/indexers.js'
import { genome, type GenomeName, readFasta } from '../data/genomes.js'

const GENOMES: { name: GenomeName; title: string; options?: RaceOptions; atMost?: number; layout?: 'rows' }[] = [
  { name: 'chrX', title: 'chrX', options: { targets: { KMC: 2, Jellyfish: 3, minimap2: 2 } }, atMost: 2.7 },
  { name: 'ecoli', title: 'E. coli', atMost: 1.8 },
  { name: 'ecoli', title: 'E. coli, `--layout rows`', atMost: 13, layout: 'rows' },
  { name: 'lambda', title: 'lambda phage', options: { repeat: 3 } },
]

export default async function (bench: Bench): Promise<void> {
  const { scale, threads } = bench
  for (const { name, title, options, atMost, layout } of GENOMES) {
    const indexing = lazy(async () => ({ file: await genome(name, scale), k: 31, threads, layout }))
    const indexers = new Indexers(indexing)
    await bench.race(`\`index\` of ${title}`, indexers.pick('Jellyfish', 'KMC', 'minimap2'), options)
    await bench.figure(`size on disk of ${title}, a base`, async () => {
      if (indexers.bytes.ours === undefined) await indexers.contender('ours')()
      const total = readFasta((await indexing()).file).reduce((sum, { bases }) => sum + bases.length, 0)
      const sizes = Object.entries(indexers.bytes).map(([who, bytes]) => [who, bytes / total] as const)
      const { ours, ...peers } = Object.fromEntries(sizes)
      return { unit: 'bytes', ours, peers, atMost }
    })
  }
}
