import { Cells } from '../cells.js'
import { compileExperts } from '../experts.js'
import { gridFor } from '../grid.js'
import { FEATURE_BITS, type Root } from '../root.js'
import type { TrainingRun, TrainedKind } from './options.js'
import { trainRmi } from './rmi.js'
import { trainExperts } from './tables.js'

/** An epoch on this many keys takes a few seconds on a CPU. More would be lost in compiling to cells. */
const MAX_RMI_KEYS = 1 << 17

/**
 * Trains a root for a table with these sorted fences, on the backend that this thread uses. `sample` holds features of
 * the table's keys. The result is undefined if training diverged.
 */
export async function trainRoot(
  kind: TrainedKind,
  fences: Int32Array,
  sample: Int32Array,
  run: TrainingRun,
): Promise<Root | undefined> {
  let root: Root | undefined
  if (kind === 'rmi') {
    const draw = (): number => sample[Math.floor(run.random() * sample.length)]
    const keys = new Uint32Array(Math.min(sample.length, MAX_RMI_KEYS)).map(draw)
    root = (await trainRmi(keys, FEATURE_BITS / 2, run)).compile(gridFor(fences))
  } else {
    const cells = new Cells(fences, sample)
    root = compileExperts(cells, await trainExperts(cells, run))
  }
  return root?.isMonotone() ? root : undefined
}
