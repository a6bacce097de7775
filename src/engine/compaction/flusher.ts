import { ByteBuffer, SLACK } from '../../codec/bytes.js'
import { Spares } from '../../codec/spares.js'
import { type Pool, SMALL_TASK_BYTES } from '../../runtime/pool.js'
import { Memtable } from '../memtable/memtable.js'
import { Run } from '../table/run.js'
import type { Edit, Publisher } from '../version/publisher.js'
import { flushTask, INLINE_BYTES } from './tasks.js'

/** One being filled, one being flushed, and one that a reader still holds. */
const MAX_SPARE_LOGS = 3
/** A store that has taken this share of a write buffer is likely to fill it, and more after it. */
const PREPARING_SHARE = 3 / 4
/** A sort that can pause has to merge its pieces. With more rows, that costs more than starting a worker. */
const MAX_INLINE_ROWS = 400_000

/** Shared memory is not collected promptly, so it is used again, by whichever store next needs that much. */
const spareLogs = new Spares<ByteBuffer>(MAX_SPARE_LOGS)

/** Makes memtables, and turns them into runs. */
export class Flusher {
  private isClosing = false
  private hasWarmWorker = false
  private preparingBytes: number

  constructor(
    private readonly publisher: Publisher,
    private readonly pool: Pool,
    readonly bufferSize: number,
  ) {
    this.preparingBytes = PREPARING_SHARE * Math.min(bufferSize, INLINE_BYTES)
  }

  /** Adds an empty memtable to the store, with room for at least `bytes`. */
  addMemtable(bytes: number): Memtable {
    const memtable = bytes > this.bufferSize ? new Memtable(new ByteBuffer(bytes)) : this.sharedMemtable()
    const { versions } = this.publisher
    versions.install({ memtables: [...versions.current.memtables, memtable] })
    return memtable
  }

  /** Takes the bytes written since opening. A worker is got ready in time, so that a full memtable does not wait for one. */
  prepare(written: number): void {
    if (written < this.preparingBytes) return
    this.preparingBytes = Infinity
    if (this.bufferSize >= SMALL_TASK_BYTES) this.pool.prepare(flushTask)
  }

  /** Says that the next flush is the last. */
  beginClosing(): void {
    this.isClosing = true
  }

  /**
   * Replaces a memtable, which holds the records up to `flushedSequence`, with a run. `earlier` is the flush of those
   * before it, and never rejects.
   */
  async flush(memtable: Memtable, flushedSequence: number, earlier?: Promise<unknown>): Promise<void> {
    const { publisher } = this
    // A worker's first flush is slow, and would keep `close()` waiting with the calling thread idle.
    if (!this.isClosing || this.hasWarmWorker) await earlier
    publisher.health.throwIfFailed()
    const { current } = publisher.versions
    const keepDeletes = current.memtables[0] !== memtable || current.keyspace(0).runs.length > 0
    await publisher.withDraft(async (draft) => {
      const input = { space: draft.space, version: current.handle([], [memtable.log]), keepDeletes }
      const isInline = this.suitsCallingThread(memtable)
      const flushed = Run.of(draft.adopt(await this.pool.run(flushTask, input, isInline)))
      this.hasWarmWorker ||= !isInline
      const edit: Edit = (now) => ({
        runs: [...now.runs, ...flushed],
        memtables: now.memtables.slice(1),
        flushedSequence,
      })
      await earlier
      await publisher.publish(edit, draft)
    })
  }

  private suitsCallingThread({ log, entries }: Memtable): boolean {
    const hasWorker = this.isClosing ? this.hasWarmWorker : this.pool.hasStarted
    const wantsWorker = hasWorker || entries.estimate() > MAX_INLINE_ROWS
    return log.length < (wantsWorker ? SMALL_TASK_BYTES : INLINE_BYTES)
  }

  private sharedMemtable(): Memtable {
    const { memory } = this.publisher.versions.current.cache
    const bytes = this.bufferSize + SLACK
    const spare = spareLogs.take()
    const log = spare?.bytes.length === bytes ? spare : new ByteBuffer(new SharedArrayBuffer(bytes))
    log.length = 0
    memory.take(bytes)
    return new Memtable(log, () => {
      memory.giveBack(bytes)
      spareLogs.giveBack(log)
    })
  }
}
