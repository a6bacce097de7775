import { sharedLength } from '../../codec/bytes.js'
import type { Column } from '../../codec/column.js'

const [SLASH, UNDERSCORE, DOT, ZERO, ONE, TWO, FOUR, NINE] = Buffer.from('/_.01249')
const [UPPER_R, A, F, R, Z] = Buffer.from('Rafrz')
const LOWER_CASE = 0x20

/** Where a name ends without a last `/1` or `/2`. */
export function stemEnd(names: Uint8Array, start: number, end: number): number {
  const last = names[end - 1]
  return end - start > 2 && names[end - 2] === SLASH && (last === ONE || last === TWO) ? end - 2 : end
}

/** Whether two names are the same, or differ only in the mark of the mate. */
export function areMates(a: Column, aItem: number, b: Column, bItem: number): boolean {
  const aStart = a.starts[aItem]
  const bStart = b.starts[bItem]
  const shared = a.shared(aItem, b, bItem)
  const stem = stemEnd(a.data.bytes, aStart, a.starts[aItem + 1]) - aStart
  if (shared >= stem && stem === stemEnd(b.data.bytes, bStart, b.starts[bItem + 1]) - bStart) return true

  // Otherwise they must differ in one character, which ends a word.
  if (a.width(aItem) !== b.width(bItem) || shared < 2) return false
  const at = aStart + shared
  const rest = a.width(aItem) - shared - 1
  if (sharedLength(a.data.view, at + 1, b.data.view, bStart + shared + 1, rest) < rest) return false
  if (rest > 0 && isAlphanumeric(a.data.bytes[at + 1])) return false
  return isMark(a.data.bytes, aStart, at, b.data.bytes[bStart + shared])
}

/** Whether the character `at` of a name, and the `other` in its place, mark the two mates. */
function isMark(name: Uint8Array, start: number, at: number, other: number): boolean {
  const before = name[at - 1]
  const low = Math.min(name[at], other)
  const high = Math.max(name[at], other)
  if ((low | LOWER_CASE) === F && (high | LOWER_CASE) === R) return isSeparator(before)
  // An index read or a barcode may have taken a number between theirs.
  if (low < ONE || high > FOUR) return false
  if (before === SLASH || (before === UPPER_R && isSeparator(name[at - 2]))) return true
  // Reads that are merely numbered, as x_2 and x_3 or SRR1.1 and SRR1.2, are no mates.
  return low === ONE && (before === UNDERSCORE || (before === DOT && endsInSpot(name, start, at - 1)))
}

/** `fastq-dump --readids` calls the mates of spot 7 SRR1.7.1 and SRR1.7.2. */
function endsInSpot(name: Uint8Array, start: number, end: number): boolean {
  let at = end - 1
  while (at > start && isDigit(name[at])) at--
  return at < end - 1 && name[at] === DOT
}

function isSeparator(byte: number): boolean {
  return byte === SLASH || byte === UNDERSCORE || byte === DOT
}

function isDigit(byte: number): boolean {
  return byte >= ZERO && byte <= NINE
}

function isAlphanumeric(byte: number): boolean {
  return isDigit(byte) || ((byte | LOWER_CASE) >= A && (byte | LOWER_CASE) <= Z)
}
