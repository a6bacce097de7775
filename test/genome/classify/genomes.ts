import { KmerLevel } from '../../../src/index.js'
import { seededRandom } from '../../../src/models/random.js'
import { reverseComplement } from '../../support/dna.js'
import { scratchPath } from '../../support/scratch.js'

/** Makes random sequences, and damaged pieces of them. */
export function simulator(seed) {
  const random = seededRandom(seed)
  const below = (bound) => Math.floor(random() * bound)
  const bases = (length) =>
    Buffer.alloc(length)
      .map(() => 'ACGT'.charCodeAt(below(4)))
      .toString()
  const mutate = (sequence, rate, letters = 'ACGT') =>
    sequence.replace(/./g, (base) => (random() < rate ? letters[below(letters.length)] : base))
  const piece = (genome, length) => {
    const start = below(genome.length - length + 1)
    const forward = genome.slice(start, start + length)
    return random() < 0.5 ? forward : reverseComplement(forward)
  }
  return { below, bases, mutate, piece }
}

export function kmersOf(sequence, k) {
  const windows = Array.from({ length: sequence.length - k + 1 }, (_, at) => sequence.slice(at, at + k))
  return windows.filter((kmer) => !kmer.includes('N'))
}

/** Adds genomes, given by name, to a store as one run. */
export function addGenomes(db, genomes) {
  const records = Object.entries(genomes).map(([name, sequence]) => ({ name, sequence }))
  return db.index(records, { classPerSequence: true })
}

export async function storeOf(t, genomes, options = {}) {
  const db = new KmerLevel(scratchPath(), { k: 31, canonical: true, threads: 0, ...options })
  t.teardown(() => db.close())
  await db.open()
  if (Object.keys(genomes).length > 0) await addGenomes(db, genomes)
  return db
}

export function fastq(reads) {
  return reads.map(([name, bases]) => `@${name}\n${bases}\n+\n${'I'.repeat(bases.length)}\n`).join('')
}
