// Stochastic CDF learning, as in Paulinović's thesis: each step fits a sorted batch of keys to fresh sorted uniform
// labels, with a penalty wherever the output decreases. The root net is trained first, and then the experts it picks.
import * as tf from '@tensorflow/tfjs-core'
import { HIDDEN_UNITS, Rmi, writeInputs } from '../rmi.js'
import { withTensors } from './backend.js'
import type { TrainingRun } from './options.js'

const ROOT_BATCH = 1024
const EXPERT_BATCH = 65_536
/** A stage takes one epoch, or this many steps if that is more. */
const MIN_STEPS = 32
const KEYS_PER_EXPERT = 1000
const MAX_EXPERTS = 10_000
const MONOTONICITY_PENALTY = 1
/** The thesis's settings. TensorFlow.js adds `epsilon` under the square root, so it is the square of PyTorch's. */
const RMSPROP = { rate: 0.01, decay: 0.9, momentum: 0.1, epsilon: 1e-16 }
/** Reading a result back stalls a GPU, so progress is reported once in so many keys. */
const KEYS_PER_REPORT = 16_384

interface Stage {
  batch: number
  variables: tf.Variable[]
  /** Takes a batch's inputs, [key, base]. The function that it returns is differentiated, and gives the CDF, [key, 1]. */
  model: (inputs: tf.Tensor) => () => tf.Tensor
}

/** Trains on keys of `bases` bases, in any order. */
export function trainRmi(keys: Uint32Array, bases: number, { random, onStep }: TrainingRun): Promise<Rmi> {
  return withTensors(async () => {
    const layers = [bases, HIDDEN_UNITS, HIDDEN_UNITS].map((inputs, depth) =>
      denseLayer(inputs, depth < 2 ? HIDDEN_UNITS : 1, random),
    )
    const root = (inputs: tf.Tensor): tf.Tensor =>
      tf.sigmoid(layers[2].apply(tf.relu(layers[1].apply(tf.relu(layers[0].apply(inputs))))))
    const variables = layers.flatMap(({ variables }) => variables)
    await learn(
      keys,
      bases,
      { batch: ROOT_BATCH, variables, model: (inputs) => () => root(inputs) },
      { random, onStep: (share) => onStep(share / 2) },
    )

    const count = Math.min(MAX_EXPERTS, Math.ceil(keys.length / KEYS_PER_EXPERT))
    const experts = tf.variable(firstExperts(count, bases))
    const model: Stage['model'] = (inputs) => {
      const picks = tf.cast(
        tf.clipByValue(tf.floor(tf.mul(tf.squeeze(root(inputs), [1]), count)), 0, count - 1),
        'int32',
      )
      const withBias = tf.pad(
        inputs,
        [
          [0, 0],
          [0, 1],
        ],
        1,
      )
      return () => tf.sigmoid(tf.sum(tf.mul(tf.gather(experts, picks), withBias), 1, true))
    }
    await learn(
      keys,
      bases,
      { batch: EXPERT_BATCH, variables: [experts], model },
      { random, onStep: (share) => onStep((1 + share) / 2) },
    )

    const matrices = await Promise.all(layers.map(({ variables }) => tf.concat(variables).data<'float32'>()))
    return new Rmi({ bases, layers: matrices, experts: await experts.data<'float32'>() })
  })
}

async function learn(keys: Uint32Array, bases: number, stage: Stage, { random, onStep }: TrainingRun): Promise<void> {
  const size = Math.max(2, Math.min(stage.batch, keys.length))
  const steps = Math.max(MIN_STEPS, Math.ceil(keys.length / size))
  const optimizer = tf.train.rmsprop(RMSPROP.rate, RMSPROP.decay, RMSPROP.momentum, RMSPROP.epsilon)
  const earlier = tf.range(0, size - 1, 1, 'int32')
  const later = tf.range(1, size, 1, 'int32')
  const squares = (values: tf.Tensor): tf.Tensor => tf.sum(tf.mul(values, values))
  for (let step = 1; step <= steps; step++) {
    const loss = tf.tidy(() => {
      const { inputs, labels } = drawBatch(keys, bases, size, random)
      const predict = stage.model(inputs)
      const objective = (): tf.Scalar => {
        const cdf = predict()
        const decrease = tf.relu(tf.sub(tf.gather(cdf, earlier), tf.gather(cdf, later)))
        return tf.add(squares(tf.sub(cdf, labels)), tf.mul(squares(decrease), MONOTONICITY_PENALTY))
      }
      return optimizer.minimize(objective, true, stage.variables)!
    })
    if (step % Math.ceil(KEYS_PER_REPORT / size) === 0 || step === steps) {
      await loss.data()
      onStep(step / steps)
    }
    loss.dispose()
  }
}

function drawBatch(keys: Uint32Array, bases: number, size: number, random: () => number): Record<string, tf.Tensor> {
  const drawn = new Uint32Array(size).map(() => keys[Math.floor(random() * keys.length)]).sort()
  const inputs = new Float32Array(size * bases)
  for (let i = 0; i < size; i++) writeInputs(drawn[i], bases, inputs, i * bases)
  const labels = new Float32Array(size).map(random).sort()
  return { inputs: tf.tensor(inputs, [size, bases]), labels: tf.tensor(labels, [size, 1]) }
}

interface DenseLayer {
  variables: tf.Variable[]
  apply: (inputs: tf.Tensor) => tf.Tensor
}

function denseLayer(inputs: number, outputs: number, random: () => number): DenseLayer {
  const draw = (): number => (2 * random() - 1) / Math.sqrt(inputs)
  const [weights, biases] = [inputs, 1].map((rows) =>
    tf.variable(tf.tensor(Float32Array.from({ length: rows * outputs }, draw), [rows, outputs])),
  )
  return { variables: [weights, biases], apply: (x) => tf.add(tf.matMul(x, weights), biases) }
}

/** Each expert starts by repeating the root's estimate for the keys that it is given. */
function firstExperts(count: number, bases: number): tf.Tensor {
  const experts = new Float32Array(count * (bases + 1))
  for (let i = 0; i < count; i++) experts[i * (bases + 1) + bases] = Math.log((i + 0.5) / (count - i - 0.5))
  return tf.tensor(experts, [count, bases + 1])
}
