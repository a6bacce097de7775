// The two-stage recursive model index of Paulinović's thesis, evaluated without TensorFlow.
import { FENCES_PER_CELL } from './counted.js'
import { FEATURE_BITS } from './features.js'
import { Grid } from './grid.js'
import { cellOf, endOfNodes, MAX_START, Root, STRAIGHT } from './root.js'

export const HIDDEN_UNITS = 32

/** Each matrix has a row for each input, and a last row of biases. */
export interface RmiWeights {
  /** How many bases, of two bits each, a key has. */
  bases: number
  /** The root net: two hidden layers and an output. */
  layers: Float32Array[]
  /** A linear model for each expert: its weights, then its bias. */
  experts: Float32Array
}

/** Writes a key's inputs: its base codes, centred on zero. */
export function writeInputs(key: number, bases: number, inputs: Float32Array, at: number): void {
  for (let base = 0; base < bases; base++) inputs[at + base] = ((key >>> (2 * (bases - 1 - base))) & 3) - 1.5
}

export class Rmi {
  private readonly inputs: Float32Array
  private readonly first = new Float32Array(HIDDEN_UNITS)
  private readonly second = new Float32Array(HIDDEN_UNITS)

  constructor(readonly weights: RmiWeights) {
    this.inputs = new Float32Array(weights.bases)
  }

  /** The estimated share of keys below this one. It may decrease as keys increase. */
  cdf(key: number): number {
    const { inputs, first, second } = this
    const { bases, layers, experts } = this.weights
    writeInputs(key, bases, inputs, 0)
    hiddenLayer(inputs, layers[0], first)
    hiddenLayer(first, layers[1], second)
    const count = experts.length / (bases + 1)
    const expert = Math.min(count - 1, Math.floor(outputUnit(second, layers[2], 0) * count))
    return outputUnit(inputs, experts, expert * (bases + 1))
  }

  /**
   * The root of one node that is nearest to this model, over keys with this prefix and these sorted features. It is
   * undefined if the model has diverged. Sorting its outputs makes them monotone.
   */
  compile(prefix: Uint8Array, features: Int32Array): Root | undefined {
    const all = { from: 0, to: features.length, low: 0, high: MAX_START }
    const { shift, leastCell, count } = new Grid(features, all, FENCES_PER_CELL)
    const starts = Float64Array.from({ length: count }, (_, cell) => this.cdf((leastCell + cell) << shift)).sort()
    if (!starts.every(Number.isFinite)) return undefined
    const node = [0, prefix.length, 0, 0, FEATURE_BITS, shift, leastCell, 0]
    return new Root({
      nodes: Int32Array.from([...node, ...endOfNodes(0, count + 1)]),
      prefixes: prefix,
      positions: new Int32Array(0),
      alphabets: new Uint8Array(0),
      cells: Int32Array.from([...starts, 1], (start) => cellOf(Math.round(start * MAX_START), 0)),
      shapes: STRAIGHT,
    })
  }
}

/** Four units at a time, so that their sums overlap in the processor. */
function hiddenLayer(inputs: Float32Array, weights: Float32Array, outputs: Float32Array): void {
  for (let unit = 0; unit < HIDDEN_UNITS; unit += 4) {
    let [a, b, c, d] = [0, 0, 0, 0]
    let at = unit
    for (let i = 0; i < inputs.length; i++, at += HIDDEN_UNITS) {
      const input = inputs[i]
      a += input * weights[at]
      b += input * weights[at + 1]
      c += input * weights[at + 2]
      d += input * weights[at + 3]
    }
    outputs[unit] = relu(a + weights[at])
    outputs[unit + 1] = relu(b + weights[at + 1])
    outputs[unit + 2] = relu(c + weights[at + 2])
    outputs[unit + 3] = relu(d + weights[at + 3])
  }
}

function outputUnit(inputs: Float32Array, weights: Float32Array, at: number): number {
  let sum = weights[at + inputs.length]
  for (let i = 0; i < inputs.length; i++) sum += inputs[i] * weights[at + i]
  return 1 / (1 + Math.exp(-sum))
}

/** The sign of a sum cannot be predicted, so this takes no branch. */
function relu(x: number): number {
  return (x + Math.abs(x)) / 2
}
