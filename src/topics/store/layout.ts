// The rows of a topic store. Apart from the catalog's, a key is a kind, a topic's name, a zero byte, and then:
//
//   kind         rest of the key      value
//   c, g, f      a term               its count, its count from self-training, or its fitted weight: a zigzag varint
//   n            nothing              its TopicTotals
//   d            a document's hash    for each of its terms: a byte of length, the term, and its count as a varint
//
// These belong to no one topic, so the name is empty:
//
//   i            a document's id      a StoredDocument
//   t            a number, as text    a StoredTrial
//   x            a hash, as text      a StoredCorrection

export const CATALOG_KEY = Buffer.from('*')

/** By the field of `TermTable` that they hold. */
export const FIELD_KINDS = ['c', 'g', 'f']
export const TOTALS_KIND = 'n'
export const DOCUMENT_KIND = 'd'
export const ID_KIND = 'i'
export const TRIAL_KIND = 't'
export const CORRECTION_KIND = 'x'

export const HASH_BYTES = 6

export function keyOf(kind: string, topic: string, rest = ''): Buffer {
  return Buffer.from(`${kind}${topic}\0${rest}`)
}

/** Folds the sign of a whole number into its lowest bit. */
export function toZigzag(value: number): number {
  return value < 0 ? -2 * value - 1 : 2 * value
}

export function fromZigzag(value: number): number {
  return value % 2 === 1 ? -(value + 1) / 2 : value / 2
}
