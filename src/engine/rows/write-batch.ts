import { ByteBuffer } from '../../codec/bytes.js'
import { StoreError } from '../../errors.js'
import { ROW_HEADER, writeRowHeader } from './row-log.js'
import { DELETE } from './rows.js'

const MAX_KEY_BYTES = 1 << 20
const MAX_VALUE_BYTES = 256 << 20
const MAX_WRITE_BYTES = 1 << 30

/** Turns the caller's keys and values into bytes, straight into the buffer where they are needed. */
export interface Encoder {
  writeKey(key: unknown, out: ByteBuffer): void
  writeValue(value: unknown, out: ByteBuffer): void
}

export const BYTES_ENCODER: Encoder = {
  writeKey: (key: Uint8Array, out) => out.appendArray(key),
  writeValue: (value: Uint8Array, out) => out.appendArray(value),
}

/** Rows to be committed together. They are copied as they are added, so the caller may reuse its buffers. */
export class WriteBatch {
  readonly rows = new ByteBuffer()
  /** The rows that name a class. A name gets its id, and the row its tag, when the batch is submitted. */
  readonly classRows: { row: number; name: string }[] = []

  deletes = 0

  /** A delete has no value. If this throws, the batch is as it was. */
  add(encoder: Encoder, tag: number, key: unknown, value?: unknown, className?: string): void {
    const { rows } = this
    const row = rows.length
    try {
      rows.reserve(ROW_HEADER)
      rows.length += ROW_HEADER
      encoder.writeKey(key, rows)
      const keyEnd = rows.length
      if (value !== undefined) encoder.writeValue(value, rows)
      checkKeySize(keyEnd - row - ROW_HEADER)
      checkValueSize(rows.length - keyEnd)
      if (rows.length > MAX_WRITE_BYTES) throw new StoreError('LEVEL_INVALID_VALUE', 'a batch may hold at most 1 GiB')
      writeRowHeader(rows.view, row, tag, keyEnd - row - ROW_HEADER, rows.length - keyEnd)
      if (tag === DELETE) this.deletes++
      if (className !== undefined) this.classRows.push({ row, name: className })
    } catch (error) {
      rows.length = row
      throw error
    }
  }

  clear(): void {
    this.rows.length = this.deletes = 0
    if (this.classRows.length > 0) this.classRows.length = 0
  }
}

function checkKeySize(bytes: number): void {
  if (bytes > MAX_KEY_BYTES)
    throw new StoreError('LEVEL_INVALID_KEY', `a key may have at most 1 MiB, not ${bytes} bytes`)
}

export function checkValueSize(bytes: number): void {
  if (bytes <= MAX_VALUE_BYTES) return
  throw new StoreError('LEVEL_INVALID_VALUE', `a value may have at most 256 MiB, not ${bytes} bytes`)
}
