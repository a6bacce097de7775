import { seededRandom } from '../../../src/models/random.js'
import { cached } from '../cache.js'
import { genome, type GenomeName, readFasta, reverseComplement, writeFasta } from './genomes.js'

/** Reads from both strands, whose errors are a third each substitutions, insertions and deletions. None has an N. */
export function noisyReads(source: GenomeName, count: number, length: number, errors: number): Promise<string> {
  return cached(`${source}-noisy-${count}x${length}-${errors}.fa`, async (path) => {
    const random = seededRandom(length)
    const pick = (letters: string): string => letters[Math.floor(random() * letters.length)]
    const damaged = (base: string): string => {
      const kind = random() / errors
      if (kind >= 1) return base
      return kind < 1 / 3 ? pick('ACGT'.replace(base, '')) : kind < 2 / 3 ? pick('ACGT') + base : ''
    }
    const joined = readFasta(await genome(source))
      .map(({ bases }) => bases)
      .join('N')
    const reads = []
    while (reads.length < count) {
      const start = Math.floor(random() * (joined.length - length))
      const forward = joined.slice(start, start + length)
      if (/[^ACGT]/.test(forward)) continue
      const bases = random() < 0.5 ? forward : reverseComplement(forward)
      reads.push({ name: `${source}.${reads.length}`, bases: Array.from(bases, damaged).join('') })
    }
    writeFasta(path, reads)
  })
}
