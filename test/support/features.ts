import { Column } from '../../src/codec/column.js'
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

/** Keys as a sorted column. A string's characters are its bytes. */
export function fencesOf(keys) {
  return Column.of(keys.map((key) => Buffer.from(key, 'latin1')).sort((a, b) => a.compare(b)))
}

/** The fences of `tableFeatures`, as keys of four bytes. */
export function kmerFences(leaves, seed = 1) {
  const keyOf = (feature) => Buffer.from((feature * 4).toString(16).padStart(8, '0'), 'hex')
  return Column.of(Array.from(tableFeatures(leaves, seed).fences, keyOf))
}

export function trainingRun(seed = 1, onStep = (_share) => {}) {
  return { random: seededRandom(seed), onStep }
}
