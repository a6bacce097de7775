// What a key of twice the length costs.
import type { Bench, Contender } from '../bench.js'
import { lazy } from '../cache.js'
import { querying } from '../commands/contenders.js'
import { indexed, Indexers, type Indexing } from '../commands/indexers.js'
import { genome } from '../data/genomes.js'

export default async function (bench: Bench): Promise<void> {
  const { scale, threads } = bench
  const race = (title: string, contender: (indexing: () => Promise<Indexing>) => Contender): Promise<void> => {
    const at = (k: number): Contender =>
      contender(async () => ({ file: await genome('plasmodium', scale), k, threads }))
    return bench.race(`${title} P. falciparum, k=63`, { ours: at(63), 'k=31': at(31) }, { within: { 'k=31': 2 } })
  }
  await race('`index` of', (indexing) => new Indexers(indexing).contender('ours'))
  await race('`query -s` of 4.7 Mb against', (indexing) => {
    const db = lazy(async () => indexed(await indexing()))
    return querying(db, indexing, () => genome('plasmodium', scale / 5))
  })
}
