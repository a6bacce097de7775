import * as tf from '@tensorflow/tfjs-core'
import test from 'ava'
import { fitModel, measure } from '../../src/models/fit.js'
import { useBackend } from '../../src/models/training/backend.js'
import { trainRmi } from '../../src/models/training/rmi.js'
import { trainRoot } from '../../src/models/training/train.js'
import { fencesOf, kmerFences, tableFeatures, trainingRun } from '../support/features.js'

const { sample, heldOut } = tableFeatures(3000)
const small = kmerFences(200)
const made = { kind: 'tables', seed: 1, device: 'test' }

test.before(() => useBackend('wasm'))

test.serial('trained shapes beat straight lines for few bytes, and suit the cells of another table', async (t) => {
  const fences = kmerFences(8000)
  const counted = fitModel(fences)
  const trained = measure(await trainRoot('tables', fences, trainingRun()), made, fences)
  t.true(trained.provenance.cost < counted.provenance.cost - 1)
  t.true(trained.root.bytes < 1.6 * counted.root.bytes)

  const other = kmerFences(11_000, 2)
  const refitted = fitModel(other, [trained])
  t.like(refitted.provenance, made)
  t.true(refitted.provenance.cost < fitModel(other).provenance.cost - 1)
})

test.serial('text keys gain too', async (t) => {
  const fences = fencesOf(Array.from({ length: 8000 }, (_, i) => `log/${new Date(1.7e12 + i * 977_000).toISOString()}`))
  const trained = measure(await trainRoot('tables', fences, trainingRun()), made, fences)
  t.true(trained.provenance.cost < fitModel(fences).provenance.cost - 0.5)
})

test.serial('a seed decides the result', async (t) => {
  const train = (seed) => trainRoot('tables', small, trainingRun(seed))
  t.deepEqual(await train(1), await train(1))
  t.notDeepEqual(await train(1), await train(2))
})

test.serial("the thesis's model learns the CDF", async (t) => {
  const skew = (feature) => (feature / 2 ** 30) ** 3 * 2 ** 30
  const rmi = await trainRmi(Uint32Array.from(sample.subarray(0, 20_000), skew), 15, trainingRun())
  const sorted = heldOut.map(skew).sort()
  const error = (cdf) => sorted.reduce((sum, key, rank) => sum + Math.abs(cdf(key) - rank / sorted.length), 0)
  t.true(error((key) => rmi.cdf(key)) < 0.4 * error((key) => key / 2 ** 30))
})

for (const kind of ['tables', 'rmi']) {
  test.serial(`${kind}: a table of one key trains`, async (t) => {
    t.true((await trainRoot(kind, fencesOf(['key']), trainingRun())).isMonotone())
  })

  test.serial(`${kind}: training that is stopped leaves no tensor behind`, async (t) => {
    const stop = () => {
      throw new Error('stopped')
    }
    await t.throwsAsync(trainRoot(kind, small, trainingRun(1, stop)), { message: 'stopped' })
    t.is(tf.memory().numTensors, 0)
  })

  test.serial(`${kind}: training that diverges gives no root`, async (t) => {
    const poison = () => {
      for (const variable of Object.values(tf.engine().registeredVariables))
        variable.assign(tf.fill(variable.shape, NaN))
    }
    t.is(await trainRoot(kind, small, trainingRun(1, poison)), undefined)
  })
}

test.serial('each gradient agrees with finite differences', (t) => {
  const matrix = tf.tensor([0.3, -0.7, 0.5, 0.9, -0.2, 0.4], [2, 3])
  const row = tf.tensor([0.8, -0.6, 0.1], [1, 3])
  const cases = {
    broadcast: [row, (x) => tf.sub(tf.mul(tf.add(x, matrix), x), tf.sub(matrix, x))],
    product: [matrix, (x) => tf.matMul(x, tf.reshape(x, [3, 2]))],
    sums: [matrix, (x) => tf.add(tf.sum(x, 1, true), tf.sum(x, 0))],
    gather: [matrix, (x) => tf.gather(x, [1, 0, 1])],
    curves: [matrix, (x) => tf.softmax(tf.add(tf.relu(x), tf.sigmoid(x)))],
  }
  for (const [name, [x, apply]] of Object.entries(cases)) {
    const loss = (input) => tf.sum(tf.mul(apply(input), apply(input)))
    const at = (i, by) => loss(tf.tensor(x.dataSync().with(i, x.dataSync()[i] + by), x.shape)).arraySync()
    const gradient = tf.grad(loss)(x).dataSync()
    gradient.forEach((slope, i) => t.true(Math.abs(slope - (at(i, 0.005) - at(i, -0.005)) / 0.01) < 0.002, name))
  }
})
