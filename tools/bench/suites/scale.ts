// The yardstick is our own time for a base of chrX.
import assert from 'node:assert/strict'
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs'
import { KmerLevel } from 'learned-level'
import type { Bench, Contender } from '../bench.js'
import { cached, remove, scratch } from '../cache.js'
import { bytesOf, indexCommand, indexLarge, type LargeIndex, MEMORY } from '../commands/large-index.js'
import { genome, readFasta } from '../data/genomes.js'
import { LargeGenome } from '../data/large.js'
import { simulatedReads } from '../data/reads.js'
import { learnedLevel, run } from '../programs.js'
import { K } from '../stores/packing.js'
import { timeCommand, type Timing } from '../timing.js'

const READ_LENGTH = 50
const PROBES = 200_000
/** So many copies of chrX make 3 Gb. */
const HUMAN_COPIES = 43

interface Built {
  db: string
  timing: LargeIndex
}

export default async function (bench: Bench): Promise<void> {
  const chrX: Contender = async () => {
    const { db, timing } = await indexCopies(bench, 1)
    remove(db)
    return timing
  }
  await humanSized(bench, chrX)
  await skewed(bench, chrX)
  await shards(bench)
}

async function indexCopies(bench: Bench, copies: number): Promise<Built> {
  const input = await LargeGenome.of(copies, bench.scale)
  const db = scratch('store')
  return { db, timing: { ...(await indexLarge(input, db, bench.threads)), operations: input.bases } }
}

async function humanSized(bench: Bench, chrX: Contender): Promise<void> {
  // The figures are of the last round's store.
  let last: Built | undefined
  const built = async (): Promise<Built> => (last ??= await indexCopies(bench, HUMAN_COPIES))
  const ours: Contender = async () => {
    if (last) remove(last.db)
    last = undefined
    return (await built()).timing
  }
  const targets = { within: { chrX: 1.5 }, peakBytesAtMost: 2 ** 31 }
  await bench.race(`\`index --memory ${MEMORY}\` of 3 Gb, a base`, { ours, chrX }, targets)
  for (const [kind, atMost] of [
    ['present', 1.05],
    ['absent', 0.02],
  ] as const) {
    await bench.figure(`disk reads for each ${kind} k-mer of 3 Gb, with memory a fifth of the index`, async () => {
      const { db } = await built()
      const kmers = (await LargeGenome.of(HUMAN_COPIES, bench.scale)).sample(bench.scaled(PROBES), 2)
      return { unit: 'reads', ours: await readsEach(db, kmers, kind === 'present'), atMost }
    })
  }
  await bench.figure('peak memory of `classify --memory 4G` with 3 Gb as the host', async () => {
    const { db } = await built()
    const [reads, stdout] = [await simulatedReads(bench.scale), scratch('lines.tsv')]
    const check = (): void => {
      const host = readFileSync(stdout, 'latin1').match(/^.\thuman/gm)!
      assert.ok(host.filter((line) => line.startsWith('C')).length > 0.98 * host.length || bench.scale < 1)
    }
    const command = [...learnedLevel, 'classify', db, reads, '--memory', '4G', '-t', bench.threads]
    const { peakBytes = NaN } = await timeCommand(command, check, { stdout })
    return { unit: 'GB', ours: peakBytes / 1e9, atMost: 2 ** 32 / 1e9 }
  })
  await bench.figure('size on disk of 3 Gb', async () => ({
    unit: 'GB',
    ours: (await built()).timing.bytes / 1e9,
    atMost: 9,
  }))
  await bench.figure('most disk in use while indexing 3 Gb, over the size of the index', async () => {
    const { bytes, peakDiskBytes } = (await built()).timing
    return { unit: 'times', ours: peakDiskBytes / bytes }
  })
  if (last) remove(last.db)
}

async function readsEach(location: string, kmers: string[], present: boolean): Promise<number> {
  const db = new KmerLevel(location, { readOnly: true, memory: Math.ceil(bytesOf(location) / 5) })
  await db.open()
  // Read backwards, a k-mer keeps its composition but is almost never in the genome.
  const asked = present ? kmers : kmers.map((kmer) => Buffer.from(kmer).reverse().toString())
  const before = readCalls()
  const found = asked.filter((kmer) => db.getSync(kmer) !== undefined).length
  const reads = readCalls() - before
  await db.close()
  assert.ok(present ? found === kmers.length : found < kmers.length / 100)
  return reads / kmers.length
}

function readCalls(): number {
  return Number(/syscr: (\d+)/.exec(readFileSync('/proc/self/io', 'latin1'))![1])
}

async function skewed(bench: Bench, chrX: Contender): Promise<void> {
  const [runBases, reads] = [bench.scaled(100e6), bench.scaled(5e6)]
  const repeat = (unit: string): Promise<string> =>
    cached(`${unit}-${runBases}.fa`, (path) => writeFileSync(path, `>run\n${''.padEnd(runBases, unit)}\n`))
  const inputs: Record<string, () => Promise<[file: string, bases: number, kmers: number]>> = {
    '100 Mb of one letter': async () => [await repeat('A'), runBases, runBases - K + 1],
    '100 Mb of one short repeat': async () => [await repeat('GGAAT'), runBases, runBases - K + 1],
    '5 M named reads of 50 bases': async () => [
      await shortReads(reads),
      reads * READ_LENGTH,
      reads * (READ_LENGTH - K + 1),
    ],
  }
  for (const [title, input] of Object.entries(inputs)) {
    const ours = async (): Promise<Timing> => {
      const [file, operations, kmers] = await input()
      const db = scratch('store')
      const timing = await timeCommand(indexCommand(db, file, bench.threads, '256M'), async () => {
        assert.equal(
          (JSON.parse(await run([...learnedLevel, 'stats', db, '--json'])) as { total: number }).total,
          kmers,
        )
      })
      remove(db)
      return { ...timing, operations }
    }
    await bench.race(`\`index --memory 256M\` of ${title}, a base`, { ours, chrX }, { within: { chrX: 1.5 } })
  }
}

function shortReads(count: number): Promise<string> {
  return cached(`short-reads-${count}.fa`, async (path) => {
    const bases = readFasta(await genome('chrX'))[0].bases.replaceAll('N', '')
    for (let first = 0; first < count; first += 100_000) {
      const read = (n: number): string => `>SRR0000001.${n}\n${bases.slice(13 * n, 13 * n + READ_LENGTH)}\n`
      appendFileSync(path, Array.from({ length: Math.min(100_000, count - first) }, (_, i) => read(first + i)).join(''))
    }
  })
}

async function shards(bench: Bench): Promise<void> {
  for (const [name, title, count] of [
    ['chrX', 'chrX', 4],
    ['plasmodium', 'P. falciparum (AT-rich)', 8],
  ] as const) {
    await bench.figure(`largest over smallest of ${count} shards of ${title}`, async () => {
      const file = await genome(name, bench.scale)
      const sizes: number[] = []
      for (let index = 1; index <= count; index++) {
        const db = scratch('shard')
        await run([...indexCommand(db, file, bench.threads), '--shard', `${index}/${count}`])
        sizes.push(bytesOf(db))
        remove(db)
      }
      return { unit: 'times', ours: Math.max(...sizes) / Math.min(...sizes), atMost: 1.1 }
    })
  }
}
