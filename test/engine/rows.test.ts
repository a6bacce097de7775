// The leaf format and the merging scan, each by itself.
import test from 'ava'
import fc from 'fast-check'
import { ByteBuffer } from '../../src/codec/bytes.js'
import { APPEND, BYTES_ENCODER, DELETE, PLAIN_SCHEMA, PUT, Rows, WriteBatch } from '../../src/engine/index.js'
import { Memtable } from '../../src/engine/memtable/memtable.js'
import { Scan } from '../../src/engine/read/scan.js'
import { ClassList } from '../../src/engine/rows/classes.js'
import { Leaf } from '../../src/engine/table/leaf.js'
import { leafEnd, writeLeaf } from '../../src/engine/table/leaf-writer.js'
import { LATEST, Version } from '../../src/engine/version/version.js'

const listed = ({ keys, values, tags }, from, to) =>
  Array.from({ length: to - from }, (_, i) => [
    keys.copy(from + i).toString(),
    tags[from + i],
    values.copy(from + i).toString(),
  ])

test('a leaf gives back its rows, and finds each key or its place', (t) => {
  const text = (maxLength) => fc.string({ unit: fc.constantFrom('\0', 'a', 'b'), maxLength })
  const row = fc.tuple(text(7), fc.constantFrom(APPEND, 300, 70_000, 2 ** 25), text(12))
  const roundTrip = fc.property(
    text(9),
    fc.array(row, { minLength: 1, size: 'large' }),
    text(7),
    (prefix, given, other) => {
      const rows = new Rows()
      for (const [key, tag, value] of given.toSorted(([a], [b]) => Buffer.compare(Buffer.from(a), Buffer.from(b)))) {
        rows.keys.data.appendText(prefix + key)
        rows.values.data.appendText(value)
        rows.endRow(tag)
      }
      const [bytes, leaf, decoded] = [new ByteBuffer(), new Leaf(), new Rows()]
      const expected = listed(rows, 0, leafEnd(rows, 0))
      writeLeaf(rows, 0, expected.length, bytes)
      leaf.open(bytes, 0)
      leaf.decode(0, leaf.rows, decoded)
      t.deepEqual(listed(decoded, 0, decoded.count), expected)
      for (const key of [other, prefix + other, ...expected.map(([stored]) => stored)]) {
        const place = expected.filter(([stored]) => stored < key).length
        const found = leaf.find(ByteBuffer.from(Buffer.from(key)).view, 0, key.length)
        t.is(found, expected[place]?.[0] === key ? place : ~place)
      }
    },
  )
  fc.assert(roundTrip, { seed: 1 })
})

/** Each list of rows is a memtable, oldest first. Class 1 is live, and any other was removed. */
function batchesOf(sources, options) {
  const memtables = sources.map((rows) => {
    const batch = new WriteBatch()
    for (const [key, tag, value = ''] of rows) batch.add(BYTES_ENCODER, tag, Buffer.from(key), Buffer.from(value))
    return new Memtable(batch.rows)
  })
  const classes = new ClassList([{ id: 1, name: 'live', ingested: false }])
  const scan = new Scan(new Version({ schema: PLAIN_SCHEMA, classes, memtables }), LATEST, options)
  const batches = []
  while (scan.next()) batches.push({ rows: listed(scan.rows, scan.from, scan.to), omitted: scan.omitted })
  return batches
}

test('a scan hides what is replaced, deleted or removed, in either direction', (t) => {
  const sources = [
    [
      ['a', PUT, 'old'],
      ['b', PUT, 'old'],
      ['c', APPEND + 1, 'first'],
      ['d', APPEND + 2, 'removed'],
    ],
    [
      ['a', PUT, 'new'],
      ['b', DELETE],
      ['c', APPEND, 'second'],
    ],
  ]
  const rowsOf = (options) => batchesOf(sources, options).flatMap(({ rows }) => rows)
  const visible = [
    ['a', PUT, 'new'],
    ['c', APPEND + 1, 'first'],
    ['c', APPEND, 'second'],
  ]
  t.deepEqual(rowsOf({}), visible)
  t.deepEqual(rowsOf({ reverse: true }), visible.toReversed())
  t.deepEqual(rowsOf({ keepDeletes: true }), visible.toSpliced(1, 0, ['b', DELETE, '']))
  t.deepEqual(rowsOf({ range: { from: Buffer.from('b') }, values: 'none' }), [
    ['c', APPEND + 1, ''],
    ['c', APPEND, ''],
  ])
})

test('a huge key is whole in one batch, abridged in one, or streamed in several', (t) => {
  const part = 'x'.repeat(100_000)
  const sources = [Array.from({ length: 20 }, (_, i) => ['huge', APPEND + (i % 3), part]), [['later', PUT, 'y']]]
  const bytesOf = (values) =>
    batchesOf(sources, { values }).flatMap(({ rows, omitted }) => {
      const given = rows.reduce((sum, [key, , value]) => sum + (key === 'huge' ? value.length : 0), 0)
      return given === 0 ? [] : [[given, omitted && [...omitted].sort(([a], [b]) => a - b)]]
    })
  t.deepEqual(bytesOf('whole'), [[1_400_000, undefined]])
  t.deepEqual(bytesOf('abridged'), [
    [
      600_000,
      [
        [APPEND, 400_000],
        [APPEND + 1, 400_000],
      ],
    ],
  ])
  t.deepEqual(
    bytesOf('streamed').map(([given]) => given),
    [600_000, 600_000, 200_000],
  )
})
