import test from 'ava'
import { phi, storeModels } from '../../tools/bench/thesis/addressing.js'
import { distinctKmers, sortedOrder } from '../../tools/bench/thesis/keys.js'
import { expectedOccupancy, place } from '../../tools/bench/thesis/measures.js'
import { tableFeatures } from '../support/features.js'

test("the expected occupancy is the thesis's table 5.1", (t) => {
  t.deepEqual(expectedOccupancy(1e7, 7.5e6), { collisions: 4_476_978, empty: 1_976_978, full: 5_523_022 })
  t.deepEqual(expectedOccupancy(1e7, 1e7), { collisions: 3_678_794, empty: 3_678_794, full: 6_321_206 })
})

test('keys are distinct values of phi, from windows without an N', (t) => {
  t.deepEqual([...distinctKmers(`${'A'.repeat(20)}TGN${'G'.repeat(16)}`, 4)], [0, 2, 11, 2 ** 32 - 1])
})

test('collisions, rank error and inversions are counted', (t) => {
  const keys = Uint32Array.of(7, 0, 4, 3)
  t.like(place(phi, keys, sortedOrder(keys), [4, 8]), {
    occupancy: [
      { collisions: 2, empty: 2, full: 2 },
      { collisions: 0, empty: 4, full: 4 },
    ],
    rankError: 1,
    inversions: 1,
  })
})

test("the store's addressing keeps keys in order", (t) => {
  const keys = Uint32Array.from(new Set(tableFeatures(500).sample), (feature) => feature * 4)
  for (const model of storeModels(keys)) t.is(place(model, keys, sortedOrder(keys), []).inversions, 0)
})
