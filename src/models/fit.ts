import type { Column } from '../codec/column.js'
import { costOf } from './cost.js'
import { countFences } from './counted.js'
import type { Root } from './root.js'
import { withShapes } from './shapes.js'
import type { Model, Provenance } from './snapshot.js'

export const COUNTED: Omit<Provenance, 'cost'> = { kind: 'counted', seed: 0, device: '' }

/**
 * The model that a new table is born with: a counted one, unless a retrained model among `inherited` is cheaper, as it
 * stands or with its shapes given to the new cells.
 */
export function fitModel(fences: Column, inherited: Model[] = []): Model {
  const counted = countFences(fences)
  const candidates = [{ root: counted.root, provenance: COUNTED }, ...inherited]
  const richest = inherited.toSorted((a, b) => b.root.shapes.length - a.root.shapes.length).at(0)
  if (richest) candidates.push({ ...richest, root: withShapes(counted, richest.root.shapes) })
  return candidates
    .map(({ root, provenance }) => measure(root, provenance, fences))
    .reduce((best, model) => (model.provenance.cost < best.provenance.cost ? model : best))
}

/** A model of this root, with its cost on these fences. */
export function measure(root: Root, made: Omit<Provenance, 'cost'>, fences: Column): Model {
  return { root, provenance: { ...made, cost: costOf(root, fences) } }
}
