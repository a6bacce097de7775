// No times here: each figure stands only if the answers behind it were all right.
import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import type { Bench } from '../bench.js'
import { lazy, scratch } from '../cache.js'
import { indexed } from '../commands/indexers.js'
import { trueDump, trueSummary } from '../commands/jellyfish.js'
import { genome, readFasta, reverseComplement } from '../data/genomes.js'
import { Windows } from '../data/kmers.js'
import { learnedLevel, run } from '../programs.js'

const SAMPLE = 10_000

export default async function (bench: Bench): Promise<void> {
  for (const [name, title] of [
    ['ecoli', 'E. coli'],
    ['chrX', 'chrX'],
  ] as const) {
    const counting = lazy(async () => ({ file: await genome(name, bench.scale), k: 31, threads: bench.threads }))
    const db = lazy(async () => indexed(await counting()))
    await bench.figure(`${title}: \`dump\` has the checksum of Jellyfish's, sorted`, async () => {
      assert.equal(
        await run([...learnedLevel, 'dump', await db()], { through: 'cksum' }),
        await trueDump(await counting()),
      )
      return { unit: 'k-mers', ours: (await trueSummary(await counting())).distinct }
    })
    await bench.figure(`${title}: sampled k-mers' positions spell them, and none is missing`, async () => ({
      unit: 'positions',
      ours: await checkPositions(await db(), (await counting()).file),
    }))
  }
}

/** Returns how many positions it checked. */
async function checkPositions(db: string, fasta: string): Promise<number> {
  const [{ name, bases }] = readFasta(fasta)
  const kmers = new Set(new Windows(fasta).sample(SAMPLE).filter((kmer) => !kmer.includes('N')))
  const stdin = scratch('kmers.txt')
  writeFileSync(stdin, [...kmers].join('\n'))
  const ask = async (...flags: string[]): Promise<string[]> =>
    (await run([...learnedLevel, 'query', db, '-', ...flags], { stdin })).trimEnd().split('\n')
  const places = new Set(await ask('--positions'))
  for (const place of places) {
    const [sequence, start, end, kmer, , strand] = place.split('\t')
    assert.ok(sequence === name && kmers.has(kmer), place)
    assert.equal(bases.slice(Number(start), Number(end)), strand === '+' ? kmer : reverseComplement(kmer), place)
  }
  const occurrences = (await ask()).reduce((sum, line) => sum + Number(line.split(' ')[1]), 0)
  assert.ok(occurrences >= kmers.size)
  assert.equal(places.size, occurrences)
  return places.size
}
