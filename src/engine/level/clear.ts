import type { ByteBuffer } from '../../codec/bytes.js'
import { Scan, type ScanOptions } from '../read/scan.js'
import { DELETE } from '../rows.js'
import type { Moment } from '../view.js'
import type { Writer } from '../write/writer.js'
import { type Encoder, WriteBatch } from '../write-batch.js'

const BATCH_BYTES = 1 << 19

/** Deletes the first `limit` keys that a scan finds, in several batches. */
export async function clear(writer: Writer, moment: Moment, options: ScanOptions, limit: number): Promise<void> {
  const scan = new Scan(moment, options)
  const batch = new WriteBatch()
  const encoder: Encoder = {
    writeKey(row: number, out: ByteBuffer): void {
      const { data, starts } = scan.rows.keys
      out.append(data, starts[row], starts[row + 1])
    },
    writeValue(): void {},
  }
  while (limit > 0 && scan.next()) {
    for (let row = scan.from; row < scan.to && limit > 0; row = scan.rows.keyEnd(row, scan.to), limit--) {
      batch.add(encoder, DELETE, row)
    }
    if (batch.rows.length < BATCH_BYTES) continue
    await writer.write(batch, false)
    batch.clear()
  }
  scan.close()
  if (batch.rows.length > 0) await writer.write(batch, false)
}
