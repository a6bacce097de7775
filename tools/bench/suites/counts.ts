import type { Bench } from '../bench.js'
import { Indexers } from '../commands/indexers.js'
import { simulatedReads } from '../data/reads.js'

export default async function (bench: Bench): Promise<void> {
  const { scale, threads } = bench
  const indexers = new Indexers(async () => ({ file: await simulatedReads(scale), k: 31, threads, counts: true }))
  await bench.race('`index --counts` of reads', indexers.pick('Jellyfish', 'KMC'), { targets: { Jellyfish: 2.5 } })
}
