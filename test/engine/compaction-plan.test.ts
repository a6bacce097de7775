import test from 'ava'
import { isCleanTable, pickRuns, planMerge } from '../../src/engine/compaction/plan.js'
import { ClassList } from '../../src/engine/rows/classes.js'
import { spanning } from '../../src/engine/rows/key-range.js'
import { Run } from '../../src/engine/table/run.js'

const MIB = 1 << 20

function picked(sizes, busyPlaces = []) {
  const runs = sizes.map((bytes, place) => ({ bytes, place }))
  return pickRuns(runs, new Set(busyPlaces.map((place) => runs[place])))?.map(({ place }) => place)
}

test('runs are merged when four or more neighbours are alike, or when there are too many', (t) => {
  t.is(picked([1, 1, 1]), undefined)
  t.is(picked([1000, 100, 10, 1]), undefined)
  t.deepEqual(picked([100, 4, 1, 1, 1, 1]), [1, 2, 3, 4, 5])
  t.deepEqual(picked([1, 1, 1, 1, 1, 1], [4]), [0, 1, 2, 3])
  t.deepEqual(picked(Array.from({ length: 13 }, (_, place) => 4 ** (13 - place))), [9, 10, 11, 12])
})

function table(first, last, bytes, footer = {}) {
  const entry = { firstKey: Buffer.from(first), lastKey: Buffer.from(last), bytes, savedBytes: 0, rows: 10 }
  return {
    entry,
    span: spanning(entry.firstKey, entry.lastKey),
    footer: { formatVersion: 2, deletes: 0, classIds: [0], ...footer },
  }
}

function steps(runs, keepDeletes = false) {
  const plan = planMerge(
    { runs: runs.map((tables) => new Run(tables)), range: {} },
    (table) => isCleanTable(table, new ClassList([]), keepDeletes),
    1,
  )
  return plan.map(({ keep, range }) =>
    keep ? `keep ${keep.entry.firstKey}` : `${range.from ?? ''}..${range.to ?? ''}`,
  )
}

test('a large, clean table that overlaps nothing is kept, and the rest are merged', (t) => {
  const older = [table('a', 'c', MIB), table('h', 'k', 8 * MIB), table('x', 'y', MIB)]
  t.deepEqual(steps([older, [table('b', 'd', MIB), table('z', 'z', MIB)]]), ['..h', 'keep h', 'k\0..'])
})

test('a table is rewritten for its deletes, a removed class, or its format', (t) => {
  t.deepEqual(steps([[table('a', 'c', MIB)]]), ['keep a'])
  t.deepEqual(steps([[table('a', 'c', MIB, { deletes: 1 })]], true), ['keep a'])
  for (const footer of [{ deletes: 1 }, { classIds: [0, 7] }, { formatVersion: 1 }])
    t.deepEqual(steps([[table('a', 'c', MIB, footer)]]), ['..'])
})
