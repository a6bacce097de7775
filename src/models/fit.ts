import { Cells } from './cells.js'
import { fitCounted } from './counted.js'
import { Directory } from './directory.js'
import { fitExperts } from './experts.js'
import { type Root, ROW_LENGTH } from './root.js'
import type { Model, Provenance } from './snapshot.js'

/**
 * The model that a new table is born with: a counted one, unless the experts of a retrained model among `inherited`
 * make a cheaper one. `fences` are sorted; `sample` holds features of the table's keys. It needs no TensorFlow.
 */
export function fitModel(fences: Int32Array, sample: Int32Array, inherited: Model[] = []): Model {
  // Cells choose their experts from one half of the sample, so only the other half can judge them.
  const half = (parity: number): Int32Array => sample.filter((_, i) => i % 2 === parity)
  const richest = inherited.toSorted((a, b) => b.root.experts - a.root.experts).find(({ root }) => root.experts > 0)
  const heldOut = richest ? half(0) : sample
  const counted = measure(fitCounted(fences), { kind: 'counted', seed: 0, device: '' }, fences, heldOut)
  if (!richest) return counted
  const experts = richest.root.fine.subarray(0, richest.root.experts * ROW_LENGTH)
  const refitted = measure(fitExperts(new Cells(fences, half(1)), experts), richest.provenance, fences, heldOut)
  return refitted.provenance.cost < counted.provenance.cost ? refitted : counted
}

/** A model of this root, with its cost over `sample`. */
export function measure(root: Root, made: Omit<Provenance, 'cost'>, fences: Int32Array, sample: Int32Array): Model {
  return { root, provenance: { ...made, cost: new Directory(root, fences).cost(fences, sample) } }
}
