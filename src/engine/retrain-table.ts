// The tasks of retraining. They run in workers, and only there is TensorFlow.js loaded.
import { measure } from '../models/fit.js'
import { seededRandom } from '../models/random.js'
import { encodeModel } from '../models/snapshot.js'
import type { Backend, Device, TrainedKind } from '../models/training/options.js'
import { keyFeatures } from './key-features.js'
import { Cache } from './table/cache.js'
import { ReadAhead } from './table/read-ahead.js'
import { Table, type TableHandle } from './table/table.js'
import { type StopFlag, task, throwIfStopped } from './task.js'

/** What one table adds to the shared count of progress. */
export const TICKS_PER_TABLE = 100

export interface TableLesson {
  table: TableHandle
  backend: Backend
  kind: TrainedKind
  seed: number
  stop: StopFlag
  ticks: Int32Array
}

/** A table never changes, so these costs, which are taken over all its keys, are exact. */
export interface TableResult {
  keys: number
  before: number
  /** Undefined if training diverged. */
  trained?: { cost: number; snapshot: Uint8Array }
  /** A snapshot of the current model, if the stored one is lost or damaged. */
  restored?: Uint8Array
}

export async function findDevice(wanted: Backend | 'auto'): Promise<Device> {
  const { useBackend } = await import('../models/training/backend.js')
  return useBackend(wanted)
}

export async function retrainTable({
  table: handle,
  backend,
  kind,
  seed,
  stop,
  ticks,
}: TableLesson): Promise<TableResult> {
  let ticked = 0
  const onStep = (share: number): void => {
    throwIfStopped(stop)
    const due = Math.floor(share * TICKS_PER_TABLE)
    Atomics.add(ticks, 0, due - ticked)
    ticked = due
  }
  onStep(0)
  const { device } = await findDevice(backend)
  const { trainRoot } = await import('../models/training/train.js')
  const table = new Table(handle, new Cache(0))
  const { checksum } = table.entry
  const fences = table.index.fences.features
  const features = keyFeatures(table, new ReadAhead())
  const current = measure(table.model.root, table.model.provenance, fences, features)
  const root = await trainRoot(kind, fences, features, { random: seededRandom(seed), onStep })
  const trained = root && measure(root, { kind, seed, device }, fences, features)
  return {
    keys: features.length,
    before: current.provenance.cost,
    trained: trained && { cost: trained.provenance.cost, snapshot: encodeModel(trained, checksum) },
    restored: Number.isNaN(table.model.provenance.cost) ? encodeModel(current, checksum) : undefined,
  }
}

export const deviceTask = task(import.meta.url, findDevice)
export const retrainTask = task(import.meta.url, retrainTable)
