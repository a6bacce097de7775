import { Bag } from '../text/bag.js'
import { inSlices } from './slices.js'

/** A document as one of its topics keeps it. */
export interface Example {
  topic: number
  /** Of its words, from 0 to `HASH_RANGE`. Those with the lowest are a random sample that does not depend on order. */
  hash: number
  bag: Bag
}

export const HASH_RANGE = 2 ** 48

/**
 * Examples in one array, which is cheap to send to a worker. Each is its topic, its hash in two halves, its number of
 * terms, the terms, and their counts.
 */
export type PackedExamples = Int32Array

const HALF = 2 ** 24

/** Documents that open with the same terms, this many, are a thread or a story told again. */
const OPENING_TERMS = 3

/** An opening that more than this share of the documents have is only a greeting or a template. */
const MAX_FAMILY_SHARE = 1 / 200

export function packExamples(examples: Example[]): PackedExamples {
  const packed = new Int32Array(examples.reduce((length, { bag }) => length + 4 + 2 * bag.size, 0))
  let at = 0
  for (const { topic, hash, bag } of examples) {
    packed.set([topic, Math.floor(hash / HALF), hash % HALF, bag.size], at)
    packed.set(bag.terms.subarray(0, bag.size), (at += 4))
    packed.set(bag.counts.subarray(0, bag.size), (at += bag.size))
    at += bag.size
  }
  return packed
}

export function unpackExamples(packed: PackedExamples): Example[] {
  const examples: Example[] = []
  for (let at = 0; at < packed.length;) {
    const [topic, high, low, size] = packed.subarray(at, (at += 4))
    const bag = new Bag(size, packed.subarray(at, (at += size)), packed.subarray(at, (at += size)))
    examples.push({ topic, hash: high * HALF + low, bag })
  }
  return examples
}

/**
 * Groups the examples that must be held out together. A model that has seen the rest of a thread does better on a
 * reply than it will on next month's threads.
 */
export async function familiesOf(examples: Example[]): Promise<Example[][]> {
  const families: Example[][] = []
  for (const family of await grouped(examples, ({ bag }) => openingOf(bag))) {
    if (family.length <= MAX_FAMILY_SHARE * examples.length) families.push(family)
    else for (const copies of await grouped(family, ({ hash }) => hash)) families.push(copies)
  }
  return families
}

/** The topics that a member of the family was labelled with. */
export function labelsOf(example: Example, family: Example[]): number[] {
  return family.filter(({ hash }) => hash === example.hash).map(({ topic }) => topic)
}

function openingOf({ terms, size }: Bag): string {
  let opening = ''
  for (let i = 0; i < Math.min(size, OPENING_TERMS); i++) opening += `${terms[i]} `
  return opening
}

async function grouped(examples: Example[], keyOf: (example: Example) => unknown): Promise<Iterable<Example[]>> {
  const groups = new Map<unknown, Example[]>()
  await inSlices(examples.length, (from, to) => {
    for (const example of examples.slice(from, to)) {
      const key = keyOf(example)
      if (!groups.get(key)?.push(example)) groups.set(key, [example])
    }
  })
  return groups.values()
}
