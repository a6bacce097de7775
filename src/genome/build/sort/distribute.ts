/** The `bits` bits that follow the first `depth` of one word of each record. */
export interface Digit {
  word: number
  depth: number
  bits: number
}

/** Copies records of `stride` words to `out`, in the order of a digit. Those with digit `d` begin at record `starts[d]`. */
export function distribute(records: Int32Array, stride: number, digit: Digit, out: Int32Array): Int32Array {
  const starts = countDigits(records, stride, digit)
  for (let value = 1; value < starts.length; value++) starts[value] += starts[value - 1]
  copyByDigit(records, stride, digit, starts.slice(), out)
  return starts
}

/** How many have each digit, one place up. */
function countDigits(records: Int32Array, stride: number, { word, depth, bits }: Digit): Int32Array {
  const counts = new Int32Array((1 << bits) + 1)
  const shift = 32 - depth - bits
  const mask = (1 << bits) - 1
  for (let at = word, end = records.length | 0; at < end; at += stride) counts[((records[at] >> shift) & mask) + 1]++
  return counts
}

function copyByDigit(records: Int32Array, stride: number, digit: Digit, next: Int32Array, out: Int32Array): void {
  const { word, depth, bits } = digit
  const shift = 32 - depth - bits
  const mask = (1 << bits) - 1
  for (let at = 0, end = records.length | 0; at < end; at += stride) {
    copyRecord(records, at, out, stride * next[(records[at + word] >> shift) & mask]++, stride)
  }
}

/** A record has at least two words. Most have up to four, which are copied without a loop. */
export const copyRecord = (source: Int32Array, from: number, target: Int32Array, to: number, stride: number): void => {
  const last = (stride - 1) | 0
  target[to] = source[from]
  target[(to + 1) | 0] = source[(from + 1) | 0]
  target[(to + last - 1) | 0] = source[(from + last - 1) | 0]
  target[(to + last) | 0] = source[(from + last) | 0]
  if (stride > 4) for (let word = 2; word < last - 1; word++) target[to + word] = source[from + word]
}
