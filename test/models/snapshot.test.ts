import { readFileSync } from 'node:fs'
import test from 'ava'
import protobuf from 'protobufjs'
import { ByteBuffer } from '../../src/codec/bytes.js'
import { countFences } from '../../src/models/counted.js'
import { Root } from '../../src/models/root.js'
import { decodeModel, encodeModel } from '../../src/models/snapshot.js'
import { fencesOf } from '../support/features.js'

const { root } = countFences(fencesOf(Array.from({ length: 2000 }, (_, i) => `${i % 3}${' stretch'.repeat(9)}${i}`)))
const model = { root, provenance: { kind: 'tables', seed: 7, device: 'GPU', cost: 30 } }
const bytes = encodeModel(model, 1234)

test('a snapshot gives back its model', (t) => {
  t.deepEqual(decodeModel(bytes, 1234, 'a.model'), model)
})

test('a snapshot decodes from the schema alone', (t) => {
  const schema = protobuf.parse(readFileSync('proto/model.proto', 'utf8')).root.lookupType('ModelSnapshot')
  const snapshot = schema.toObject(schema.decode(bytes))
  t.deepEqual(snapshot.provenance, model.provenance)
  t.deepEqual(snapshot.root.cells, [...model.root.cells])
})

test('a damaged, foreign or decreasing snapshot is refused', (t) => {
  const decreasing = new Root(structuredClone(model.root))
  decreasing.cells.reverse()
  const flipped = Buffer.from(bytes.with(50, bytes[50] ^ 1))
  for (const bad of [flipped, encodeModel(model, 1), encodeModel({ ...model, root: decreasing }, 1234)]) {
    t.throws(() => decodeModel(bad, 1234, 'a.model'), { code: 'LEVEL_CORRUPTION', message: /^a.model is damaged/ })
  }
})

test('the tables mean what the schema says', (t) => {
  const straight = Array.from({ length: 17 }, (_, knot) => 15 * knot)
  const letters = Buffer.from('bd')
  const codeOf = (byte) => 2 * letters.filter((letter) => letter < byte).length + +letters.includes(byte)
  const quarter = 2 ** 30
  // Keys start with "k". Then "b" leads to a cell with a steep shape, and "d" to a node that checks for "dx".
  const byHand = new Root({
    nodes: Int32Array.from(
      [
        [0, 1, 0, 0, 29, 29, 0, 0],
        [1, 3, 0, 1, 30, 30, 0, 3],
        [0, 0, 0, 1, 0, 0, 0, 5],
      ].flat(),
    ),
    prefixes: Buffer.from('kdx'),
    positions: Int32Array.of(1 << 8),
    alphabets: Uint8Array.from({ length: 256 }, (_, byte) => codeOf(byte)),
    cells: Int32Array.of(1, quarter + 256 + 1, 3 * quarter, quarter, 2 * quarter),
    shapes: Uint8Array.of(...straight, ...straight.map((knot) => Math.min(240, 4 * knot))),
  })
  const cdf = (key) => byHand.placeOf(ByteBuffer.from(Buffer.from(key, 'latin1')).view, 0, key.length) / 2 ** 30
  const expected = { j: 0, ka: 0, 'kb ': 0.125, kc: 0.25, kdw: 0.25, 'kdx\x80': 0.375, kdy: 0.75, ke: 0.75, l: 1 }
  t.true(byHand.isMonotone())
  for (const [key, share] of Object.entries(expected)) t.true(Math.abs(cdf(key) - share) < 1e-5, `${key}: ${cdf(key)}`)
})
