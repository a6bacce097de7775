// Strand arithmetic on text, for users. The store's own is in `strands.ts`.
import { badInput } from '../../errors.js'
import { notABase } from './bases.js'

/** For each letter of a sequence, that of the other strand in the same case; and otherwise 0. */
export const COMPLEMENTS = new Uint8Array(128)
for (const pair of 'AT TA UA CG GC RY YR KM MK BV VB DH HD SS WW NN XX -- .. ~~ ?? **'.split(' ')) {
  for (const cased of [pair, pair.toLowerCase()]) COMPLEMENTS[cased.charCodeAt(0)] = cased.charCodeAt(1)
}

const shortText = Buffer.alloc(1024)

/** The other strand. IUPAC codes are complemented too, and each letter keeps its case. */
export function reverseComplement(bases: string): string {
  const { length } = checkedText(bases)
  const text = length <= shortText.length ? shortText : Buffer.allocUnsafe(length)
  for (let at = 0; at < length; at++) text[length - 1 - at] = complementAt(bases, at)
  return text.toString('latin1', 0, length)
}

/** The key that a canonical store has for a k-mer: the lesser of its strands, in upper case, with T for U. */
export function canonical(kmer: string): string {
  const { length } = checkedText(kmer)
  for (let at = 0; at < length; at++) complementAt(kmer, at)
  const upper = kmer.toUpperCase()
  const bases = upper.includes('U') ? upper.replaceAll('U', 'T') : upper
  for (let first = 0, last = length - 1; first <= last; first++, last--) {
    const order = bases.charCodeAt(first) - COMPLEMENTS[bases.charCodeAt(last)]
    if (order !== 0) return order < 0 ? bases : reverseComplement(bases)
  }
  return bases
}

function complementAt(bases: string, at: number): number {
  const letter = bases.charCodeAt(at)
  if (letter < COMPLEMENTS.length && COMPLEMENTS[letter] !== 0) return COMPLEMENTS[letter]
  throw badInput(`At offset ${at}, ${notABase(letter)}`)
}

function checkedText(bases: unknown): string {
  if (typeof bases === 'string') return bases
  throw badInput(`Bases must be a string, not ${typeof bases}`)
}
