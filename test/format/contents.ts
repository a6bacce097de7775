// What the stores of the released formats were made from. None of it may change.
import { fileURLToPath } from 'node:url'

export function fixturesOf(version) {
  return fileURLToPath(new URL(`../../../test/format/version-${version}`, import.meta.url))
}

const range = (count) => Array.from({ length: count }, (_, i) => i)

/** The first two batches are runs, and the others are still in the journal. */
export const BATCHES = [
  range(400).map((i) => ({ type: 'put', key: `key ${i}`, value: 'v'.repeat(i % 5 === 0 ? i % 23 : 4) })),
  [
    ...range(60).map((i) => ({ type: 'put', key: `key ${5 * i}`, value: `+${i}`, append: true, class: 'abc'[i % 3] })),
    ...range(20).map((i) => ({ type: 'del', key: `key ${7 * i}` })),
    { type: 'put', key: 'key 1', value: 'removed', append: true, class: 'removed' },
    { type: 'put', key: '', value: 'long '.repeat(1000) },
  ],
  [
    { type: 'put', key: 'ключ', value: '' },
    { type: 'del', key: 'key 2' },
  ],
  [{ type: 'put', key: 'key 5', value: '+late', append: true, class: 'journalled' }],
]

export const K = 11

function bases(count, seed) {
  return range(count)
    .map(() => 'ACGT'[(seed = (seed * 48271) % 0x7fffffff) % 4])
    .join('')
}

export const SEQUENCES = [
  { name: 'first', sequence: `${bases(500, 1)}N${'A'.repeat(20)}` },
  { name: 'second', sequence: bases(100, 1) + bases(200, 2) },
]

export const DOCUMENTS = [
  { topic: 'sport', text: 'A late goal won the match for the visitors' },
  { topic: 'food', text: 'Rub the butter into the flour, and bake' },
  { topic: 'space', text: 'The probe entered orbit around the moon' },
]

// From version 2 on.

/** Some are bulky, and all compress. */
export const ENTRIES = range(6000).map((i) => [`doc ${1000 + i}`, `{"n":${i % 50}}`.repeat(i % 1500 === 0 ? 2000 : 1)])
export const CLEARED = { gte: 'doc 1700', lt: 'doc 6300' }
/** The first is a record of the journal, and the others wait in its intake. */
export const LATE_ENTRIES = ['doc 2000', 'doc 2001', 'doc 2002'].map((key) => [key, 'late'])

export const LONG_K = 25
/** They share some seeds, and the repeat's are heavy. */
export const GENOMES = [
  { name: 'first', sequence: `${bases(900, 3)}N${'ACCGT'.repeat(60)}` },
  { name: 'second', sequence: bases(200, 3) + bases(400, 4) },
]
export const LINEAGES = { first: 'Bacteria;Escherichia;coli', second: 'Bacteria;Escherichia;albertii' }
export const DELETED_KMER = GENOMES[0].sequence.slice(500, 500 + LONG_K)

/** Enough for the scores to be fitted. */
export const TICKETS = range(60).map((id) => {
  const { topic, text } = DOCUMENTS[id % 3]
  return {
    id,
    topic,
    text: `${bases(6, id + 1)} ${text
      .split(' ')
      .toSpliced(id % 7, 1)
      .join(' ')}`,
  }
})
export const CORRECTION = { id: 'late', topic: 'space', text: 'The visitors won butter and flour in a late match' }
