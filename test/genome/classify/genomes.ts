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
  /** Makes `count` edits, which are substitutions, insertions and deletions alike. */
  const edit = (sequence, count) => {
    const letters = sequence.split('')
    for (let n = 0; n < count; n++) {
      const at = below(letters.length)
      const other = 'ACGT'.replace(sequence[at], '')[below(3)]
      letters[at] = [other, other + sequence[at], ''][below(3)]
    }
    return letters.join('')
  }
  return { below, bases, mutate, piece, edit }
}

export function kmersOf(sequence, k) {
  const windows = Array.from({ length: sequence.length - k + 1 }, (_, at) => sequence.slice(at, at + k))
  return windows.filter((kmer) => !kmer.includes('N'))
}

/** Adds genomes, given by name, to a store as one run. */
export function addGenomes(db, genomes, layout) {
  const records = Object.entries(genomes).map(([name, sequence]) => ({ name, sequence }))
  return db.index(records, { classPerSequence: true, layout })
}

export async function storeOf(t, genomes, { layout, ...options } = {}) {
  const db = new KmerLevel(scratchPath(), { k: 31, canonical: true, threads: 0, ...options })
  t.teardown(() => db.close())
  await db.open()
  if (Object.keys(genomes).length > 0) await addGenomes(db, genomes, layout)
  return db
}

export function fastq(reads) {
  return reads.map(([name, bases]) => `@${name}\n${bases}\n+\n${'I'.repeat(bases.length)}\n`).join('')
}

export async function linesOf(db, sources, options) {
  const chunks = []
  await db.classifyFiles(sources, { ...options, onLines: (lines) => chunks.push(lines) })
  return Buffer.concat(chunks).toString().split('\n').slice(0, -1)
}

/** Each strain is a random earlier one with some of its bases changed. */
export function strainsOf({ bases, mutate, below }, count, length, rate) {
  const strains = [bases(length)]
  while (strains.length < count) strains.push(mutate(strains[below(strains.length)], rate))
  return Object.fromEntries(strains.map((strain, n) => [`s${n}`, strain]))
}
