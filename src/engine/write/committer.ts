import type { ByteBuffer } from '../../codec/bytes.js'
import { Serial } from '../../runtime/serial.js'
import type { Compactor } from '../compaction/compactor.js'
import { CLOSING_INLINE_BYTES, type Flusher } from '../compaction/flusher.js'
import { pathOf } from '../fs/file-names.js'
import { Journal } from '../journal/journal.js'
import { AFTER_SYNC, emptyRecord, RECORD_HEADER, sealRecord, SYNCED } from '../journal/record.js'
import type { Memtable } from '../memtable/memtable.js'
import type { ClassEntry } from '../rows/classes.js'
import type { Health } from '../version/health.js'
import { layerOf, type Schema, type Stamps } from '../version/layer.js'
import type { Publisher } from '../version/publisher.js'
import type { Group } from './commit-queue.js'
import { withStamps } from './stamp.js'

/** Writers wait while more full memtables than this are still to be flushed, which bounds memory. */
const MAX_UNFLUSHED = 1
/** What LevelDB keeps in memory for a record besides its rows. It counts towards the write buffer. */
const RECORD_OVERHEAD = 64

/** A memtable and the journal that backs it. */
interface Generation {
  memtable: Memtable
  journal: Journal
  bytes: number
}

/** Takes each group of writes to the journal and the memtable, and sends full memtables to be flushed. */
export class Committer {
  /** The bytes of all the rows committed since the store was opened. */
  rowBytes = 0
  private readonly health: Health
  private sequence: number
  private stampedSchema: Schema | undefined = undefined
  private stamps: Stamps | undefined = undefined
  private lastRecord: 'synced' | 'unsynced' | 'empty' = 'empty'
  private active: Generation | undefined = undefined
  /** The journals of full memtables, oldest first, and when each will have been flushed. */
  private readonly unflushed = new Map<Journal, Promise<void>>()
  private readonly flushes = new Serial()
  /** Keeps a journal from being discarded while it is being synced. */
  private readonly retiring = new Serial()

  constructor(
    private readonly publisher: Publisher,
    private readonly flusher: Flusher,
    private readonly compactor: Compactor,
  ) {
    this.health = publisher.health
    this.sequence = publisher.versions.current.flushedSequence
  }

  /** This and `flush` are called one at a time, by the commit queue. */
  async commit(group: Group): Promise<void> {
    const { newClasses, sync } = group
    const record = this.stamped(group.record)
    const rowsEnd = record.length
    const bytes = rowsEnd + RECORD_OVERHEAD
    let { active } = this
    try {
      this.health.check()
      if (!active || active.bytes + bytes > this.flusher.bufferSize) active = await this.nextGeneration(bytes)
      if (sync) await this.syncOlderJournals()
      await this.append(active.journal, record, sync, newClasses)
    } catch (error) {
      this.health.fail(error)
      return this.health.check()
    }
    if (newClasses.length > 0) this.publisher.addClasses(newClasses, this.sequence)
    active.memtable.log.append(record, RECORD_HEADER, rowsEnd)
    active.bytes += bytes
    if (this.rowBytes < CLOSING_INLINE_BYTES && this.rowBytes + bytes >= CLOSING_INLINE_BYTES) this.flusher.prepare()
    this.rowBytes += rowsEnd - RECORD_HEADER
  }

  /** Resolves when everything committed is in tables, or a failure has stopped that. */
  async flush(): Promise<void> {
    this.retireActive()
    await this.flushes.idle
  }

  /** After a failure, journals that were not flushed stay on disk for the next open. */
  async close(): Promise<void> {
    this.flusher.inlineBytes = CLOSING_INLINE_BYTES
    await this.flush()
    for (const journal of this.unflushed.keys()) await journal.close()
  }

  private stamped(record: ByteBuffer): ByteBuffer {
    const { schema } = this.publisher.versions.current
    if (schema !== this.stampedSchema) this.stamps = layerOf(schema)?.stampsFor(schema)
    this.stampedSchema = schema
    return this.stamps ? withStamps(record, this.stamps) : record
  }

  /** A sync that covers earlier records is followed by an empty one, by which recovery knows that they were on disk. */
  private async append(journal: Journal, record: ByteBuffer, sync: boolean, newClasses: ClassEntry[]): Promise<void> {
    const flags = (sync ? SYNCED : 0) | (this.lastRecord === 'synced' ? AFTER_SYNC : 0)
    const coversEarlier = sync && this.lastRecord === 'unsynced'
    let sequence = this.sequence + 1
    await journal.append(sequence, sealRecord(record, sequence, flags, newClasses), sync)
    if (coversEarlier) await journal.append(++sequence, emptyRecord(sequence, AFTER_SYNC), false)
    this.sequence = sequence
    this.lastRecord = coversEarlier ? 'empty' : sync ? 'synced' : 'unsynced'
  }

  private async nextGeneration(bytes: number): Promise<Generation> {
    this.retireActive()
    for (const flushed of [...this.unflushed.values()].slice(0, -MAX_UNFLUSHED)) await flushed
    await this.compactor.roomForRun()
    this.health.check()
    const journal = await Journal.create(pathOf(this.publisher.space.folder, this.sequence + 1, 'journal'))
    return (this.active = { journal, memtable: this.flusher.addMemtable(bytes), bytes: 0 })
  }

  private retireActive(): void {
    if (!this.active) return
    const { journal, memtable } = this.active
    const { sequence } = this
    this.active = undefined
    const flushed = this.flushes.run(async () => {
      if (this.health.failed) return
      try {
        await this.flusher.flush(memtable, sequence)
        this.unflushed.delete(journal)
        this.compactor.schedule()
        await this.retiring.run(() => journal.discard())
      } catch (error) {
        this.health.fail(error)
      }
    })
    this.unflushed.set(journal, flushed)
  }

  private syncOlderJournals(): Promise<void> {
    return this.retiring.run(async () => {
      for (const journal of this.unflushed.keys()) await journal.sync()
    })
  }
}
