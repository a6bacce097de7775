// Finds the few windows that may have one head, without working out the head of every window.
import { BASES_PER_WORD, HEAD_BITS, type Strands } from '../sequence/strands.js'

/** So many of the head's first bases are compared, which turn away all but a fortieth of the groups. */
export const COMPARED_BASES = 5
/** One word has those bases of so many windows. */
export const GROUP_WINDOWS = BASES_PER_WORD + 1 - COMPARED_BASES

/** The low bit of every base of a word, and of those that begin a window of the group. */
const EVERY_BASE = 0x55555555
const GROUP_LANES = EVERY_BASE << (2 * (COMPARED_BASES - 1))

/** The first window of the next group, from `from` on, in which a key may have this head. With none, it is at least `to`. */
export function nextGroupWith(head: number, strands: Strands, from: number, to: number): number {
  const a = repeatedBase(head, 0)
  const b = repeatedBase(head, 1)
  const c = repeatedBase(head, 2)
  const d = repeatedBase(head, 3)
  const e = repeatedBase(head, 4)
  for (; from < to; from += GROUP_WINDOWS) {
    if (hasBases(strands.wordAt(from), a, b, c, d, e)) break
    if (strands.canonical && hasBases(strands.wordAt(strands.opposite(from + GROUP_WINDOWS - 1)), a, b, c, d, e)) break
  }
  return from
}

function repeatedBase(head: number, place: number): number {
  return Math.imul((head >> (HEAD_BITS - 2 - 2 * place)) & 3, EVERY_BASE)
}

function hasBases(word: number, a: number, b: number, c: number, d: number, e: number): boolean {
  const differences = (word ^ a) | ((word << 2) ^ b) | ((word << 4) ^ c) | ((word << 6) ^ d) | ((word << 8) ^ e)
  return (~(differences | (differences >> 1)) & GROUP_LANES) !== 0
}
