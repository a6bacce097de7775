import { clearTimeout, setTimeout } from 'node:timers'
import { setTimeout as pause } from 'node:timers/promises'
import { ByteBuffer } from '../../codec/bytes.js'
import { Serial } from '../../runtime/serial.js'
import { turnIfDue } from '../../runtime/turns.js'
import { RECORD_HEADER } from '../journal/record.js'
import type { ClassEntry } from '../rows/classes.js'
import type { WriteBatch } from '../rows/write-batch.js'
import type { ClassRegistry } from '../version/class-registry.js'
import type { Committer, Group } from './committer.js'

/** Larger groups gain nothing. A buffer that has outgrown this by far is not kept. */
const GROUP_BYTES = 1 << 20
const MAX_SPARE_BYTES = 16 << 20
/** The longest that writes wait in an intake, where no more follow to fill it. */
const INTAKE_MILLISECONDS = 1000
const BURST_MILLISECONDS = 10
/** However fast a small store is emptied and filled again, its deletes cost no more than a flush a second. */
const UNHURRIED_MILLISECONDS = 1000

/** For all the stores of a thread. */
const spareRecords: ByteBuffer[] = []

/** Commits writes in call order. Those made in one go, or while a commit runs, make up the next group. */
export class CommitQueue {
  private readonly turns = new Serial()
  private gathering: Group | undefined = undefined
  private gathered: Promise<void> = Promise.resolve()
  private intakeTimer: NodeJS.Timeout | undefined = undefined

  constructor(
    private readonly classes: ClassRegistry,
    private readonly committer: Committer,
  ) {}

  /** The batch is copied before this returns. */
  write(batch: WriteBatch, sync: boolean): Promise<void> {
    const { rows } = batch
    const newClasses: ClassEntry[] | undefined = batch.classRows.length > 0 ? [] : undefined
    if (newClasses) this.classes.resolve(batch, newClasses)
    let group = this.gathering
    if (group === undefined || group.record.length + rows.length > GROUP_BYTES) group = this.startGroup()
    group.record.append(rows, 0, rows.length)
    group.sync ||= sync
    group.deletes += batch.deletes
    if (newClasses) for (const entry of newClasses) group.newClasses.push(entry)
    return this.gathered
  }

  /** Runs a step after all earlier writes and before all later ones. */
  inTurn<T>(step: () => Promise<T>): Promise<T> {
    this.gathering = undefined
    return this.turns.run(step)
  }

  /** Starts a flush after a pause, so that a burst of writes makes one table and not many. */
  async flushSoon(isUrgent: boolean): Promise<void> {
    await this.turns.idle
    await pause(isUrgent ? BURST_MILLISECONDS : UNHURRIED_MILLISECONDS, undefined, { ref: isUrgent })
    await this.inTurn(() => this.committer.retireActive())
  }

  /** Ends the commits, after all earlier writes. */
  close(): Promise<void> {
    return this.inTurn(() => {
      clearTimeout(this.intakeTimer)
      return this.committer.close()
    })
  }

  private startGroup(): Group {
    const record = spareRecords.pop() ?? new ByteBuffer()
    const group: Group = { record, newClasses: [], sync: false, deletes: 0 }
    record.length = RECORD_HEADER
    // Small groups resolve at once, so a loop that awaits them would starve timers and sockets.
    this.gathered = this.turns.run(() => turnIfDue()?.then(() => this.commit(group)) ?? this.commit(group))
    return (this.gathering = group)
  }

  private commit(group: Group): Promise<void> | void {
    if (this.gathering === group) this.gathering = undefined
    if (!this.committer.commitAtOnce(group)) return this.committer.commit(group).then(() => spare(group.record))
    spare(group.record)
    this.intakeTimer ??= this.emptyIntakeLater()
  }

  private emptyIntakeLater(): NodeJS.Timeout {
    return setTimeout(() => {
      this.intakeTimer = undefined
      void this.inTurn(() => this.committer.emptyIntake())
    }, INTAKE_MILLISECONDS).unref()
  }
}

function spare(record: ByteBuffer): void {
  if (spareRecords.length < 2 && record.bytes.length <= MAX_SPARE_BYTES) spareRecords.push(record)
}
