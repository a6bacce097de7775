import { ByteBuffer } from '../../codec/bytes.js'
import { Serial } from '../../runtime/serial.js'
import type { Compactor } from '../compaction/compactor.js'
import type { Flusher } from '../compaction/flusher.js'
import { freesMuch } from '../compaction/waste.js'
import { pathOf } from '../fs/file-names.js'
import { Allowance } from '../journal/allowance.js'
import { Journal } from '../journal/journal.js'
import { AFTER_SYNC, blankRecord, RECORD_HEADER, sealRecord, SYNCED } from '../journal/record.js'
import { hasOlderFormat } from '../recovery/recovery.js'
import type { ClassEntry } from '../rows/classes.js'
import type { Health } from '../version/health.js'
import { layerOf, type Schema, type Stamps } from '../version/layer.js'
import type { Publisher } from '../version/publisher.js'
import { Generation, RECORD_OVERHEAD } from './generation.js'
import { withStamps } from './stamp.js'

/** Writers wait while more full memtables than this are still to be flushed, which bounds memory. */
const MAX_UNFLUSHED = 1
/** For a larger group, writing it twice costs more than the trip to LevelDB's thread. */
const SMALL_GROUP_BYTES = 16 << 10
/** The most rows that wait in an intake. */
const INTAKE_BYTES = 256 << 10

/** The writes that are committed together. */
export interface Group {
  /** A blank record header, then the rows. */
  record: ByteBuffer
  newClasses: ClassEntry[]
  sync: boolean
  deletes: number
}

/** Takes each group of writes to the journal and the memtable, and sends full memtables to be flushed. */
export class Committer {
  /** The bytes of all the rows committed since the store was opened. */
  rowBytes = 0
  private readonly health: Health
  private sequence: number
  private stampedSchema: Schema | undefined = undefined
  private stamps: Stamps | undefined = undefined
  private readonly smallStamped = new ByteBuffer()
  private lastRecord: 'synced' | 'unsynced' | 'empty' = 'empty'
  private active: Generation | undefined = undefined
  /** The journals of full memtables, oldest first, and when each will have been flushed. */
  private readonly unflushed = new Map<Journal, Promise<void>>()
  /** Resolves when all flushes so far have ended, well or not. */
  private lastFlush = Promise.resolve()
  /** Keeps a journal from being discarded while it is being synced. */
  private readonly retiring = new Serial()

  constructor(
    private readonly publisher: Publisher,
    private readonly flusher: Flusher,
    private readonly compactor: Compactor,
    /** Has `retireActive` called in its turn. */
    private readonly askForFlush: (isUrgent: boolean) => void,
  ) {
    this.health = publisher.health
    this.sequence = publisher.versions.current.flushedSequence
  }

  /** Commits a small group without leaving this thread, or returns false. The commit queue makes one call at a time. */
  commitAtOnce(group: Group): boolean {
    const { active } = this
    if (!active || group.sync || group.newClasses.length > 0 || group.record.length > SMALL_GROUP_BYTES) return false
    // Only the next record can tell recovery that a sync came to its end.
    if (this.lastRecord === 'synced') return false
    const record = this.stamped(group.record)
    const { length } = record
    if (active.bytes + length > this.flusher.bufferSize || active.waitingBytes + length > INTAKE_BYTES) return false
    try {
      this.health.check()
      active.hold(this.sequence + 1, record)
    } catch (error) {
      this.refuse(error)
    }
    this.show(active, record, length, group.deletes)
    return true
  }

  /** Commits any group to LevelDB, behind the writes that wait in the intake. */
  async commit(group: Group): Promise<void> {
    const { newClasses, sync } = group
    const record = this.stamped(group.record)
    const rowsEnd = record.length
    const bytes = rowsEnd + RECORD_OVERHEAD
    let { active } = this
    try {
      // A large group is not worth copying to save a trip.
      if (rowsEnd > INTAKE_BYTES) await this.emptyIntake()
      this.health.check()
      if (!active || active.bytes + bytes > this.flusher.bufferSize) active = await this.nextGeneration(bytes)
      if (sync && this.unflushed.size > 0) await this.syncOlderJournals()
      await this.append(active, record, sync, newClasses)
    } catch (error) {
      this.refuse(error)
    }
    if (newClasses.length > 0) this.publisher.addClasses(newClasses, this.sequence)
    this.show(active, record, rowsEnd, group.deletes)
  }

  /** Gives LevelDB the writes that wait in the intake. A failure leaves them there, and is the store's. */
  async emptyIntake(): Promise<void> {
    const { active } = this
    if (!active || active.waitingBytes === 0 || this.health.failed) return
    await this.append(active, blankRecord(), false, []).catch((error: unknown) => this.health.fail(error))
  }

  /** Resolves when everything committed is in tables, or a failure has stopped that. */
  async flush(): Promise<void> {
    await this.retireActive()
    await this.lastFlush
  }

  /** After a failure, journals that were not flushed stay on disk for the next open. */
  async close(): Promise<void> {
    this.flusher.beginClosing()
    await this.flush()
    for (const journal of this.unflushed.keys()) await journal.close()
  }

  private stamped(record: ByteBuffer): ByteBuffer {
    const { schema } = this.publisher.versions.current
    if (schema !== this.stampedSchema) this.stamps = layerOf(schema)?.stampsFor(schema)
    this.stampedSchema = schema
    if (!this.stamps) return record
    const copy = record.length > SMALL_GROUP_BYTES ? new ByteBuffer(record.length) : this.smallStamped
    return withStamps(record, this.stamps, copy)
  }

  private refuse(error: unknown): never {
    this.health.fail(error)
    this.health.check()
    throw error
  }

  /** Lets reads see a record's rows. */
  private show(active: Generation, record: ByteBuffer, rowsEnd: number, deletes: number): void {
    active.memtable.log.append(record, RECORD_HEADER, rowsEnd)
    this.rowBytes += rowsEnd - RECORD_HEADER
    this.flusher.prepare(this.rowBytes)
    if (deletes > 0) this.countDeletes(active, deletes)
  }

  /** Deletes are short, so those that empty a store may never fill a memtable. It is flushed early for them. */
  private countDeletes(active: Generation, deletes: number): void {
    active.deletes += deletes
    if (active.isDueToFlush || !freesMuch(this.publisher.versions.current.runs, active.deletes)) return
    active.isDueToFlush = true
    this.askForFlush(false)
  }

  /** A sync that covers earlier writes is followed by an empty record, by which recovery knows that they were on disk. */
  private async append(active: Generation, own: ByteBuffer, sync: boolean, newClasses: ClassEntry[]): Promise<void> {
    const record = active.behindWaiting(own)
    const flags = (sync ? SYNCED : 0) | (this.lastRecord === 'synced' ? AFTER_SYNC : 0)
    const coversEarlier = sync && (this.lastRecord === 'unsynced' || record !== own)
    let sequence = this.sequence + 1
    await active.append(sequence, sealRecord(record, sequence, flags, newClasses), sync)
    if (coversEarlier) await active.append(++sequence, sealRecord(blankRecord(), sequence, AFTER_SYNC, []), false)
    this.sequence = sequence
    this.lastRecord = coversEarlier ? 'empty' : sync ? 'synced' : 'unsynced'
  }

  private async nextGeneration(bytes: number): Promise<Generation> {
    await this.retireActive()
    for (const flushed of [...this.unflushed.values()].slice(0, -MAX_UNFLUSHED)) await flushed
    await this.compactor.roomForRun()
    this.health.check()
    const { folder } = this.publisher.space
    // An older release would open the store, and miss the writes in an intake.
    if (this.rowBytes === 0 && hasOlderFormat(folder)) await this.publisher.publish(() => ({}))
    const allowance = await Allowance.take(() => this.askForFlush(true), this.rowBytes === 0)
    const journal = await Journal.create(pathOf(folder, this.sequence + 1, 'journal')).catch((error: unknown) => {
      allowance.end()
      throw error
    })
    return (this.active = new Generation(this.flusher.addMemtable(bytes), journal, allowance))
  }

  /** Starts to flush the memtable that takes the writes. */
  async retireActive(): Promise<void> {
    if (!this.active) return
    await this.emptyIntake()
    const { journal, allowance, memtable } = this.active
    const { sequence } = this
    this.active = undefined
    const earlier = this.lastFlush
    const flushed = this.flusher
      .flush(memtable, sequence, earlier)
      .then(() => {
        this.unflushed.delete(journal)
        this.compactor.schedule()
        return this.retiring.run(() => journal.discard())
      })
      .catch((error: unknown) => this.health.fail(error))
      .then(() => earlier)
    this.lastFlush = flushed
    void flushed.then(() => allowance.end())
    this.unflushed.set(journal, flushed)
  }

  private syncOlderJournals(): Promise<void> {
    return this.retiring.run(async () => {
      for (const journal of this.unflushed.keys()) await journal.sync()
    })
  }
}
