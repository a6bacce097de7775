// Trains the shapes of `../shapes.ts`. In each round every cell takes the shape nearest to its own CDF, and gradient
// steps then lower the cost of the cells that have taken each.
import * as tf from '@tensorflow/tfjs-core'
import type { Counted } from '../counted.js'
import { OFFSET_BITS, STEPS } from '../root.js'
import type { FilledCell } from '../shapes.js'
import { withTensors } from './backend.js'
import type { TrainingRun } from './options.js'

const ROUNDS = 12
const STEPS_PER_ROUND = 6
const LEARNING_RATE = 0.05
/** A lookup starts to pay where the root is out by one leaf, and pays in full at two. This is the middle, squared. */
const MISSING_ERROR = 2.25
const MISS_SHARPNESS = 1.5
/** The slow rise of the cost beyond that. It also gives a gradient where the sigmoid has none. */
const DISTANCE_WEIGHT = 0.02
/** Keeps the logit of a step that starts with no keys within reach of the optimizer. */
const LEAST_SHARE = 0.003

/** Each has a row for each cell. */
interface Targets {
  /** The share of the cell's keys below the end of each step. */
  cdfs: Float32Array
  /** The leaves near the end of each step. */
  weights: Float32Array
  /** The cell's leaves. */
  widths: Float32Array
}

/** Returns `count` shapes, each as the share of a cell's keys in every step. */
export function trainShapes(
  counted: Counted,
  cells: FilledCell[],
  count: number,
  { random, onStep }: TrainingRun,
): Promise<Float32Array> {
  const targets = targetsOf(cells, counted.offsets)
  return withTensors(async () => {
    const [cdfs, weights, widths] = [targets.cdfs, targets.weights, targets.widths].map((rows) =>
      tf.tensor(rows, [cells.length, rows.length / cells.length]),
    )
    const logits = tf.variable(firstLogits(targets.cdfs, count, random))
    // A running sum of a softmax cannot decrease.
    const runningSum = tf.cast(tf.lessEqual(tf.reshape(tf.range(0, STEPS), [STEPS, 1]), tf.range(0, STEPS)), 'float32')
    const shapes = (): tf.Tensor => tf.matMul(tf.softmax(logits), runningSum)
    const optimizer = tf.train.adam(LEARNING_RATE)
    for (let round = 1; round <= ROUNDS; round++) {
      const taken = tf.tidy(() => nearestShapes(shapes(), cdfs, weights))
      const cost = (): tf.Scalar => softCost(tf.mul(tf.sub(tf.gather(shapes(), taken), cdfs), widths), weights)
      for (let step = 0; step < STEPS_PER_ROUND; step++) optimizer.minimize(cost)
      // A GPU works behind a queue; reading waits for it.
      await taken.data()
      taken.dispose()
      onStep(round / ROUNDS)
    }
    return tf.softmax(logits).data<'float32'>()
  })
}

/** `errorCost`, with its corners rounded, summed over errors that are counted in leaves. */
function softCost(errors: tf.Tensor, weights: tf.Tensor): tf.Scalar {
  const squares = tf.mul(errors, errors)
  const misses = tf.sigmoid(tf.mul(tf.sub(squares, MISSING_ERROR), MISS_SHARPNESS))
  return tf.sum(tf.mul(tf.add(misses, tf.mul(squares, DISTANCE_WEIGHT)), weights))
}

/** By weighted squared distance, which for all cells and shapes is two products of matrices. */
function nearestShapes(shapes: tf.Tensor, cdfs: tf.Tensor, weights: tf.Tensor): tf.Tensor {
  // The wasm backend multiplies with SIMD only when neither factor is flagged as transposed.
  const columns = tf.transpose(shapes)
  const agreement = tf.matMul(tf.mul(tf.mul(weights, cdfs), 2), columns)
  return tf.argMax(tf.sub(agreement, tf.matMul(weights, tf.mul(columns, columns))), 1)
}

function targetsOf(cells: FilledCell[], offsets: Int32Array): Targets {
  const cdfs = new Float32Array(cells.length * STEPS)
  const weights = new Float32Array(cells.length * STEPS)
  cells.forEach((cell, row) => {
    const ranks = ranksAtKnots(cell, offsets)
    for (let step = 0; step < STEPS; step++) {
      cdfs[row * STEPS + step] = (ranks[step + 1] - cell.low) / (cell.high - cell.low)
      weights[row * STEPS + step] = ((ranks[step + 2] ?? cell.high) - ranks[step]) / 2
    }
  })
  return { cdfs, weights, widths: Float32Array.from(cells, ({ low, high }) => high - low) }
}

/** Read off the line that joins the cell's start, its fences and its end. */
function ranksAtKnots({ from, to, low, high }: FilledCell, offsets: Int32Array): number[] {
  const ranks = [low]
  for (let knot = 1, next = from; knot < STEPS; knot++) {
    const offset = (knot / STEPS) * 2 ** OFFSET_BITS
    while (next < to && offsets[next] < offset) next++
    const [leftOffset, left] = next === from ? [0, low] : [offsets[next - 1], next - 1]
    const [rightOffset, right] = next === to ? [2 ** OFFSET_BITS, high] : [offsets[next], next]
    const rank = left + ((right - left) * (offset - leftOffset)) / (rightOffset - leftOffset)
    ranks.push(Math.max(ranks[knot - 1], Math.min(high, rank)))
  }
  return [...ranks, high]
}

/** Each shape starts as that of one cell. */
function firstLogits(cdfs: Float32Array, count: number, random: () => number): tf.Tensor {
  const logits = new Float32Array(count * STEPS)
  for (let shape = 0; shape < count; shape++) {
    const cdf = cdfs.subarray(Math.floor((random() * cdfs.length) / STEPS) * STEPS)
    for (let step = 0; step < STEPS; step++) {
      logits[shape * STEPS + step] = Math.log(cdf[step] - (cdf[step - 1] ?? 0) + LEAST_SHARE)
    }
  }
  return tf.tensor(logits, [count, STEPS])
}
