import { turnIfDue } from '../../runtime/turns.js'
import type { Memtable } from '../memtable/memtable.js'
import { RunWriter } from '../table/run-writer.js'
import type { TableEntry } from '../table/table-file.js'
import { Version } from '../version/version.js'
import { type RewriteSetup, rewritten } from './rewrite.js'

/** Until V8 has compiled the code, each of these takes some milliseconds. */
const TRIAL_SORT_ROWS = 1 << 13
const SEGMENT_BYTES = 4 << 20
const ROWS_BETWEEN_TURNS = 1 << 10

/** The flush of a small memtable to one table, on the application's thread, which gets its turns meanwhile. */
export async function flushInTurns({ space, version: handle, keepDeletes }: RewriteSetup): Promise<TableEntry[]> {
  const version = await Version.borrow(handle)
  const expectedRows = await sortInTurns(version.memtables[0])
  const writer = new RunWriter(space, { expectedRows })
  try {
    for (const rows of rewritten(version, { keepDeletes }, ROWS_BETWEEN_TURNS)) {
      writer.add(rows)
      await turnIfDue()
    }
    writer.endRows()
    await turnIfDue()
    return writer.finish()
  } catch (error) {
    writer.abandon()
    throw error
  }
}

/** A sort cannot pause, so a borrowed memtable is shown its log a segment at a time. Returns the number of rows. */
async function sortInTurns(memtable: Memtable): Promise<number> {
  const { log } = memtable
  const { length } = log
  const step = Math.ceil(length / Math.ceil(length / SEGMENT_BYTES))
  for (let shown = 0; shown < length; shown += step) {
    log.length = Math.min(length, shown + step)
    const rows = memtable.listEntries()
    await turnIfDue()
    // A large sort takes three times as long if it is the first.
    if (shown === 0 && rows > 2 * TRIAL_SORT_ROWS) memtable.inKeyOrder(0, TRIAL_SORT_ROWS)
    await turnIfDue()
    memtable.addSegment()
    await turnIfDue()
  }
  return memtable.listEntries()
}
