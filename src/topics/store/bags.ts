import type { ByteBuffer } from '../../codec/bytes.js'
import { appendVarint, sumVarints } from '../../codec/varint.js'
import { Bag } from '../text/bag.js'
import type { Vocabulary } from '../text/vocabulary.js'

const scratch = new Bag()

export function appendBag(out: ByteBuffer, { terms, counts, size }: Bag, vocabulary: Vocabulary): void {
  const { data, starts } = vocabulary.terms
  for (let i = 0; i < size; i++) {
    out.appendByte(vocabulary.terms.width(terms[i]))
    out.append(data, starts[terms[i]], starts[terms[i] + 1])
    appendVarint(out, counts[i])
  }
}

export function readBag(data: ByteBuffer, at: number, end: number, vocabulary: Vocabulary): Bag {
  const { bytes } = data
  scratch.size = 0
  scratch.reserve((end - at) >> 1)
  while (at < end) {
    const termEnd = at + 1 + bytes[at]
    scratch.terms[scratch.size] = vocabulary.numberOf(data, at + 1, termEnd)
    for (at = termEnd + 1; bytes[at - 1] >= 0x80;) at++
    scratch.counts[scratch.size++] = sumVarints(bytes, termEnd, at)
  }
  return scratch.copy()
}

export function isSameBag(a: Bag, b: Bag): boolean {
  for (let i = 0; i < a.size; i++) if (a.terms[i] !== b.terms[i] || a.counts[i] !== b.counts[i]) return false
  return a.size === b.size
}
