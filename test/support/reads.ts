import { seededRandom } from '../../src/models/random.js'
import { reverseComplement } from './dna.js'

/** Reads from both strands of a genome, in which a share of the bases, `errors`, are drawn again from A, C, G, T and N. */
export function noisyReads(genome, { length, coverage, errors, seed }) {
  const random = seededRandom(seed)
  const strands = [genome, reverseComplement(genome)]
  return Array.from({ length: Math.ceil((coverage * genome.length) / length) }, (_, read) => {
    const start = Math.floor(random() * (genome.length - length + 1))
    const bases = strands[read % 2].slice(start, start + length)
    return bases.replace(/./g, (base) => (random() < errors ? 'ACGTN'[Math.floor(random() * 5)] : base))
  })
}
