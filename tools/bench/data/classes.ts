// Simulated genomes and reads for classification. Read ids are `<true label>.<number>`, as in the five-genome set.
import { basename } from 'node:path'
import { seededRandom } from '../../../src/models/random.js'
import { cached } from '../cache.js'
import { humanStretch, readFasta, type Sequence, writeFasta } from './genomes.js'
import { fiveGenomes, READ_LENGTH, SPECIES } from './reads.js'

/** The label of reads that belong to no class. */
export const FOREIGN = 'human'

const LETTERS = Buffer.from('ACGT')

function randomBases(length: number, random: () => number): string {
  return Buffer.alloc(length)
    .map(() => LETTERS[Math.floor(random() * 4)])
    .toString()
}

/** A FASTA file with a random sequence for each class. */
export async function randomGenomes(classes: number, length: number): Promise<string> {
  return await cached(`random-${classes}x${length}.fa`, (path) => {
    const random = seededRandom(classes)
    writeFasta(
      path,
      Array.from({ length: classes }, (_, n) => ({ name: `g${n}`, bases: randomBases(length, random) })),
    )
  })
}

/** Short reads with 1% errors from a file of `randomGenomes`; one in six is human. */
export async function randomReads(genomes: string, count: number): Promise<string> {
  return await cached(`${basename(genomes)}-reads-${count}.fa`, async (path) => {
    writeFasta(path, await drawReads(readFasta(genomes), count, READ_LENGTH, 0.01))
  })
}

/** Reads of 10 kb with 5% errors from the five genomes; one in six is human. */
export async function longReads(count: number): Promise<string> {
  return await cached(`long-reads-${count}.fa`, async (path) => {
    const genomes = (await fiveGenomes()).map((file, n) => ({ name: SPECIES[n], bases: readFasta(file)[0].bases }))
    writeFasta(path, await drawReads(genomes, count, 10_000, 0.05))
  })
}

async function drawReads(genomes: Sequence[], count: number, length: number, errors: number): Promise<Sequence[]> {
  const random = seededRandom(count)
  const below = (bound: number): number => Math.floor(random() * bound)
  const foreign = { name: FOREIGN, bases: readFasta(await humanStretch())[0].bases }
  return Array.from({ length: count }, (_, n) => {
    const { name, bases } = n % 6 === 5 ? foreign : genomes[below(genomes.length)]
    const start = below(bases.length - length)
    const read = Buffer.from(bases.slice(start, start + length))
    for (let at = 0; at < length; at++) {
      if (random() < errors) read[at] = LETTERS[(LETTERS.indexOf(read[at]) + 1 + below(3)) % 4]
    }
    return { name: `${name}.${n}`, bases: read.toString() }
  })
}
