import { readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { seededRandom } from '../../src/models/random.js'

export const LAMBDA = 'examples/lambda.fa.gz'

export function lambdaBases() {
  return gunzipSync(readFileSync(LAMBDA))
    .toString()
    .replace(/^>.*|\n/g, '')
}

export function randomBases(length, seed, letters = 'ACGT') {
  const random = seededRandom(seed)
  return Buffer.alloc(length)
    .map(() => letters.charCodeAt(random() * letters.length))
    .toString()
}

export function reverseComplement(bases) {
  return Array.from(bases, (base: string) => 'TGCAN'['ACGTN'.indexOf(base)])
    .reverse()
    .join('')
}

export function canonical(kmer) {
  const reverse = reverseComplement(kmer)
  return reverse < kmer ? reverse : kmer
}

/** The plain way: each k-mer's coordinates in sequences laid end to end. */
export function referenceIndex(sequences, k, isCanonical) {
  const index = new Map()
  let start = 0
  for (const sequence of sequences) {
    for (let at = 0; at + k <= sequence.length; at++) {
      const window = sequence.slice(at, at + k)
      if (window.includes('N')) continue
      const kmer = isCanonical ? canonical(window) : window
      if (!index.has(kmer)) index.set(kmer, [])
      index.get(kmer).push(start + at)
    }
    start += sequence.length
  }
  return new Map([...index].sort(([a], [b]) => (a < b ? -1 : 1)))
}

export async function textOf(chunks) {
  const parts = []
  for await (const chunk of chunks) parts.push(chunk)
  return Buffer.concat(parts).toString()
}
