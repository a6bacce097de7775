import { lesser } from '../../../codec/integers.js'
import type { Strands } from '../../sequence/strands.js'

const WORD_BASES = 6
/** A word that came this recently is a repeat. In random sequence, one word in 64 is. */
const MEMORY_BASES = 64
/** So many words begin in 16 bases. */
const WORDS_A_LOAD = 17 - WORD_BASES
const LAST_TICK = 1 << 29

/** When each word last began, by `clock`. */
const lastSeen = new Int32Array(4 ** WORD_BASES)
const time = { clock: 0 }

/**
 * How many bases of a range are more than a simple repeat, such as AAAA or ATAT, which unrelated genomes share.
 * It stops counting soon after `enough`.
 */
export function complexBases(strands: Strands, from: number, to: number, enough: number): number {
  if (time.clock > LAST_TICK) lastSeen.fill((time.clock = 0))
  const endWord = to - WORD_BASES + 1
  let complex = lesser(to - from, WORD_BASES - 1)
  let now = time.clock + MEMORY_BASES + 1
  for (let at = from; at < endWord && complex < enough; at += WORDS_A_LOAD) {
    let bases = strands.wordAt(at)
    for (let left = lesser(WORDS_A_LOAD, endWord - at); left > 0; left--, bases <<= 2) {
      const word = bases >>> (32 - 2 * WORD_BASES)
      complex += (lastSeen[word] + MEMORY_BASES - now) >>> 31
      lastSeen[word] = now++
    }
  }
  time.clock = now
  return complex
}
