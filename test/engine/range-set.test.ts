import test from 'ava'
import fc from 'fast-check'
import { ByteBuffer } from '../../src/codec/bytes.js'
import { contains } from '../../src/engine/rows/key-range.js'
import { RangeSet } from '../../src/engine/rows/range-set.js'

const KEYS = ['', '\0', 'a', 'a\0', 'ab', 'b', 'c', 'd', 'e'].map((key) => Buffer.from(key))
const bound = fc.option(fc.constantFrom(...KEYS), { nil: undefined })
const range = fc.record({ from: bound, to: bound })

test('a set of ranges holds the keys that were added last, and its gaps hold the others', (t) => {
  const agrees = fc.property(fc.array(fc.tuple(fc.boolean(), range)), range, (changes, asked) => {
    let built = RangeSet.NONE
    for (const [adds, range] of changes) built = adds ? built.plus(range) : built.minus(range)
    const set = RangeSet.withBounds(built.bounds)
    const inside = KEYS.filter((key) => changes.findLast(([, range]) => contains(range, key))?.[0])
    const outside = KEYS.filter((key) => contains(asked, key) && !inside.includes(key))
    t.deepEqual(
      KEYS.filter((key) => set.has(ByteBuffer.from(key).view, 0, key.length)),
      inside,
    )
    for (const reverse of [false, true]) {
      const gaps = Array.from(set.gapsIn(asked, reverse), (gap) => KEYS.filter((key) => contains(gap, key)))
      t.deepEqual((reverse ? gaps.toReversed() : gaps).flat(), outside)
    }
    t.is(set.covers(asked), outside.length === 0)
    if (KEYS.some((key) => contains(asked, key)))
      t.is(
        set.touches(asked),
        inside.some((key) => contains(asked, key)),
      )
  })
  fc.assert(agrees, { seed: 1, numRuns: 2000 })
})
