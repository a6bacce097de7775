import { ByteBuffer } from '../../codec/bytes.js'
import type { ClassEntry } from '../rows/classes.js'
import { Serial } from '../../runtime/serial.js'
import type { WriteBatch } from '../rows/write-batch.js'
import type { ClassRegistry } from '../version/class-registry.js'
import { RECORD_HEADER } from '../journal/record.js'

/** Larger groups gain nothing. A buffer that has outgrown this by far is not kept. */
const GROUP_BYTES = 1 << 20
const MAX_SPARE_BYTES = 16 << 20

/** The writes that share one journal record. */
export interface Group {
  /** A blank record header, then the rows. */
  record: ByteBuffer
  newClasses: ClassEntry[]
  sync: boolean
}

/** Commits writes in call order. All those that arrive while one commit runs make up the next. */
export class CommitQueue {
  private readonly turns = new Serial()
  private gathering: Group | undefined = undefined
  private gathered: Promise<void> = Promise.resolve()
  private readonly spareRecords: ByteBuffer[] = []

  constructor(
    private readonly classes: ClassRegistry,
    private readonly commit: (group: Group) => Promise<void>,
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
    if (newClasses) for (const entry of newClasses) group.newClasses.push(entry)
    return this.gathered
  }

  /** Runs a step after all earlier writes and before all later ones. */
  inTurn<T>(step: () => Promise<T>): Promise<T> {
    this.gathering = undefined
    return this.turns.run(step)
  }

  private startGroup(): Group {
    const record = this.spareRecords.pop() ?? new ByteBuffer()
    const group: Group = { record, newClasses: [], sync: false }
    record.length = RECORD_HEADER
    this.gathered = this.turns.run(async () => {
      if (this.gathering === group) this.gathering = undefined
      await this.commit(group)
      if (this.spareRecords.length < 2 && record.bytes.length <= MAX_SPARE_BYTES) this.spareRecords.push(record)
    })
    return (this.gathering = group)
  }
}
