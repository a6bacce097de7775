// Genomes many times the size of chrX, and the true places of some of their k-mers.
import { appendFileSync, closeSync, openSync, readFileSync, readSync, writeFileSync } from 'node:fs'
import { seededRandom } from '../../../src/models/random.js'
import { cached } from '../cache.js'
import { K } from '../stores/packing.js'
import { genome, readFasta, reverseComplement } from './genomes.js'

const LETTERS = Buffer.from('ACGT')
const CODES = Int8Array.from({ length: 256 }, (_, letter) => LETTERS.indexOf(letter))
const CONTEXT_BASES = 10
const CONTEXT_MASK = 4 ** CONTEXT_BASES - 1
const SAMPLES = 1000

/** chrX, and then mutated copies of it. Each record is a title of one length, and one line of bases. */
export class LargeGenome {
  readonly path: string
  readonly bases: number
  private readonly copies: number
  private readonly copyBases: number

  private constructor(path: string, copies: number, copyBases: number) {
    this.path = path
    this.copies = copies
    this.copyBases = copyBases
    this.bases = copies * copyBases
  }

  static async of(copies: number, scale = 1): Promise<LargeGenome> {
    const original = Buffer.from(readFasta(await genome('chrX', scale))[0].bases, 'latin1')
    const path = await cached(`chrX-${scale}-times-${copies}.fa`, (file) => {
      const bases = Buffer.from(original)
      for (let copy = 0; copy < copies; copy++) {
        if (copy > 0) mutate(original, copy, bases)
        for (const part of [`>${nameOf(copy)}\n`, bases, '\n']) appendFileSync(file, part)
      }
    })
    return new LargeGenome(path, copies, original.length)
  }

  /** K-mers from random places. */
  sample(count: number, seed: number): string[] {
    const random = seededRandom(seed)
    const kmers: string[] = []
    const window = Buffer.alloc(K)
    const file = openSync(this.path, 'r')
    while (kmers.length < count) {
      const copy = Math.floor(random() * this.copies)
      readSync(file, window, 0, K, this.startOf(copy) + Math.floor(random() * (this.copyBases - K)))
      if (window.every((letter) => CODES[letter] >= 0)) kmers.push(window.toString('latin1'))
    }
    closeSync(file)
    return kmers
  }

  /** Some k-mers, and `sequence start kmer strand` for every place where one occurs, found by reading it all. */
  async truth(): Promise<{ kmers: string[]; places: string[] }> {
    const kmers = [...new Set(this.sample(SAMPLES, 1))]
    const saved = await cached(`${this.path.split('/').at(-1)}.places`, (path) => {
      writeFileSync(path, this.placesOf(kmers).sort().join('\n'))
    })
    return { kmers, places: readFileSync(saved, 'latin1').split('\n') }
  }

  private placesOf(kmers: string[]): string[] {
    const wanted = new Map<string, string[]>()
    const endings = new Uint8Array(CONTEXT_MASK + 1)
    for (const kmer of kmers) {
      for (const [window, strand] of [
        [kmer, '+'],
        [reverseComplement(kmer), '-'],
      ]) {
        wanted.set(window, [...(wanted.get(window) ?? []), `${kmer} ${strand}`])
        endings[Buffer.from(window).reduce(nextContext, 0)] = 1
      }
    }
    const places: string[] = []
    const bases = Buffer.alloc(this.copyBases)
    const file = openSync(this.path, 'r')
    for (let copy = 0; copy < this.copies; copy++) {
      readSync(file, bases, 0, bases.length, this.startOf(copy))
      for (let end = 1, context = 0; end <= bases.length; end++) {
        if (endings[(context = nextContext(context, bases[end - 1]))] === 0 || end < K) continue
        for (const hit of wanted.get(bases.toString('latin1', end - K, end)) ?? []) {
          places.push(`${nameOf(copy)} ${end - K} ${hit}`)
        }
      }
    }
    closeSync(file)
    return places
  }

  private startOf(copy: number): number {
    const title = nameOf(copy).length + 2
    return copy * (title + this.copyBases + 1) + title
  }
}

/** Changes one base in eight. The bases before it decide which, so a repeat of the original is a repeat of the copy. */
function mutate(original: Buffer, copy: number, into: Buffer): void {
  const random = seededRandom(copy)
  const steps = new Uint8Array(CONTEXT_MASK + 1).map(() => (random() < 1 / 8 ? 1 + Math.floor(3 * random()) : 0))
  for (let at = 0, context = 0; at < original.length; at++) {
    const letter = original[at]
    context = nextContext(context, letter)
    into[at] = CODES[letter] < 0 ? letter : LETTERS[(CODES[letter] + steps[context]) & 3]
  }
}

function nextContext(context: number, letter: number): number {
  return ((context << 2) | (CODES[letter] & 3)) & CONTEXT_MASK
}

function nameOf(copy: number): string {
  return `copy${String(copy).padStart(3, '0')}`
}
