// E. coli's 31-mers and the true answers about them, worked out with a plain Map.
import { readFileSync, writeFileSync } from 'node:fs'
import { cached } from '../cache.js'
import { picks } from '../stores/driving.js'
import { K } from '../stores/packing.js'
import { genome, readFasta } from './genomes.js'

/** The windows of a FASTA file's first record. */
export class Windows {
  readonly count: number
  readonly #bases: Buffer

  constructor(fasta: string) {
    this.#bases = Buffer.from(readFasta(fasta)[0].bases, 'latin1')
    this.count = this.#bases.length - K + 1
  }

  /** A string of its own, as a parser makes: a slice would keep pointing into the genome. */
  at(position: number, length = K): string {
    return this.#bases.toString('latin1', position, position + length)
  }

  sample(count: number): string[] {
    return picks(count, this.count).map((position) => this.at(position))
  }

  positionsByKmer(): Map<string, number[]> {
    const positions = new Map<string, number[]>()
    for (let position = 0; position < this.count; position++) {
      const kmer = this.at(position)
      positions.set(kmer, [...(positions.get(kmer) ?? []), position])
    }
    return positions
  }
}

export interface Truth {
  fasta: string
  windows: Windows
  /** For the k-mer at each position: how often it occurs, and the `tally` of where. */
  counts: Uint32Array
  tallies: Uint32Array
}

/** Condenses an answer, so that a timed loop can check millions and keep none. */
export function tally(positions: Iterable<number> = []): number {
  let sum = 0
  for (const position of positions) sum += position + 1
  return sum
}

export async function ecoliTruth(scale: number): Promise<Truth> {
  const fasta = await genome('ecoli', scale)
  const windows = new Windows(fasta)
  const saved = await cached(`ecoli-${scale}.truth`, (path) => {
    const words = new Uint32Array(2 * windows.count)
    for (const positions of windows.positionsByKmer().values()) {
      for (const position of positions)
        [words[position], words[windows.count + position]] = [positions.length, tally(positions)]
    }
    writeFileSync(path, words)
  })
  const words = new Uint32Array(new Uint8Array(readFileSync(saved)).buffer)
  return { fasta, windows, counts: words.subarray(0, windows.count), tallies: words.subarray(windows.count) }
}
