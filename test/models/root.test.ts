import test from 'ava'
import fc from 'fast-check'
import { ByteBuffer } from '../../src/codec/bytes.js'
import { Fences } from '../../src/engine/table/fences.js'
import { LeafIndex } from '../../src/engine/table/leaf-index.js'
import { costOf } from '../../src/models/cost.js'
import { countFences, fitCounted } from '../../src/models/counted.js'
import { seededRandom } from '../../src/models/random.js'
import {
  cellOf,
  KNOTS,
  MAX_NODES,
  MAX_SHAPES,
  MAX_START,
  NODE_FIELDS,
  PLACES,
  Root,
  type RootTables,
  SPINE,
  startOf,
  STEPS,
} from '../../src/models/root.js'
import { shapesOf, withShapes } from '../../src/models/shapes.js'
import { fencesOf, kmerFences, tableFeatures } from '../support/features.js'

const piece = fc.constantFrom('\0', '\0\0\0\0\0', '0', '1', '7', 'a', 'b', '/', '/a/long/stretch/', '\x80', '\xff')
const key = fc.string({ unit: piece, maxLength: 7 })
const keys = fc.array(key, { minLength: 1, maxLength: 600, size: 'max' })
const shares = fc
  .array(fc.constantFrom(0, 1e-9, 0.3, 1), { minLength: STEPS, maxLength: STEPS })
  .map((weights) => weights.map((weight) => weight / (weights.reduce((sum, each) => sum + each) || 1)))

/** Whether the root never decreases, and leads each of these keys and each fence to the last fence not above it. */
function addresses(root, fences, others) {
  const stored = ByteBuffer.from(LeafIndex.encode(fences, new Array(fences.count).fill(1), [], []))
  const placed = new Fences(new LeafIndex(stored, { leaves: fences.count, hasPacks: false, bulkyLeaves: 0 }), root)
  const own = Array.from({ length: fences.count }, (_, fence) => fences.copy(fence).toString('latin1'))
  const all = fencesOf([
    ...others,
    ...own,
    ...own.map((fence) => `${fence}\0`),
    ...own.map((fence) => fence.slice(0, -1)),
  ])
  const { starts, data } = all
  for (let i = 0, expected = -1, last = 0; i < all.count; i++) {
    while (expected + 1 < fences.count && fences.compare(expected + 1, all, i) <= 0) expected++
    const place = root.placeOf(data.view, starts[i], starts[i + 1])
    if (place < last || place >= PLACES || placed.find(place, data.view, starts[i], starts[i + 1]) !== expected)
      return false
    last = place
  }
  return root.isMonotone()
}

/** The share of the fences that the root puts within 16 leaves of their own, and at a place of their own. */
function accuracy(root, { starts, data, count }) {
  const places = Array.from({ length: count }, (_, i) => root.placeOf(data.view, starts[i], starts[i + 1]))
  return (
    places.filter((place, i) => Math.abs((place / PLACES) * count - i) < 16 && place !== places[i - 1]).length / count
  )
}

test('a counted root finds the leaf of any key among any fences', (t) => {
  const seen = { nested: 0, spelt: 0, spined: 0 }
  const property = fc.property(keys, keys, (given, others) => {
    const { root } = countFences(fencesOf(given))
    seen.nested += +(root.nodeCount > 1)
    seen.spined += +root.nodes.some((field, at) => at % NODE_FIELDS === SPINE && field > 0)
    seen.spelt += +(root.positions.length > 0)
    return addresses(root, fencesOf(given), others)
  })
  fc.assert(property, { numRuns: 300 })
  t.true(Math.min(...Object.values(seen)) > 20, JSON.stringify(seen))
})

test('so does one with any shapes, and one that was fitted to other fences', (t) => {
  const property = fc.property(keys, keys, fc.array(shares), (given, others, shapes) => {
    const root = withShapes(countFences(fencesOf(given)), shapesOf(Float32Array.from(shapes.flat())))
    return addresses(root, fencesOf(given), others) && addresses(root, fencesOf(others), given)
  })
  t.notThrows(() => fc.assert(property, { numRuns: 200 }))
})

test('and so do roots that reach their limits on nodes, levels and prefixes', (t) => {
  const clusters = fencesOf(
    Array.from({ length: 300_000 }, (_, i) => `${Math.floor(i / 40)}/a/shared/stretch/${'x'.repeat(i % 5)}${i}`),
  )
  const ladder = fencesOf(Array.from({ length: 2000 }, (_, i) => `${'a'.repeat(i)}b`))
  const long = fencesOf(Array.from({ length: 100 }, (_, i) => 'x'.repeat(100_000) + i))
  t.is(countFences(clusters).root.nodeCount, MAX_NODES)
  t.true(countFences(long).root.bytes < 10_000)
  for (const fences of [clusters, ladder, long]) t.true(addresses(countFences(fences).root, fences, ['', '\xff']))
})

test('a root of under three bytes a leaf is accurate on the keys of programs', (t) => {
  const random = seededRandom(1)
  const hex = () =>
    Math.floor(random() * 2 ** 48)
      .toString(16)
      .padStart(12, '0')
  const sets = {
    digits: (i) => String(i).padStart(16, '0'),
    sublevels: (i) => `!${['orders', 'sessions', 'users'][i % 3]}!${hex()}`,
    times: (i) => `sensor-${i % 7}/${new Date(1.7e12 + i * 9000).toISOString()}`,
  }
  for (const [name, keyOf] of Object.entries(sets)) {
    const all = Array.from({ length: 160_000 }, (_, i) => keyOf(i)).sort()
    const fences = fencesOf(all.filter((_, i) => i % 16 === 0))
    const { root } = countFences(fences)
    t.true(accuracy(root, fences) > 0.9, `${name}: ${accuracy(root, fences)}`)
    t.true(root.bytes < 3 * fences.count, `${name}: ${root.bytes}`)
  }
})

test('a deep hierarchy of paths needs few nodes', (t) => {
  const trunk = (depth) => Array.from({ length: depth }, (_, level) => `/dir${level}`).join('')
  const fences = fencesOf(Array.from({ length: 3000 }, (_, i) => `${trunk(i % 20)}/${(i * 7919) % 1000}.txt${i}`))
  const { root } = countFences(fences)
  const shares = Array.from({ length: root.nodeCount }, (_, node) => {
    const cells = root.cellsOf(node)
    return (startOf(cells.at(-1)) - startOf(cells[0])) / MAX_START
  })
  const nodesVisited = shares.reduce((sum, share) => sum + share)
  t.true(nodesVisited < 4 && accuracy(root, fences) > 0.8, `${nodesVisited} ${accuracy(root, fences)}`)
})

test('the cost rises with errors and with ties', (t) => {
  const fences = kmerFences(4000)
  const cost = (fitted) => costOf(countFences(fitted).root, fences)
  const [fitted, blurred, blind] = [fences, kmerFences(100), fencesOf(['x'])].map(cost)
  t.true(fitted < blurred && 2 * blurred < blind)
})

test('features have a CDF too', (t) => {
  const { fences } = tableFeatures(4000)
  const root = fitCounted(fences)
  t.true(fences.every((feature, rank) => Math.abs(root.cdf(feature) * fences.length - rank) < 20))
})

test('tables that decrease or are malformed are not monotone', (t) => {
  const { root } = countFences(fencesOf(Array.from({ length: 900 }, (_, i) => `${i % 3}${' stretch'.repeat(9)}${i}`)))
  const changed = (field, at, value) =>
    new Root({ ...structuredClone<RootTables>(root), [field]: root[field].with(at, value) })
  t.true(root.nodeCount > 1 && changed('shapes', 1, 0).isMonotone())
  t.false(changed('cells', 1, cellOf(MAX_START, 0)).isMonotone())
  t.false(changed('cells', 0, cellOf(0, 1)).isMonotone())
  t.false(changed('cells', 0, cellOf(0, MAX_SHAPES)).isMonotone())
  t.false(changed('cells', 0, cellOf(0, MAX_SHAPES + 2)).isMonotone())
  t.false(changed('shapes', 1, 200).isMonotone())
  t.false(changed('shapes', KNOTS - 1, 241).isMonotone())
})
