import { ByteBuffer } from '../../codec/bytes.js'
import type { Allowance } from '../journal/allowance.js'
import type { Journal } from '../journal/journal.js'
import { RECORD_HEADER } from '../journal/record.js'
import type { Memtable } from '../memtable/memtable.js'

/** What LevelDB keeps in memory for a record besides its rows. It counts towards the write buffer. */
export const RECORD_OVERHEAD = 64

/** A memtable and the journal that backs it. The memtable's last rows may still be waiting in the journal's intake. */
export class Generation {
  /** The bytes of the rows that LevelDB does not have yet. */
  waitingBytes = 0
  deletes = 0
  isDueToFlush = false
  private records = 0
  private readonly joined = new ByteBuffer()

  constructor(
    readonly memtable: Memtable,
    readonly journal: Journal,
    readonly allowance: Allowance,
  ) {}

  /** How much of the write buffer it takes. */
  get bytes(): number {
    return this.memtable.log.length + this.records * RECORD_OVERHEAD
  }

  /** Puts an unsealed record's rows in the intake, to wait for record `sequence`. */
  hold(sequence: number, record: ByteBuffer): void {
    this.journal.hold(sequence, record)
    this.waitingBytes += record.length - RECORD_HEADER
  }

  /** An unsealed record with the waiting rows before its own. It is valid until the next call. */
  behindWaiting(record: ByteBuffer): ByteBuffer {
    if (this.waitingBytes === 0) return record
    const { joined } = this
    const { log } = this.memtable
    joined.length = RECORD_HEADER
    joined.append(log, log.length - this.waitingBytes, log.length)
    joined.append(record, RECORD_HEADER, record.length)
    return joined
  }

  /** The record must have the waiting rows. */
  async append(sequence: number, record: Buffer, sync: boolean): Promise<void> {
    await this.journal.append(sequence, record, sync)
    this.waitingBytes = 0
    this.records++
  }
}
