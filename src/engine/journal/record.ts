// A journal record: checksum, flags and the offset at which the rows end, each a little-endian 32-bit word; then the
// rows, as in `row-log.ts`; then a `NewClasses` message.
import { crc32 } from 'node:zlib'
import { NewClasses } from '#proto/manifest'
import { ByteBuffer } from '../../codec/bytes.js'
import type { ClassEntry } from '../rows/classes.js'

/** A record's key in LevelDB is its sequence number, big-endian. */
export const KEY_BYTES = 6
export const RECORD_HEADER = 12
const FLAGS = 4
const ROWS_END = 8
/** The record was written with `sync`. */
export const SYNCED = 1
/** Every record before it was on disk when it was written. */
export const AFTER_SYNC = 2

export interface JournalRecord {
  sequence: number
  synced: boolean
  afterSync: boolean
  rows: Buffer
  classes: ClassEntry[]
}

/** Completes a record whose rows follow a blank header in `buffer`. */
export function sealRecord(buffer: ByteBuffer, sequence: number, flags: number, classes: ClassEntry[]): Buffer {
  buffer.view.setInt32(FLAGS, flags, true)
  buffer.view.setInt32(ROWS_END, buffer.length, true)
  if (classes.length > 0) buffer.appendArray(NewClasses.encode({ classes }).finish())
  const record = buffer.contents()
  buffer.view.setUint32(0, checksum(record, sequence), true)
  return record
}

/** An unsealed record of no rows. */
export function blankRecord(): ByteBuffer {
  return ByteBuffer.from(new Uint8Array(RECORD_HEADER))
}

/** Undefined if the record is damaged, or belongs under another sequence number. */
export function openRecord(record: Buffer, sequence: number): JournalRecord | undefined {
  if (record.length < RECORD_HEADER || record.readUInt32LE(0) !== checksum(record, sequence)) return undefined
  const rowsEnd = record.readInt32LE(ROWS_END)
  return {
    sequence,
    synced: (record.readInt32LE(FLAGS) & SYNCED) !== 0,
    afterSync: (record.readInt32LE(FLAGS) & AFTER_SYNC) !== 0,
    rows: record.subarray(RECORD_HEADER, rowsEnd),
    classes: NewClasses.decode(record.subarray(rowsEnd)).classes.map(({ id, name, ingested }) => ({
      id,
      name,
      ingested,
    })),
  }
}

function checksum(record: Buffer, sequence: number): number {
  return crc32(new Uint8Array(record.buffer, record.byteOffset + 4, record.length - 4), sequence >>> 0)
}
