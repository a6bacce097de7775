import { seededRandom } from '../../src/models/random.js'

/** The features of a table of `leaves` leaves: its fences, and two samples of its keys. Bases are 70% A or T. */
export function tableFeatures(leaves, seed = 1) {
  const random = seededRandom(seed)
  const base = () => [0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3][Math.floor(random() * 20)]
  let feature = 0
  const keys = new Int32Array(leaves * 64).map(() => (feature = ((feature << 2) | base()) & (2 ** 30 - 1))).sort()
  const sample = () => new Int32Array(leaves * 16).map(() => keys[Math.floor(random() * keys.length)])
  return { fences: keys.filter((_, i) => i % 64 === 0), sample: sample(), heldOut: sample() }
}

export function trainingRun(seed = 1, onStep = (_share) => {}) {
  return { random: seededRandom(seed), onStep }
}
