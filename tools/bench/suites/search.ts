// What reads chrX's stored sequence from end to end. The peers read the FASTA, and ours its store.
import assert from 'node:assert/strict'
import { copyFileSync } from 'node:fs'
import { KmerLevel } from 'learned-level'
import type { Bench } from '../bench.js'
import { lazy, scratch } from '../cache.js'
import { printing } from '../commands/contenders.js'
import { indexed } from '../commands/indexers.js'
import { genome, humanStretch, readFasta, type Sequence, writeFasta } from '../data/genomes.js'
import { Windows } from '../data/kmers.js'
import { type Argv, learnedLevel, run } from '../programs.js'
import { picks } from '../stores/driving.js'
import { longestHold, timeCall } from '../timing.js'

/** Where each match lies, whichever program found it and in whatever order. */
const PLACES = 'cut -f 1-3,6 | sort | cksum'

const SEEKS = 10

const SEARCHES = [
  { title: '20 bases, 3 mismatches', count: 1, mismatches: 3, targets: { seqkit: 20 } },
  { title: '20 bases', count: 1, mismatches: 0, targets: { seqkit: 1 } },
  { title: '20 patterns of 20 bases', count: 20, mismatches: 0, targets: undefined },
]

/** Each has much to do on the calling thread before its first result. */
const LONG_CALLS: Record<string, (db: KmerLevel) => Promise<unknown[]>> = {
  "an iterator's start": (db) => db.keys({ gte: 'G', limit: 1 }).all(),
  'an iterator with `minCount`': (db) => db.keys({ lt: 'AG', minCount: 10 }).all(),
  'a loop over entries': async (db) => {
    const kmers: string[] = []
    for await (const [kmer] of db.iterator({ lt: 'AAAAAC' })) kmers.push(kmer)
    return kmers
  },
  '`search`': (db) => db.search('GGCTGAGGCAGG'),
}

export default async function (bench: Bench): Promise<void> {
  const { scale, threads } = bench
  const chrX = lazy(() => genome('chrX', scale))
  const db = lazy(async () => indexed({ file: await chrX(), k: 31, threads }))

  for (const { title, count, mismatches, targets } of SEARCHES) {
    const patterns = lazy(() => primers(count))
    const seqkit = async (): Promise<Argv> => [
      'seqkit',
      'locate',
      '--bed',
      '-j',
      threads,
      '-m',
      mismatches,
      '-f',
      await patterns(),
      await chrX(),
    ]
    const ours = async (): Promise<Argv> => [
      ...learnedLevel,
      'search',
      await db(),
      '-t',
      threads,
      '-m',
      mismatches,
      '-s',
      await patterns(),
    ]
    const truth = lazy(async () => run(await seqkit(), { through: PLACES }))
    await bench.race(
      `\`search\` of chrX for ${title}`,
      {
        ours: printing(async () => [await ours(), await truth()], PLACES),
        seqkit: printing(async () => [await seqkit(), await truth()], PLACES),
      },
      { targets },
    )
  }

  // samtools writes its index beside the file.
  const copy = lazy(async () => {
    const path = scratch('chrX.fa')
    copyFileSync(await chrX(), path)
    return path
  })
  const extractRace = (title: string, regionsOf: (record: Sequence) => string[]): Promise<void> => {
    const regions = lazy(async () => regionsOf(readFasta(await chrX())[0]))
    const faidx = async (): Promise<Argv> => ['samtools', 'faidx', await copy(), ...(await regions())]
    const truth = lazy(async () => run(await faidx(), { through: 'cksum' }))
    return bench.race(`\`extract\` of ${title}`, {
      ours: printing(
        async () => [[...learnedLevel, 'extract', await db(), ...(await regions())], await truth()],
        'cksum',
      ),
      samtools: printing(async () => [await faidx(), await truth()], 'cksum'),
    })
  }
  await extractRace('all chrX', ({ name }) => [name])
  await extractRace('10,000 regions of 1 kb', ({ name, bases }) =>
    picks(10_000, bases.length - 1000).map((start) => `${name}:${start + 1}-${start + 1000}`),
  )

  await bench.figure('an iterator that starts at a random k-mer of chrX', async () => {
    const rows = await indexed({ file: await chrX(), k: 31, threads, layout: 'rows' })
    return {
      unit: 'ms',
      ours: await bench.median(async () => seekMilliseconds(await db())),
      peers: { 'the row layout': await bench.median(() => seekMilliseconds(rows)) },
    }
  })

  for (const [call, work] of Object.entries(LONG_CALLS)) {
    await bench.figure(`${call} on chrX: the longest wait of a timer`, async () => {
      const seconds = await bench.median(async () => {
        const reader = new KmerLevel(await db(), { readOnly: true, threads })
        await reader.open()
        return await longestHold(async () => assert.ok((await work(reader)).length > 0)).finally(() => reader.close())
      })
      return { unit: 'ms', ours: 1000 * seconds, atMost: 20 }
    })
  }
}

async function seekMilliseconds(location: string): Promise<number> {
  const db = new KmerLevel(location, { readOnly: true })
  const kmers = new Windows(await humanStretch()).sample(SEEKS).filter((kmer) => !kmer.includes('N'))
  await db.open()
  const { seconds } = await timeCall(
    async () => {
      const found: string[] = []
      for (const gte of kmers) found.push(...(await db.keys({ gte, limit: 1 }).all()))
      return found
    },
    (found) =>
      assert.ok(found.length === kmers.length && found.every((kmer, i) => kmer >= kmers[i] && db.count(kmer) > 0)),
  )
  await db.close()
  return (1000 * seconds) / kmers.length
}

async function primers(count: number): Promise<string> {
  const [{ bases }] = readFasta(await humanStretch())
  const path = scratch('primers.fa')
  writeFasta(
    path,
    Array.from({ length: count }, (_, i) => ({ name: `p${i}`, bases: bases.slice(1e5 * i, 1e5 * i + 20) })),
  )
  return path
}
