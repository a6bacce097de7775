import test from 'ava'
import fc from 'fast-check'
import { Cells } from '../../src/models/cells.js'
import { fitCounted } from '../../src/models/counted.js'
import { Directory } from '../../src/models/directory.js'
import { compileExperts, GROUPS } from '../../src/models/experts.js'
import { coarseEntry, FINE_ONE, MAX_COARSE, Root, type RootTables, ROW_LENGTH, STEPS } from '../../src/models/root.js'
import { tableFeatures } from '../support/features.js'

const TOP = 2 ** 30 - 1
const feature = fc.oneof(fc.nat(TOP), fc.nat(40), fc.constantFrom(0, TOP), fc.integer({ min: 5e8, max: 5e8 + 3000 }))
const sortedFeatures = fc
  .array(feature, { minLength: 1, size: 'large' })
  .map((values) => Int32Array.from(values).sort())
const weights = fc.array(fc.constantFrom(0, 1e-9, 0.3, 1), {
  minLength: 2 * GROUPS * STEPS,
  maxLength: 2 * GROUPS * STEPS,
})

/** Whether every key's slot leads to fences among which its leaf is. */
function addresses(root, fences, keys) {
  const directory = new Directory(root, fences)
  const holds = (key) => {
    const slot = directory.slotOf(key)
    const [low, high] = directory.firstFence.subarray(slot)
    return high !== undefined && !(fences[low - 1] >= key) && !(fences[high] <= key)
  }
  return root.isMonotone() && [...keys, ...fences].every(holds)
}

test('a counted root finds the leaf of any key among any fences', (t) => {
  const property = fc.property(sortedFeatures, sortedFeatures, (fences, keys) =>
    addresses(fitCounted(fences), fences, keys),
  )
  t.notThrows(() => fc.assert(property, { numRuns: 500 }))
})

test('so does a root of any experts', (t) => {
  const property = fc.property(sortedFeatures, sortedFeatures, weights, (fences, keys, experts) =>
    addresses(compileExperts(new Cells(fences, keys), Float32Array.from(experts)), fences, keys),
  )
  t.notThrows(() => fc.assert(property, { numRuns: 300 }))
})

test('a root of experts is sound with more fences and crowded cells than its fields count exactly', (t) => {
  const fences = new Int32Array(300_000).map((_, i) => Math.floor(i / 20) * 70_000 + (i % 20))
  const root = compileExperts(new Cells(fences, fences), new Float32Array(GROUPS * STEPS).fill(1))
  t.true(addresses(root, fences, []))
})

test('a counted root takes under one comparison on skewed keys', (t) => {
  const { fences, heldOut } = tableFeatures(4000)
  t.true(new Directory(fitCounted(fences), fences).cost(fences, heldOut) < 0.7)
})

test('tables that decrease or are malformed are not monotone', (t) => {
  const root = structuredClone<RootTables>(fitCounted(tableFeatures(100).fences))
  const changed = (field, at, value) => new Root({ ...root, [field]: root[field].with(at, value) })
  t.false(changed('coarse', 1, coarseEntry(MAX_COARSE, 0)).isMonotone())
  t.false(changed('coarse', 0, coarseEntry(0, root.fine.length / ROW_LENGTH)).isMonotone())
  t.false(changed('fine', 1, FINE_ONE).isMonotone())
  t.false(changed('fine', STEPS, FINE_ONE + 1).isMonotone())
  t.false(new Root({ ...root, coarse: new Uint32Array(2) }).isMonotone())
  t.false(new Root({ ...root, shift: 31 }).isMonotone())
})
