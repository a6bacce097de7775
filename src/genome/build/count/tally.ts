import { withRoom } from '../../../codec/column.js'
import { copyRecord } from '../sort/distribute.js'

const mix = (hash: number, word: number): number => Math.imul(((hash << 13) | (hash >>> 19)) ^ word, 0x9e3779b1)

/** A hash table of the offsets at which the folded records end. */
let table: Int32Array = new Int32Array(0)

/**
 * Folds the equal records in a range of `words` into one, in place, and returns where the range then ends. A record's
 * last word has a count above its lowest `countShift` bits, and all the rest is its key. Where a count would reach the
 * sign bit, the key gets a further record.
 */
export function fold(words: Int32Array, from: number, to: number, stride: number, countShift: number): number {
  if (from === to) return to
  // The table is under half full.
  const hashShift = Math.clz32((to - from) / stride) - 1
  const mask = -1 >>> hashShift
  const slots = (table = withRoom(table, mask + 1)).fill(0, 0, mask + 1)
  const last = stride - 1
  const keyMask = (1 << countShift) - 1
  // Most keys have up to three words, which are read without a loop. A shorter key has some read twice.
  const second = +(last > 1)
  const third = last - 1
  let end = from
  for (let at = from; at < to; at = (at + stride) | 0) {
    const a = words[at]
    const b = words[(at + second) | 0]
    const c = words[(at + third) | 0]
    const tail = words[(at + last) | 0]
    let hash = mix(mix(mix(tail & keyMask, a), b), c)
    for (let word = 2; word < third; word++) hash = mix(hash, words[at + word])
    for (let slot = hash >>> hashShift; ; slot = (slot + 1) & mask) {
      const found = (slots[slot] - stride) | 0
      if (found >= 0) {
        const foundTail = words[(found + last) | 0]
        let difference = (words[found] ^ a) | (words[(found + second) | 0] ^ b) | (words[(found + third) | 0] ^ c)
        for (let word = 2; word < third; word++) difference |= words[found + word] ^ words[at + word]
        if ((difference | ((foundTail ^ tail) & keyMask)) !== 0) continue
        const sum = (foundTail + (tail & ~keyMask)) | 0
        if (sum >= 0) {
          words[(found + last) | 0] = sum
          break
        }
      }
      copyRecord(words, at, words, end, stride)
      slots[slot] = end += stride
      break
    }
  }
  return end
}
