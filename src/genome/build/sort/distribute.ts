/** The `bits` bits that follow the first `depth` of one word of each record. */
export interface Digit {
  word: number
  depth: number
  bits: number
}

/** Some records of `stride` words each, which lie from word `from` up to word `to`. */
export interface RecordRange {
  from: number
  to: number
  stride: number
}

export const MAX_DIGIT_BITS = 12

/** A constant, which V8 need not check on each turn of a loop. A digit's counter lies one place up. */
const counters = new Int32Array((1 << MAX_DIGIT_BITS) + 1)

/** Copies records of `stride` words to `out`, in the order of a digit. Those with digit `d` begin at record `starts[d]`. */
export function distribute(records: Int32Array, stride: number, digit: Digit, out: Int32Array): Int32Array {
  distributeRange(records, { from: 0, to: records.length | 0, stride }, digit, out)
  return counters.slice(0, (1 << digit.bits) + 1)
}

/** The same for a range, which goes to the same words of `out`. */
export function distributeRange(records: Int32Array, range: RecordRange, digit: Digit, out: Int32Array): void {
  counters.fill(0, 0, (1 << digit.bits) + 1)
  countDigits(records, range, digit)
  countsToStarts(1 << digit.bits)
  copyByDigit(records, range, digit, out)
}

function countDigits(records: Int32Array, { from, to, stride }: RecordRange, { word, depth, bits }: Digit): void {
  const shift = 32 - depth - bits
  const mask = (1 << bits) - 1
  for (let at = from + word; at < to; at = (at + stride) | 0) counters[((records[at] >> shift) & mask) + 1]++
}

function countsToStarts(digits: number): void {
  for (let place = 1, start = 0; place <= digits; place++) {
    const count = counters[place]
    counters[place] = start
    start = (start + count) | 0
  }
}

/** Each digit's counter ends as the start of the next. */
function copyByDigit(records: Int32Array, { from, to, stride }: RecordRange, digit: Digit, out: Int32Array): void {
  const { word, depth, bits } = digit
  const shift = 32 - depth - bits
  const mask = (1 << bits) - 1
  for (let at = from; at < to; at = (at + stride) | 0) {
    const record = counters[((records[(at + word) | 0] >> shift) & mask) + 1]++
    copyRecord(records, at, out, (from + Math.imul(stride, record)) | 0, stride)
  }
}

/** A record has at least two words. Most have up to three, which need no loop; the rest go two at a time. */
export const copyRecord = (source: Int32Array, from: number, target: Int32Array, to: number, stride: number): void => {
  const last = (stride - 1) | 0
  const first = source[from]
  const second = source[(from + 1) | 0]
  const tail = source[(from + last) | 0]
  target[to] = first
  target[(to + 1) | 0] = second
  target[(to + last) | 0] = tail
  for (let word = 2; word < last; word += 2) {
    target[(to + word) | 0] = source[(from + word) | 0]
    target[(to + word + 1) | 0] = source[(from + word + 1) | 0]
  }
}
