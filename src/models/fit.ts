import { Cells } from './cells.js'
import { fitCounted } from './counted.js'
import { Directory } from './directory.js'
import { fitExperts } from './experts.js'
import { type Root, ROW_LENGTH } from './root.js'
import type { Model, Provenance } from './snapshot.js'

const COUNTED: Omit<Provenance, 'cost'> = { kind: 'counted', seed: 0, device: '' }

/**
 * The model that a new table is born with: a counted one, unless a retrained model among `inherited` is cheaper, as it
 * stands or with its experts fitted to the new fences. `sample` holds features of the table's keys.
 */
export function fitModel(fences: Int32Array, sample: Int32Array, inherited: Model[] = []): Model {
  const richest = inherited.toSorted((a, b) => b.root.experts - a.root.experts).find(({ root }) => root.experts > 0)
  const candidates = [{ root: fitCounted(fences), provenance: COUNTED }, ...inherited]
  if (richest) {
    // Cells choose their experts by one half of the sample, so only the other half can judge them.
    const [heldOut, seen] = [0, 1].map((parity) => sample.filter((_, i) => i % 2 === parity))
    const experts = richest.root.fine.subarray(0, richest.root.experts * ROW_LENGTH)
    candidates.push({ ...richest, root: fitExperts(new Cells(fences, seen), experts) })
    sample = heldOut
  }
  return candidates
    .map(({ root, provenance }) => measure(root, provenance, fences, sample))
    .reduce((best, model) => (model.provenance.cost < best.provenance.cost ? model : best))
}

/** A model of this root, with its cost over `sample`. */
export function measure(root: Root, made: Omit<Provenance, 'cost'>, fences: Int32Array, sample: Int32Array): Model {
  return { root, provenance: { ...made, cost: new Directory(root, fences).cost(fences, sample) } }
}
