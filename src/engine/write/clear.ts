import { ByteBuffer } from '../../codec/bytes.js'
import { RECORD_HEADER } from '../journal/record.js'
import type { ScanOptions } from '../read/scan.js'
import type { Snapshot } from '../read/snapshot.js'
import { ROW_HEADER, writeRowHeader } from '../rows/row-log.js'
import { DELETE } from '../rows/rows.js'
import type { Committer } from './committer.js'

/** Keeps the event loop's wait between two commits to a few milliseconds. */
const RECORD_BYTES = 1 << 19

export interface ClearOptions extends Pick<ScanOptions, 'range' | 'reverse'> {
  /** The most keys to delete. */
  limit: number
  /** Delete the keys that were there then, and not those that are there now. */
  snapshot?: Snapshot
}

/** Deletes the keys that a scan finds, in several records. The caller has the commit queue's turn. */
export async function deleteKeys(committer: Committer, snapshot: Snapshot, options: ClearOptions): Promise<void> {
  const scan = snapshot.reader.scan({ range: options.range, reverse: options.reverse, values: 'none' })
  const record = new ByteBuffer()
  const commit = async (): Promise<void> => {
    await committer.commit({ record, newClasses: [], sync: false })
    record.length = RECORD_HEADER
  }
  record.length = RECORD_HEADER
  for (let { limit } = options; limit > 0 && scan.next();) {
    const { rows, from, to } = scan
    const { data, starts } = rows.keys
    for (let row = from; row < to && limit > 0; row = rows.keyEnd(row, to), limit--) {
      record.reserve(ROW_HEADER)
      writeRowHeader(record.view, record.length, DELETE, rows.keys.width(row), 0)
      record.length += ROW_HEADER
      record.append(data, starts[row], starts[row + 1])
    }
    if (record.length >= RECORD_BYTES) await commit()
  }
  scan.close()
  if (record.length > RECORD_HEADER) await commit()
}
