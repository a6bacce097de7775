import { ByteBuffer, SLACK } from '../../codec/bytes.js'
import { type Pool, SMALL_TASK_BYTES } from '../../runtime/pool.js'
import { Memtable } from '../memtable/memtable.js'
import { Run } from '../table/run.js'
import type { Edit, Publisher } from '../version/publisher.js'
import { flushInTurns } from './flush-in-turns.js'
import { flushTask } from './rewrite.js'

/** One being filled, one being flushed, and one that a reader still holds. */
const MAX_SPARE_LOGS = 3
/** At `close()`, a smaller memtable is flushed on the calling thread, sooner than a new worker would. */
const CLOSING_INLINE_BYTES = 16 << 20
/** A store that has taken this much is likely to need a worker. */
export const PREPARING_BYTES = CLOSING_INLINE_BYTES / 2

/** Makes memtables, and turns them into runs. */
export class Flusher {
  private inlineBytes = SMALL_TASK_BYTES
  private hasUsedWorker = false
  /** Shared memory is not collected promptly, so it is used again. */
  private readonly spareLogs: ByteBuffer[] = []

  constructor(
    private readonly publisher: Publisher,
    private readonly pool: Pool,
    readonly bufferSize: number,
  ) {}

  /** Adds an empty memtable to the store, with room for at least `bytes`. */
  addMemtable(bytes: number): Memtable {
    const memtable = bytes > this.bufferSize ? new Memtable(new ByteBuffer(bytes)) : this.sharedMemtable()
    const { versions } = this.publisher
    versions.install({ memtables: [...versions.current.memtables, memtable] })
    return memtable
  }

  /** Gets a worker ready, so that the flush to come does not wait for one. */
  prepare(): void {
    this.pool.prepare(flushTask)
  }

  /** Says that the next flush is the last. */
  beginClosing(): void {
    if (!this.hasUsedWorker) this.inlineBytes = CLOSING_INLINE_BYTES
  }

  /** Replaces the store's oldest memtable, which holds the records up to `flushedSequence`, with a run. */
  flush({ log }: Memtable, flushedSequence: number): Promise<void> {
    const { publisher } = this
    const { current } = publisher.versions
    return publisher.withDraft(async (draft) => {
      const input = {
        space: draft.space,
        version: current.handle([], [log]),
        keepDeletes: current.keyspace(0).runs.length > 0,
      }
      const isInline = log.length < this.inlineBytes
      this.hasUsedWorker ||= !isInline
      const tables = await (isInline ? flushInTurns(input) : this.pool.run(flushTask, input))
      const flushed = Run.of(draft.adopt(tables))
      const edit: Edit = (now) => ({
        runs: [...now.runs, ...flushed],
        memtables: now.memtables.slice(1),
        flushedSequence,
      })
      await publisher.publish(edit, draft)
    })
  }

  private sharedMemtable(): Memtable {
    const { memory } = this.publisher.versions.current.cache
    if (this.spareLogs.length === 0) memory.take(this.bufferSize)
    const log = this.spareLogs.pop() ?? new ByteBuffer(new SharedArrayBuffer(this.bufferSize + SLACK))
    log.length = 0
    return new Memtable(log, () => {
      if (this.spareLogs.length < MAX_SPARE_LOGS) this.spareLogs.push(log)
      else memory.giveBack(this.bufferSize)
    })
  }
}
