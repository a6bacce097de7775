import { setTimeout } from 'node:timers/promises'
import { oneOf, wholeNumber } from '../../errors.js'
import { Root } from '../../models/root.js'
import { type Backend, BACKENDS, type Device, TRAINED_KINDS, type TrainedKind } from '../../models/training/options.js'
import { mapConcurrently } from '../../runtime/concurrency.js'
import { type Job, type JobOptions, type StopFlag, throwIfStopped } from '../../runtime/job.js'
import { MAX_THREADS, Pool } from '../../runtime/pool.js'
import { disk } from '../fs/disk.js'
import type { Table } from '../table/table.js'
import type { Version } from '../version/version.js'
import { reportOf, type Retraining, type TableOutcome } from './retrain-report.js'
import { deviceTask, retrainTableTask, TICKS_PER_TABLE } from './retrain-table.js'

/** Tables that replace others during a pass are trained in the next. A store that is always written needs a limit. */
const MAX_PASSES = 3
const REPORT_MILLISECONDS = 100

export interface RetrainOptions extends JobOptions {
  /** Default: `auto`, which takes a real GPU where there is one, and `wasm` otherwise. */
  backend?: Backend | 'auto'
  /** Default: `tables`, which trains shapes for the cells of a counted root. `rmi` is the thesis's neural model. */
  model?: TrainedKind
  /** Adopt the trained models even where they cost more. One that diverged is never adopted. Default: false. */
  force?: boolean
  /** From 0 to 2^32 - 1. Default: 1. */
  seed?: number
  /** Tables to train at once on wasm. Default: one fewer than the store's threads, which leaves a core for serving. */
  threads?: number
}

/** The store as retraining needs it. */
export interface RetrainTarget {
  folder: string
  threads: number
  /** Runs work on a held version that has all earlier writes in its tables. */
  withTables<T>(work: (version: Version) => Promise<T>): Promise<T>
}

/** Trains a new root for each table, and adopts those that are cheaper. Two calls on one store must not overlap. */
export async function retrainTables(store: RetrainTarget, options: RetrainOptions, job: Job): Promise<Retraining> {
  const backend = oneOf('backend', options.backend ?? 'auto', BACKENDS)
  const settings = {
    kind: oneOf('model', options.model ?? 'tables', TRAINED_KINDS),
    seed: wholeNumber('seed', options.seed ?? 1, 0, 2 ** 32 - 1),
    force: options.force ?? false,
  }
  // Threads of its own keep flushes from waiting behind training, and take TensorFlow's memory with them.
  const pool = new Pool(wholeNumber('threads', options.threads ?? Math.max(1, store.threads - 1), 1, MAX_THREADS))
  try {
    throwIfStopped(job.stop)
    const device = await pool.run(deviceTask, backend)
    return await new Retrainer(store, pool, { ...settings, ...device, stop: job.stop }, job).run()
  } finally {
    await pool.close()
  }
}

interface TrainingSettings extends Device {
  kind: TrainedKind
  seed: number
  force: boolean
  stop: StopFlag
}

class Retrainer {
  private readonly outcomes = new Map<Table, TableOutcome>()

  constructor(
    private readonly store: RetrainTarget,
    private readonly pool: Pool,
    private readonly settings: TrainingSettings,
    private readonly job: Job,
  ) {}

  async run(): Promise<Retraining> {
    for (let pass = 1, complete = false; pass <= MAX_PASSES && !complete; pass++) {
      complete = await this.store.withTables(({ tables }) => this.pass(tables, pass))
    }
    const { backend, device, kind, stop } = this.settings
    throwIfStopped(stop)
    return { backend, device, model: kind, ...reportOf([...this.outcomes.values()]) }
  }

  /** Trains those of the tables that are new. Returns false if compaction replaced any meanwhile. */
  private async pass(tables: Table[], number: number): Promise<boolean> {
    const { outcomes, settings, pool } = this
    for (const table of outcomes.keys()) if (table.obsolete) outcomes.delete(table)
    const due = tables.filter((table) => !outcomes.has(table))
    const ticks = new Int32Array(new SharedArrayBuffer(4))
    const stage = number === 1 ? 'training' : `training merged tables, pass ${number}`
    const report = (): void =>
      this.job.onProgress?.({ stage, done: Atomics.load(ticks, 0), total: due.length * TICKS_PER_TABLE })
    // One thread keeps a GPU busy, and libtensorflow uses all cores by itself.
    await mapConcurrently(due, settings.backend === 'wasm' ? pool.width : 1, async (table) => {
      if (table.obsolete) return void Atomics.add(ticks, 0, TICKS_PER_TABLE)
      await whileReporting(this.train(table, ticks), report)
    })
    await disk.syncFolder(this.store.folder)
    return !tables.some((table) => table.obsolete)
  }

  /** The caller holds the table, so if it is replaced meanwhile, its new snapshot is removed with it. */
  private async train(table: Table, ticks: Int32Array): Promise<void> {
    const { published, ...outcome } = await this.pool.run(retrainTableTask, {
      ...this.settings,
      table: table.handle,
      ticks,
    })
    if (published) table.model = { ...published, root: new Root(published.root) }
    this.outcomes.set(table, outcome)
  }
}

/** Calls `report` now and then until `work` ends. If `report` throws, this still waits for `work`. */
async function whileReporting<T>(work: Promise<T>, report: () => void): Promise<T> {
  const ended = Promise.allSettled([work])
  try {
    while (!(await Promise.race([ended, setTimeout(REPORT_MILLISECONDS, false, { ref: false })]))) report()
    report()
  } finally {
    await ended
  }
  return work
}
