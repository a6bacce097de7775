// The tasks of retraining. They run in workers, and only there is TensorFlow.js loaded.
import { measure } from '../../models/fit.js'
import { seededRandom } from '../../models/random.js'
import { encodeModel, type Model } from '../../models/snapshot.js'
import type { Backend, Device, TrainedKind } from '../../models/training/options.js'
import { type StopFlag, throwIfStopped } from '../../runtime/job.js'
import { task } from '../../runtime/task.js'
import { replaceFile } from '../fs/disk.js'
import { Table, type TableHandle } from '../table/table.js'

/** What one table adds to the shared count of progress. */
export const TICKS_PER_TABLE = 100

export interface RetrainTableInput {
  table: TableHandle
  backend: Backend
  kind: TrainedKind
  seed: number
  force: boolean
  stop: StopFlag
  ticks: Int32Array
}

export interface TableResult {
  rows: number
  before: number
  /** Undefined if training diverged. */
  trained?: number
  adopted: boolean
  /** The model whose snapshot was written, if any. Its root arrives as plain tables. */
  published?: Model
}

async function findDevice(wanted: Backend | 'auto'): Promise<Device> {
  const { useBackend } = await import('../../models/training/backend.js')
  return useBackend(wanted)
}

/** Writes the snapshot here too: on a busy disk, renaming a file can take longer than the event loop may wait. */
async function retrainTable(input: RetrainTableInput): Promise<TableResult> {
  const { backend, kind, seed, force, stop, ticks } = input
  let ticked = 0
  const onStep = (share: number): void => {
    throwIfStopped(stop)
    const due = Math.floor(share * TICKS_PER_TABLE)
    Atomics.add(ticks, 0, due - ticked)
    ticked = due
  }
  onStep(0)
  const { device } = await findDevice(backend)
  const { trainRoot } = await import('../../models/training/train.js')
  const table = new Table(input.table)
  const { fences } = table.index
  const current = measure(table.model.root, table.model.provenance, fences)
  const root = await trainRoot(kind, fences, { random: seededRandom(seed), onStep })
  const trained = root && measure(root, { kind, seed, device }, fences)
  const before = current.provenance.cost
  const adopted = trained !== undefined && (force || trained.provenance.cost < before)
  const snapshotWasLost = Number.isNaN(table.model.provenance.cost)
  const published = adopted ? trained : snapshotWasLost ? current : undefined
  throwIfStopped(stop)
  if (published) await replaceFile(table.modelPath, encodeModel(published, table.entry.checksum))
  return { rows: table.entry.rows, before, trained: trained?.provenance.cost, adopted, published }
}

export const deviceTask = task(import.meta.url, findDevice)
export const retrainTableTask = task(import.meta.url, retrainTable)
