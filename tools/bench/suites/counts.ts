import assert from 'node:assert/strict'
import type { Bench } from '../bench.js'
import { remove, scratch } from '../cache.js'
import { indexCommand, Indexers, type Indexing, summaryOf } from '../commands/indexers.js'
import { trueSummary } from '../commands/jellyfish.js'
import { type ReadSet, readSet } from '../commands/read-sets.js'
import { peakScratchBytes } from '../commands/usage.js'
import { simulatedReads } from '../data/reads.js'

const DEEP: ReadSet = { genome: 'ecoli', coverage: 60 }

/** Each has a title, its reads, k, and how many times KMC's speed it is to have, if any. */
const RUNS: [string, ReadSet, number, number?][] = [
  ['E. coli at 60x', DEEP, 31, 1.5],
  ['E. coli at 60x, gzip', { ...DEEP, gzip: true }, 31, 1.5],
  ['E. coli at 5x', { ...DEEP, coverage: 5 }, 31, 1],
  ['S. aureus at 40x, 100-base reads, k=21', { genome: 'saureus', coverage: 40, length: 100 }, 21, 1],
  ['V. cholerae at 30x, 250-base reads, k=63', { genome: 'vcholerae', coverage: 30, length: 250 }, 63, 1],
  ['H. pylori at 40x, k=9', { genome: 'hpylori', coverage: 40 }, 9],
  ['H. pylori at 40x, k=11', { genome: 'hpylori', coverage: 40 }, 11],
  ['H. pylori at 40x, k=15', { genome: 'hpylori', coverage: 40 }, 15],
]

export default async function (bench: Bench): Promise<void> {
  const { scale, threads } = bench
  const counting = async (file: Promise<string>, k = 31): Promise<Indexing> => ({
    file: await file,
    k,
    threads,
    counts: true,
  })

  const mixed = new Indexers(() => counting(simulatedReads(scale)))
  await bench.race('`index --counts` of reads', mixed.pick('Jellyfish', 'KMC'), { targets: { Jellyfish: 2.5 } })
  for (const [title, reads, k, KMC] of RUNS) {
    const indexers = new Indexers(() => counting(readSet(reads, scale), k))
    await bench.race(`\`index --counts\` of ${title}`, indexers.pick('KMC'), {
      targets: KMC === undefined ? undefined : { KMC },
    })
  }
  await bench.figure('scratch space of `index --counts` at 60x, a k-mer read', async () => {
    const [indexing, db] = [await counting(readSet(DEEP, scale)), scratch('counts.db')]
    const truth = await trueSummary(indexing)
    const bytes = await peakScratchBytes(indexCommand(indexing, db))
    assert.deepEqual(await summaryOf(db), truth)
    remove(db)
    return { unit: 'bytes', ours: bytes / truth.total, atMost: 3 }
  })
}
