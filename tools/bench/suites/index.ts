// Ours keeps positions and filters and syncs to disk. Jellyfish and KMC keep counts only, and no peer syncs.
import type { Bench } from '../bench.js'
import { lazy } from '../cache.js'
import { Indexers } from '../commands/indexers.js'
import { trueSummary } from '../commands/jellyfish.js'
import { genome } from '../data/genomes.js'

const GENOMES = [
  { name: 'chrX', title: 'chrX', options: { targets: { Jellyfish: 3, minimap2: 2 } }, atMost: 13 },
  { name: 'ecoli', title: 'E. coli', options: {}, atMost: 13 },
  { name: 'lambda', title: 'lambda phage', options: { repeat: 3 }, atMost: undefined },
] as const

export default async function (bench: Bench): Promise<void> {
  for (const { name, title, options, atMost } of GENOMES) {
    const indexing = lazy(async () => ({ file: await genome(name, bench.scale), k: 31, threads: bench.threads }))
    const indexers = new Indexers(indexing)
    await bench.race(`\`index\` of ${title}`, indexers.pick('Jellyfish', 'KMC', 'minimap2'), options)
    await bench.figure(`size on disk of ${title}, a distinct k-mer`, async () => {
      if (indexers.bytes.ours === undefined) await indexers.contender('ours')()
      const { distinct } = await trueSummary(await indexing())
      const sizes = Object.entries(indexers.bytes).map(([who, bytes]) => [who, bytes / distinct] as const)
      const { ours, ...peers } = Object.fromEntries(sizes)
      return { unit: 'bytes', ours, peers, atMost }
    })
  }
}
