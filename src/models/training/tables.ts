// Trains the experts of `../experts.ts`. In each round, cells share themselves out among the experts that suit them
// best, and gradient steps then shape each expert to its cells.
//
// The loss stands in for the comparisons that a cell costs, less a constant: the keys that an expert sends to odd
// slots, plus a leaf's worth for each fence that it does not. That is one product of matrices for all cells and experts.
import * as tf from '@tensorflow/tfjs-core'
import { BINS, type Cells } from '../cells.js'
import { SLOTS_PER_FENCE } from '../directory.js'
import { aimedSteps, CELL_PHASE, GROUPS } from '../experts.js'
import { STEPS } from '../root.js'
import { withTensors } from './backend.js'
import type { TrainingRun } from './options.js'

/** One expert in each group for so many fences keeps the experts at nine bytes a leaf, or less. */
const FENCES_PER_EXPERT = 32
const MIN_GROUP_SIZE = 8
const MAX_GROUP_SIZE = 128
const CELLS_PER_EXPERT = 8
/** Twice as many rounds gain under 2% more. */
const ROUNDS = 10
const STEPS_PER_ROUND = 8
const LEARNING_RATE = 0.06
/** How steeply "in an odd slot" rises at a slot's edge. A hard edge would have no gradient. */
const EDGE_SHARPNESS = 4
/** How strongly a cell prefers the expert that costs it least. */
const PREFERENCE = 50
/** Keeps the logit of a step that starts with no slots within reach of the optimizer. */
const LEAST_WEIGHT = 0.01

/** Draws the cells of one group at random. It gives undefined where the table has none. */
type Draw = () => number | undefined

/** Returns each expert's weights for the steps of a cell, group after group. */
export function trainExperts(cells: Cells, { random, onStep }: TrainingRun): Promise<Float32Array> {
  const wanted = Math.floor(cells.positions.length / FENCES_PER_EXPERT)
  const size = Math.min(MAX_GROUP_SIZE, Math.max(MIN_GROUP_SIZE, wanted))
  const draws = drawsByGroup(cells, random)
  return withTensors(async () => {
    const logits = tf.variable(firstLogits(cells, draws, size, random))
    const inOddSlot = oddSlotModel(logits, size)
    const optimizer = tf.train.adam(LEARNING_RATE)
    for (let round = 1; round <= ROUNDS; round++) {
      const stakes = tf.tidy(() => shareOut(drawStakes(cells, draws, size * CELLS_PER_EXPERT), inOddSlot()))
      for (let step = 0; step < STEPS_PER_ROUND; step++) optimizer.minimize(() => tf.sum(tf.mul(inOddSlot(), stakes)))
      // A GPU works behind a queue; reading waits for it.
      await stakes.data()
      stakes.dispose()
      onStep(round / ROUNDS)
    }
    return tf.softmax(logits).data<'float32'>()
  })
}

function drawsByGroup(cells: Cells, random: () => number): Draw[] {
  const groups = Array.from({ length: GROUPS }, (): number[] => [])
  for (let cell = 0; cell < cells.cells; cell++) groups[cells.fenceCount(cell) - 1]?.push(cell)
  return groups.map((members) => () => members[Math.floor(random() * members.length)])
}

/** Each expert starts aimed at the fences of one of its group's cells. */
function firstLogits(cells: Cells, draws: Draw[], size: number, random: () => number): tf.Tensor {
  const logits = new Float32Array(GROUPS * size * STEPS)
  for (let expert = 0; expert < GROUPS * size; expert++) {
    const group = Math.floor(expert / size)
    const cell = draws[group]()
    const fences =
      cell === undefined ? Float64Array.from({ length: group + 1 }, random).sort() : cells.positionsIn(cell)
    aimedSteps(fences).forEach((weight, step) => (logits[expert * STEPS + step] = Math.log(weight + LEAST_WEIGHT)))
  }
  return tf.tensor(logits, [GROUPS * size, STEPS])
}

/** How far each expert puts each bin in an odd slot, from 0 to 1: [group, expert, bin]. Softmax keeps it monotone. */
function oddSlotModel(logits: tf.Tensor, size: number): () => tf.Tensor {
  const stepAtBin = tf.mul(tf.range(0.5, BINS), STEPS / BINS)
  const stepBelowBin = tf.clipByValue(tf.sub(stepAtBin, tf.reshape(tf.range(0, STEPS), [STEPS, 1])), 0, 1)
  const slots = tf.reshape(tf.mul(tf.range(1, GROUPS + 1), SLOTS_PER_FENCE), [GROUPS, 1, 1])
  return () => {
    const cdf = tf.reshape(tf.matMul(tf.softmax(logits), stepBelowBin), [GROUPS, size, BINS])
    const slot = tf.add(tf.mul(cdf, slots), CELL_PHASE)
    return tf.sigmoid(tf.mul(tf.sin(tf.mul(slot, Math.PI)), -EDGE_SHARPNESS))
  }
}

/** What it costs to put each bin of a batch of cells in an odd slot: [group, cell, bin]. */
function drawStakes(cells: Cells, draws: Draw[], batch: number): tf.Tensor {
  const stakes = new Float32Array(GROUPS * batch * BINS)
  for (let i = 0; i < GROUPS * batch; i++) {
    const cell = draws[Math.floor(i / batch)]()
    if (cell === undefined) continue
    stakes.set(cells.mass.subarray(cell * BINS, (cell + 1) * BINS), i * BINS)
    for (const position of cells.positionsIn(cell)) stakes[i * BINS + Math.floor(position * BINS)]--
  }
  return tf.tensor(stakes, [GROUPS, batch, BINS])
}

/** Adds up the stakes of the cells that prefer each expert: [group, expert, bin]. */
function shareOut(stakes: tf.Tensor, inOddSlot: tf.Tensor): tf.Tensor {
  const swap = (matrices: tf.Tensor): tf.Tensor => tf.transpose(matrices, [0, 2, 1])
  // The wasm backend multiplies with SIMD only when neither factor is flagged as transposed.
  const shares = tf.softmax(tf.matMul(stakes, swap(tf.mul(inOddSlot, -PREFERENCE))))
  return swap(tf.matMul(swap(stakes), shares))
}
