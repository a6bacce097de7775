import type { Column } from '../../codec/column.js'
import { countFences } from '../counted.js'
import { FEATURE_BITS, featureAt } from '../features.js'
import { MAX_SHAPES, type Root } from '../root.js'
import { filledCells, shapesOf, withShapes } from '../shapes.js'
import type { TrainingRun, TrainedKind } from './options.js'
import { trainRmi } from './rmi.js'
import { trainShapes } from './tables.js'

/** A shape takes as many bytes as four cells, so shapes add at most a half to them. */
const CELLS_PER_SHAPE = 8
/** Fences stand in for their leaves' keys. An epoch on the most takes a few seconds on a CPU. */
const RMI_KEYS_PER_FENCE = 128
const MAX_RMI_KEYS = 1 << 17

/** Trains a root for a table with these fences, on this thread's backend. It is undefined if training diverged. */
export async function trainRoot(kind: TrainedKind, fences: Column, run: TrainingRun): Promise<Root | undefined> {
  const root = await (kind === 'rmi' ? trainNet(fences, run) : trainTables(fences, run))
  return root?.isMonotone() ? root : undefined
}

async function trainTables(fences: Column, run: TrainingRun): Promise<Root | undefined> {
  const counted = countFences(fences)
  const cells = filledCells(counted)
  if (cells.length === 0) return counted.root
  const count = Math.min(MAX_SHAPES - 1, Math.ceil(cells.length / CELLS_PER_SHAPE))
  const shares = await trainShapes(counted, cells, count, run)
  return shares.every(Number.isFinite) ? withShapes(counted, shapesOf(shares)) : undefined
}

/** The thesis's model reads bases: here, the plain feature after the fences' shared prefix, two bits at a time. */
async function trainNet(fences: Column, run: TrainingRun): Promise<Root | undefined> {
  const { starts, data, count } = fences
  const depth = fences.shared(0, fences, count - 1)
  const features = new Int32Array(count).map((_, i) => featureAt(data.view, starts[i] + depth, starts[i + 1]))
  const draw = (): number => features[Math.floor(run.random() * count)]
  const keys = new Uint32Array(Math.min(MAX_RMI_KEYS, RMI_KEYS_PER_FENCE * count)).map(draw)
  const rmi = await trainRmi(keys, FEATURE_BITS / 2, run)
  return rmi.compile(data.bytes.subarray(0, depth), features)
}
