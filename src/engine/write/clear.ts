import { ByteBuffer } from '../../codec/bytes.js'
import { turnIfDue } from '../../runtime/turns.js'
import { RECORD_HEADER } from '../journal/record.js'
import type { ScanOptions } from '../read/scan.js'
import type { Snapshot } from '../read/snapshot.js'
import { ROW_HEADER, writeRowHeader } from '../rows/row-log.js'
import { DELETE } from '../rows/rows.js'
import { extentOf } from '../table/run.js'
import { isPlain } from '../version/layer.js'
import type { Version } from '../version/version.js'
import type { Committer } from './committer.js'

/** Keeps the event loop's wait between two commits to a few milliseconds. */
const RECORD_BYTES = 1 << 19
/** Deleting fewer rows one by one is quicker than the syncs of a flush and a new manifest. */
const MANY_ROWS = 4096
const MANY_BYTES = 1 << 20

export interface ClearOptions extends Pick<ScanOptions, 'range' | 'reverse'> {
  /** The most keys to delete. */
  limit: number
  /** Delete the keys that were there then, and not those that are there now. */
  snapshot?: Snapshot
}

/** Whether to clear by marking the range in the manifest, and not key by key. */
export function clearsTables({ runs, schema }: Version, { range = {}, limit, snapshot }: ClearOptions): boolean {
  if (limit !== Infinity || snapshot || runs.length === 0) return false
  if (!range.from && !range.to) return true
  // What a layer keeps beside its tables, or has noted in them, would not follow.
  if (!isPlain(schema)) return false
  const { rows, bytes } = extentOf(runs, range)
  return rows >= MANY_ROWS || bytes >= MANY_BYTES
}

/** Deletes the keys that a scan finds, in several records. The caller has the commit queue's turn. */
export async function deleteKeys(committer: Committer, snapshot: Snapshot, options: ClearOptions): Promise<void> {
  const scan = snapshot.reader.scan({ range: options.range, reverse: options.reverse, values: 'none', mayPause: true })
  const record = new ByteBuffer()
  let deletes = 0
  const commit = async (): Promise<void> => {
    await committer.commit({ record, newClasses: [], sync: false, deletes })
    record.length = RECORD_HEADER
    deletes = 0
  }
  record.length = RECORD_HEADER
  for (let { limit } = options; limit > 0 && scan.next();) {
    const { rows, from, to } = scan
    const { data, starts } = rows.keys
    for (let row = from; row < to && limit > 0; row = rows.keyEnd(row, to), limit--, deletes++) {
      record.reserve(ROW_HEADER)
      writeRowHeader(record.view, record.length, DELETE, rows.keys.width(row), 0)
      record.length += ROW_HEADER
      record.append(data, starts[row], starts[row + 1])
    }
    if (record.length >= RECORD_BYTES) await commit()
    else await turnIfDue()
  }
  scan.close()
  if (record.length > RECORD_HEADER) await commit()
}
