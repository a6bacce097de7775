// A journal record: checksum, flags and the offset at which the rows end, each a little-endian 32-bit word; then the
// rows, as in `row-log.ts`; then a `NewClasses` message.
import { crc32 } from 'node:zlib'
import { NewClasses } from '#proto/manifest'
import type { ByteBuffer } from '../../codec/bytes.js'
import type { ClassEntry } from '../classes.js'

/** A record's key in LevelDB is its sequence number, big-endian. */
export const KEY_BYTES = 6
export const RECORD_HEADER = 12
const FLAGS = 4
const ROWS_END = 8
const SYNCED = 1

export interface JournalRecord {
  sequence: number
  /** Whether it was written with `sync`, so that all before it had reached the disk. */
  synced: boolean
  rows: Buffer
  classes: ClassEntry[]
}

/** Completes a record whose rows follow a blank header in `buffer`. */
export function sealRecord(buffer: ByteBuffer, sequence: number, synced: boolean, classes: ClassEntry[]): Buffer {
  buffer.view.setInt32(FLAGS, synced ? SYNCED : 0, true)
  buffer.view.setInt32(ROWS_END, buffer.length, true)
  if (classes.length > 0) buffer.appendArray(NewClasses.encode({ classes }).finish())
  const record = buffer.contents()
  buffer.view.setUint32(0, checksum(record, sequence), true)
  return record
}

/** Undefined if the record is damaged, or belongs under another sequence number. */
export function openRecord(record: Buffer, sequence: number): JournalRecord | undefined {
  if (record.length < RECORD_HEADER || record.readUInt32LE(0) !== checksum(record, sequence)) return undefined
  const rowsEnd = record.readInt32LE(ROWS_END)
  return {
    sequence,
    synced: (record.readInt32LE(FLAGS) & SYNCED) !== 0,
    rows: record.subarray(RECORD_HEADER, rowsEnd),
    classes: NewClasses.decode(record.subarray(rowsEnd)).classes.map(({ id, name, bulk }) => ({ id, name, bulk })),
  }
}

function checksum(record: Buffer, sequence: number): number {
  return crc32(new Uint8Array(record.buffer, record.byteOffset + 4, record.length - 4), sequence >>> 0)
}
