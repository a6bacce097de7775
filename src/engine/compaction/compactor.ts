import { clearTimeout, setTimeout } from 'node:timers'
import { hasCode } from '../../errors.js'
import { mapStage } from '../../runtime/concurrency.js'
import { type Job, type JobOptions, withJob } from '../../runtime/job.js'
import { type Pool, SMALL_TASK_BYTES } from '../../runtime/pool.js'
import { holding } from '../../runtime/ref-counted.js'
import { ignore, Serial } from '../../runtime/serial.js'
import type { KeyRange } from '../rows/key-range.js'
import { UNNAMED_CLASS } from '../rows/rows.js'
import { extentOf, type Run } from '../table/run.js'
import type { Table } from '../table/table.js'
import type { Health } from '../version/health.js'
import { isPlain, layerOf } from '../version/layer.js'
import type { Edit, Publisher } from '../version/publisher.js'
import type { Version } from '../version/version.js'
import { compactAttachments, unlessClean, whenTooMany } from './attachments.js'
import { isCleanTable, MAX_RUNS, type Merge, mergeOf, pickRuns, planMerge } from './plan.js'
import { INLINE_BYTES, mergeTask } from './tasks.js'
import { wastefulMerge } from './waste.js'

/** Writers wait while there are this many runs, since each run costs every read a filter probe. */
const STALL_RUNS = 2 * MAX_RUNS
/** One long merge must not keep the small ones waiting. */
const MAX_BACKGROUND_MERGES = 2
/** Rows are rewritten for their waste when this share of them is dead, so that freeing a row costs one row's writing. */
const WASTE_SHARE = 1 / 2
/** `close()` waits only for a merge that frees this share. */
const CLOSING_WASTE_SHARE = 3 / 4
/** Deletes come in bursts, and a ranged clear would abandon the merge. */
const WASTE_DELAY_MILLISECONDS = 100

/** Merges runs: in the background as they pile up or fill with dead rows, and on request. */
export class Compactor {
  private readonly health: Health
  private readonly busy = new Set<Run>()
  private readonly background = new Map<Promise<void>, AbortController>()
  private readonly requests = new Serial()
  private wasteTimer: NodeJS.Timeout | undefined = undefined
  private pauses = 0

  constructor(
    private readonly publisher: Publisher,
    private readonly pool: Pool,
  ) {
    this.health = publisher.health
  }

  /** Starts whatever merges are due. */
  schedule(): void {
    while (this.canStart) {
      const runs = this.runLists.map((list) => pickRuns(list, this.busy)).find(Boolean)
      if (!runs) break
      this.inBackground({ runs, range: {} })
    }
    if (!this.canStart) return
    this.wasteTimer ??= setTimeout(() => this.mergeWaste(), WASTE_DELAY_MILLISECONDS).unref()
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

  /** For a writer that is closing: it may never be open for long enough to do this in the background. */
  async dropWaste(): Promise<void> {
    // A table that cannot be read fails those who need its rows, and must not fail this.
    await this.whilePaused(async () => {
      for (let merge; !this.health.failed && (merge = this.wasteOf(CLOSING_WASTE_SHARE));) await this.merge(merge, {})
    }).catch(ignore)
  }

  /** Merges all the runs there are now into one for each keyspace, which drops every row that no reader can see. */
  compactAll(job: JobOptions): Promise<void> {
    return this.onRequest(async (lists) => {
      for (const runs of lists) await this.merge({ runs, range: {} }, job)
    }).then(() => this.requests.run(() => compactAttachments(this.publisher, unlessClean)))
  }

  /** Moves a plain store's rows in a range to the oldest run, and leaves none there that is dead, in any table. */
  async compactRange(range: KeyRange, job: JobOptions): Promise<void> {
    await this.onRequest(async ([runs]) => runs && this.merge(mergeOf(runs, range), job))
    await this.onRequest(async ([runs = []]) => {
      for (const run of runs) if (run.cleared?.touches(range)) await this.merge(mergeOf([run], range), job)
    })
  }

  /** Makes the tables' rows in a range dead, without reading any. Unless the store is plain, the range must be everything. */
  async clear(range: KeyRange): Promise<void> {
    await this.whilePaused(() =>
      this.publisher.publish(({ runs, schema }) => ({
        runs: runs.flatMap((run) => run.without(range)),
        schema: layerOf(schema)?.cleared(schema) ?? schema,
      })),
    )
    this.schedule()
  }

  /** Abandons the background merges, and starts no more. */
  async pause(): Promise<void> {
    this.pauses++
    clearTimeout(this.wasteTimer)
    this.wasteTimer = undefined
    for (const stop of this.background.values()) stop.abort()
    await Promise.all(this.background.keys())
  }

  private get canStart(): boolean {
    return this.pauses === 0 && !this.health.failed && this.background.size < MAX_BACKGROUND_MERGES
  }

  private get runLists(): Run[][] {
    return this.publisher.versions.current.runsByKeyspace
  }

  private get mostRuns(): number {
    return Math.max(0, ...this.runLists.map(({ length }) => length))
  }

  private mergeWaste(): void {
    this.wasteTimer = undefined
    try {
      const merge = this.canStart ? this.wasteOf(WASTE_SHARE) : undefined
      if (merge) this.inBackground(merge)
    } catch (error) {
      this.health.fail(error)
    }
  }

  /** The merge of a range needs all the runs of its keyspace. */
  private wasteOf(share: number): Merge | undefined {
    const byRange = isPlain(this.publisher.versions.current.schema)
    const idle = this.runLists.filter((runs) => !runs.some((run) => this.busy.has(run)))
    return idle.map((runs) => wastefulMerge(runs, share, byRange)).find(Boolean)
  }

  private inBackground(merge: Merge): void {
    const stop = new AbortController()
    // One thread is left for flushes.
    const ended: Promise<void> = this.merge(merge, { signal: stop.signal }, Math.max(1, this.pool.width - 1))
      .catch((error: unknown) => {
        if (!hasCode(error, 'LEVEL_ABORTED')) this.health.fail(error)
      })
      .then(() => {
        this.background.delete(ended)
        this.schedule()
      })
    this.background.set(ended, stop)
  }

  /** Runs a step after earlier requests, with no merge going on. */
  private whilePaused<T>(step: () => Promise<T>): Promise<T> {
    return this.requests.run(async () => {
      await this.pause()
      return step().finally(() => this.pauses--)
    })
  }

  /** Gives `work` the runs there are, by keyspace, to itself. Runs that are added may be merged in the background. */
  private onRequest(work: (lists: Run[][]) => Promise<void>): Promise<void> {
    return this.requests.run(async () => {
      await this.pause()
      const lists = this.runLists
      for (const run of lists.flat()) this.busy.add(run)
      this.pauses--
      try {
        await work(lists)
      } finally {
        for (const run of lists.flat()) this.busy.delete(run)
      }
    })
  }

  private async mergeDownTo(runs: number): Promise<void> {
    // Bulk loads and recoveries add runs without starting a merge.
    if (this.mostRuns > MAX_RUNS) this.schedule()
    while (this.mostRuns > runs && this.background.size > 0) await Promise.race(this.background.keys())
  }

  private async merge(merge: Merge, options: JobOptions, threads = this.pool.width): Promise<void> {
    const { runs } = merge
    for (const run of runs) this.busy.add(run)
    try {
      await withJob(options, (job) =>
        holding(this.publisher.versions.current, (version) => this.mergeIn(version, merge, threads, job)),
      )
    } finally {
      for (const run of runs) this.busy.delete(run)
    }
  }

  private async mergeIn(version: Version, merge: Merge, threads: number, job: Job): Promise<void> {
    const { runs, range } = merge
    const isInline = !this.pool.hasStarted && extentOf(runs, range).bytes < INLINE_BYTES
    const { threads: width } = version.cache.memory.lease(job, { threads: isInline ? 1 : threads })
    const { keyspace } = runs[0]
    const keepDeletes = runs[0] !== version.keyspace(keyspace).runs[0]
    const filters = !keepDeletes && layerOf(version.schema)?.filterFor(version, keyspace) !== undefined
    const isClean = (table: Table): boolean =>
      isCleanTable(table, version.classes, keepDeletes) && !(filters && table.footer.classIds.includes(UNNAMED_CLASS))
    const steps = planMerge(merge, isClean, width)
    if (runs.slice(1).every((run) => run.tablesIn(range).length === 0) && steps.every((step) => 'keep' in step)) return
    await this.publisher.withDraft(async (draft) => {
      const setup = { space: draft.space, version: version.handle(runs), keepDeletes, stop: job.stop }
      const mergeStep = this.pool.bind(mergeTask, setup, job)
      const written = await mapStage(job, 'compacting', steps, width, async (step) =>
        'keep' in step ? [step.keep] : draft.adopt(await mergeStep(step, isInline || step.bytes < SMALL_TASK_BYTES)),
      )
      const left = new Map(
        runs.map((run, age) => [run, age === 0 ? run.with(range, written.flat()) : run.without(range)]),
      )
      const edit: Edit = (now) => ({ runs: now.runs.flatMap((run) => left.get(run) ?? run) })
      await this.publisher.publish(edit, draft)
    })
  }
}
