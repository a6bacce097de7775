// The rows of a topic store. Apart from the catalog's, a key is a kind, a topic's name, a zero byte, and then:
//
//   kind      rest of the key      value
//   c, g, f   a term               its count, its count from self-training, or its fitted weight: a zigzag varint
//   d         a document's hash    for each of its terms: a byte of length, the term, and its count as a varint

export const CATALOG_KEY = Buffer.from('*')

/** By the field of `Topic` that they hold. */
export const VECTOR_KINDS = { counts: 'c', guesses: 'g', fitted: 'f' } as const
export const DOCUMENT_KIND = 'd'

export const HASH_BYTES = 6

export function keyPrefix(kind: string, topic: string): Buffer {
  return Buffer.from(`${kind}${topic}\0`)
}

/** Folds the sign of a whole number into its lowest bit. */
export function toZigzag(value: number): number {
  return value < 0 ? -2 * value - 1 : 2 * value
}

export function fromZigzag(value: number): number {
  return value % 2 === 1 ? -(value + 1) / 2 : value / 2
}
