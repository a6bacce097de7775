import { readFileSync } from 'node:fs'
import test from 'ava'
import protobuf from 'protobufjs'
import { fitModel } from '../../src/models/fit.js'
import { coarseEntry, Root } from '../../src/models/root.js'
import { decodeModel, encodeModel } from '../../src/models/snapshot.js'
import { tableFeatures } from '../support/features.js'

const { fences, sample } = tableFeatures(2000)
const model = { root: fitModel(fences, sample).root, provenance: { kind: 'tables', seed: 7, device: 'GPU', cost: 0.3 } }
const bytes = encodeModel(model, 1234)

test('a snapshot gives back its model', (t) => {
  t.deepEqual(decodeModel(bytes, 1234, 'a.model'), model)
})

test('a snapshot decodes from the schema alone', (t) => {
  const schema = protobuf.parse(readFileSync('proto/model.proto', 'utf8')).root.lookupType('ModelSnapshot')
  const snapshot = schema.toObject(schema.decode(bytes))
  t.deepEqual(snapshot.provenance, model.provenance)
  t.deepEqual(snapshot.root.coarse, [...model.root.coarse])
})

test('a damaged, foreign or decreasing snapshot is refused', (t) => {
  const decreasing = new Root(structuredClone(model.root))
  decreasing.coarse.reverse()
  const flipped = Buffer.from(bytes.with(50, bytes[50] ^ 1))
  for (const bad of [flipped, encodeModel(model, 1), encodeModel({ ...model, root: decreasing }, 1234)]) {
    t.throws(() => decodeModel(bad, 1234, 'a.model'), { code: 'LEVEL_CORRUPTION', message: /^a.model is damaged/ })
  }
})

test('the tables mean what the schema says', (t) => {
  const even = Array.from({ length: 17 }, (_, step) => step * 2048)
  const fine = Uint16Array.from([...even, ...even.map((_, step) => (step === 0 ? 0 : 32_768))])
  const coarse = Uint32Array.of(coarseEntry(0, 0), coarseEntry(1, 1), coarseEntry(4, 0))
  const root = new Root({ shift: 8, firstCell: 2, coarse, fine, experts: 0 })
  const cdf = [511, 512, 640, 768, 776, 784, 1024].map((feature) => root.cdf(feature))
  t.deepEqual(cdf, [0, 0, 0.125, 0.25, 0.625, 1, 1])
})
