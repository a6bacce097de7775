// What the stores in `version-1` were made from. None of it may change once that version is released.
import { fileURLToPath } from 'node:url'

export const FIXTURES = fileURLToPath(new URL('../../../test/format/version-1', import.meta.url))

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
