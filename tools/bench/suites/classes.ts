// What filters and classes cost. No peer has them, so a store of 1,000 classes races one of 5 with as many k-mers.
import assert from 'node:assert/strict'
import type { KmerLevel } from 'learned-level'
import type { Bench, Contender } from '../bench.js'
import { lazy, scratch } from '../cache.js'
import { randomGenomes } from '../data/classes.js'
import { genome, humanStretch, readFasta, type Sequence } from '../data/genomes.js'
import { Windows } from '../data/kmers.js'
import { READ_LENGTH } from '../data/reads.js'
import { picks } from '../stores/driving.js'
import { openKmerLevel } from '../stores/kmer-store.js'
import { K } from '../stores/packing.js'
import { timeCall } from '../timing.js'

const BASES = 50_000_000
const QUERIES = 200_000

/** A stretch of an indexed genome, with the class and the coordinate that it starts at. */
interface Sample {
  bases: string
  class: string
  position: number
}

interface Row {
  length: number
  foreign?: boolean
  /** Makes the call, and says whether its answer was right. */
  ask: (db: KmerLevel, sample: Sample) => boolean
}

const ROWS: Record<string, Row> = {
  '`getSync`, absent': { length: K, foreign: true, ask: (db, { bases }) => db.getSync(bases) === undefined },
  '`counts` of an absent read': {
    length: READ_LENGTH,
    foreign: true,
    ask: (db, { bases }) => db.counts(bases).every((count) => count === 0),
  },
  '`getSync`, present': { length: K, ask: (db, { bases, position }) => db.getSync(bases)![0] === position },
  '`count` in one class': { length: K, ask: (db, sample) => db.count(sample.bases, { class: sample.class }) === 1 },
  '`classesOf`': { length: K, ask: (db, sample) => db.classesOf(sample.bases)[0] === sample.class },
  '`resolve`': { length: K, ask: (db, sample) => db.resolve(sample.position)!.class === sample.class },
  '`classify` of one read': {
    length: READ_LENGTH,
    ask: (db, sample) => db.classify(sample.bases).classes[0] === sample.class,
  },
}

export default async function (bench: Bench): Promise<void> {
  const opened: KmerLevel[] = []
  const indexed = async (fasta: string): Promise<KmerLevel> => {
    const db = await openKmerLevel(scratch('classes.db'), bench.threads)
    opened.push(db)
    await db.index([fasta], { classPerSequence: true })
    return db
  }
  const human = lazy(async () => readFasta(await humanStretch()))

  await bench.figure('absent k-mers for which no row is read, E. coli', async () => {
    const db = await indexed(await genome('ecoli', bench.scale))
    const kmers = new Set(new Windows(await humanStretch()).sample(QUERIES))
    const searches = async (): Promise<number> => (await db.stats()).activity.rowSearches
    const before = await searches()
    for (const kmer of kmers) assert.equal(db.getSync(kmer), undefined)
    return { unit: '%', ours: 100 * (1 - ((await searches()) - before) / kmers.size), atLeast: 98 }
  })

  const [many, few] = [1000, 5].map((classes) =>
    lazy(async () => {
      const fasta = await randomGenomes(classes, bench.scaled(BASES / classes))
      return { db: await indexed(fasta), genomes: readFasta(fasta) }
    }),
  )
  for (const [name, { length, foreign, ask }] of Object.entries(ROWS)) {
    const operations = bench.scaled(length === K ? QUERIES : QUERIES / 20)
    const on =
      (store: typeof many): Contender =>
      async () => {
        const { db, genomes } = await store()
        const source = foreign ? await human() : genomes
        for (const sample of samples(source, operations, length)) ask(db, sample)
        const timed = samples(source, operations, length)
        return await timeCall(() => timed.every((sample) => ask(db, sample)), assert.ok)
      }
    await bench.race(
      `1,000 classes: ${name}`,
      { ours: on(many), '5 classes': on(few) },
      { operations, within: { '5 classes': 4 } },
    )
  }
  for (const db of opened) await db.close()
}

/** The genomes must be of one length. */
function samples(genomes: Sequence[], count: number, length: number): Sample[] {
  const size = genomes[0].bases.length
  const offsets = picks(count, size - length)
  return picks(count, genomes.length).map((n, i) => ({
    bases: Buffer.from(genomes[n].bases.slice(offsets[i], offsets[i] + length)).toString(),
    class: genomes[n].name,
    position: n * size + offsets[i],
  }))
}
