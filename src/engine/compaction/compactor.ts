import { hasCode } from '../../errors.js'
import { mapStage } from '../../runtime/concurrency.js'
import { type Job, type JobOptions, withJob } from '../../runtime/job.js'
import { type Pool, SMALL_TASK_BYTES } from '../../runtime/pool.js'
import { holding } from '../../runtime/ref-counted.js'
import { ignore, Serial } from '../../runtime/serial.js'
import { UNNAMED_CLASS } from '../rows/rows.js'
import { Run } from '../table/run.js'
import type { Table } from '../table/table.js'
import type { Health } from '../version/health.js'
import { layerOf } from '../version/layer.js'
import type { Edit, Publisher } from '../version/publisher.js'
import type { Version } from '../version/version.js'
import { compactAttachments, unlessClean, whenTooMany } from './attachments.js'
import { isCleanTable, MAX_RUNS, pickRuns, planMerge } from './plan.js'
import { mergeTask } from './rewrite.js'

/** Writers wait while there are this many runs, since each run costs every read a filter probe. */
const STALL_RUNS = 2 * MAX_RUNS
/** One long merge must not keep the small ones waiting. */
const MAX_BACKGROUND_MERGES = 2

/** Merges runs: in the background as they pile up, or all of them on request. */
export class Compactor {
  private readonly health: Health
  private readonly busy = new Set<Run>()
  private readonly background = new Map<Promise<void>, AbortController>()
  private readonly requests = new Serial()
  private pauses = 0

  constructor(
    private readonly publisher: Publisher,
    private readonly pool: Pool,
  ) {
    this.health = publisher.health
  }

  /** Starts whatever merges are due. */
  schedule(): void {
    while (this.pauses === 0 && !this.health.failed && this.background.size < MAX_BACKGROUND_MERGES) {
      const runs = this.runLists.map((list) => pickRuns(list, this.busy)).find(Boolean)
      if (!runs) return
      const stop = new AbortController()
      // One thread is left for flushes.
      const merge: Promise<void> = this.merge(runs, Math.max(1, this.pool.width - 1), { signal: stop.signal })
        .catch((error: unknown) => {
          if (!hasCode(error, 'LEVEL_ABORTED')) this.health.fail(error)
        })
        .then(() => {
          this.background.delete(merge)
          this.schedule()
        })
      this.background.set(merge, stop)
    }
  }

  /** Resolves once merging has caught up enough for another run to be added. */
  roomForRun(): Promise<void> {
    return this.mergeDownTo(STALL_RUNS - 1)
  }

  /** Merges only if there are too many runs or attachments, and waits for that. Short-lived writers rely on it. */
  async limitFiles(): Promise<void> {
    await this.mergeDownTo(MAX_RUNS)
    if (this.publisher.versions.current.attachments.length <= MAX_RUNS) return
    // A failure leaves them as they were, for the next call to try again.
    await this.requests.run(() => compactAttachments(this.publisher, whenTooMany)).catch(ignore)
  }

  /** Merges all the runs there are now into one for each keyspace, which drops every row that no reader can see. */
  compactAll(job: JobOptions): Promise<void> {
    return this.requests.run(async () => {
      await this.pause()
      // The runs of later keyspaces must wait their turn unmerged, while new runs may be merged in the background.
      const lists = this.runLists
      for (const run of lists.flat()) this.busy.add(run)
      this.pauses--
      try {
        for (const runs of lists) await this.merge(runs, this.pool.width, job)
      } finally {
        for (const run of lists.flat()) this.busy.delete(run)
      }
      await compactAttachments(this.publisher, unlessClean)
    })
  }

  /** Removes all runs, once no merge is reading them. */
  dropAll(): Promise<void> {
    return this.requests.run(async () => {
      await this.pause()
      await this.publisher
        .publish(({ schema }) => ({ runs: [], schema: layerOf(schema)?.cleared(schema) ?? schema }))
        .finally(() => this.pauses--)
    })
  }

  /** Abandons the background merges, and starts no more. */
  async pause(): Promise<void> {
    this.pauses++
    for (const stop of this.background.values()) stop.abort()
    await Promise.all(this.background.keys())
  }

  private get runLists(): Run[][] {
    return this.publisher.versions.current.runsByKeyspace
  }

  private get mostRuns(): number {
    return Math.max(0, ...this.runLists.map(({ length }) => length))
  }

  private async mergeDownTo(runs: number): Promise<void> {
    // Bulk loads and recoveries add runs without starting a merge.
    if (this.mostRuns > MAX_RUNS) this.schedule()
    while (this.mostRuns > runs && this.background.size > 0) await Promise.race(this.background.keys())
  }

  private async merge(runs: readonly Run[], threads: number, options: JobOptions): Promise<void> {
    for (const run of runs) this.busy.add(run)
    try {
      await withJob(options, (job) =>
        holding(this.publisher.versions.current, (version) => this.mergeIn(version, runs, threads, job)),
      )
    } finally {
      for (const run of runs) this.busy.delete(run)
    }
  }

  private async mergeIn(version: Version, runs: readonly Run[], threads: number, job: Job): Promise<void> {
    const { threads: width } = version.cache.memory.lease(job, { threads })
    const { keyspace } = runs[0]
    const keepDeletes = runs[0] !== version.keyspace(keyspace).runs[0]
    const filters = !keepDeletes && layerOf(version.schema)?.filterFor(version, keyspace) !== undefined
    const isClean = (table: Table): boolean =>
      isCleanTable(table, version.classes, keepDeletes) && !(filters && table.footer.classIds.includes(UNNAMED_CLASS))
    const steps = planMerge(runs, isClean, width)
    if (runs.length <= 1 && steps.every((step) => 'keep' in step)) return
    await this.publisher.withDraft(async (draft) => {
      const setup = { space: draft.space, version: version.handle(runs), keepDeletes, stop: job.stop }
      const mergeStep = this.pool.bind(mergeTask, setup, job)
      const written = await mapStage(job, 'compacting', steps, width, async (step) =>
        'keep' in step ? [step.keep] : draft.adopt(await mergeStep(step, step.bytes < SMALL_TASK_BYTES)),
      )
      const merged = Run.of(written.flat())
      const edit: Edit = (now) => ({
        runs: now.runs.flatMap((run) => (run === runs[0] ? merged : runs.includes(run) ? [] : run)),
      })
      await this.publisher.publish(edit, draft)
    })
  }
}
