// A head such as AAAAAAAA has too many records to sort between two turns of the event loop.
import type { Records } from '../index/records.js'

export const MAX_SORTED_RECORDS = 1 << 14

/** Two bases, which never lie across two words. */
const DIGIT_BITS = 4
const DIGITS = 1 << DIGIT_BITS

/** Some records that agree in their first `depth` bits. */
interface Part {
  items: Int32Array
  depth: number
}

/** Divides records into consecutive parts that are each few or of one key, and keeps their order within each. */
export function* partsOf(records: Records, items: Int32Array, depth: number): Generator<Part> {
  if (items.length <= MAX_SORTED_RECORDS || depth === 32 * records.keyWords) return yield { items, depth }
  const starts = countDigits(records, items, depth)
  for (let digit = 1; digit <= DIGITS; digit++) starts[digit] += starts[digit - 1]
  const divided = byDigit(records, items, depth, starts.slice())
  for (let digit = 0; digit < DIGITS; digit++)
    yield* partsOf(records, divided.subarray(starts[digit], starts[digit + 1]), depth + DIGIT_BITS)
}

function digitOf({ words }: Records, item: number, depth: number): number {
  return (words[item + (depth >> 5)] << depth) >>> (32 - DIGIT_BITS)
}

/** How many have each digit, one place up. */
function countDigits(records: Records, items: Int32Array, depth: number): Int32Array {
  const counts = new Int32Array(DIGITS + 1)
  for (let i = 0; i < items.length; i++) counts[digitOf(records, items[i], depth) + 1]++
  return counts
}

function byDigit(records: Records, items: Int32Array, depth: number, next: Int32Array): Int32Array {
  const divided = new Int32Array(items.length)
  for (let i = 0; i < items.length; i++) divided[next[digitOf(records, items[i], depth)]++] = items[i]
  return divided
}
