import type { Strands } from '../../sequence/strands.js'

const WORD_BASES = 6
/** A word that came this recently is a repeat. In random sequence, one word in 64 is. */
const MEMORY_BASES = 64

/** When each word last began, by `clock`. */
const lastSeen = new Float64Array(4 ** WORD_BASES)
const time = { clock: 0 }

/**
 * How many bases of a range are more than a simple repeat, such as AAAA or ATAT, which unrelated genomes share.
 * It stops counting at `enough`.
 */
export function complexBases(strands: Strands, from: number, to: number, enough: number): number {
  const shift = time.clock + MEMORY_BASES + 1 - from
  let complex = Math.min(to - from, WORD_BASES - 1)
  let at = from
  for (; at + WORD_BASES <= to && complex < enough; at++) {
    const word = strands.wordAt(at) >>> (32 - 2 * WORD_BASES)
    if (at + shift - lastSeen[word] > MEMORY_BASES) complex++
    lastSeen[word] = at + shift
  }
  time.clock = at + shift
  return complex
}
