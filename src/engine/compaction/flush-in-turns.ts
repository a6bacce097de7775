import { turnIfDue } from '../../runtime/turns.js'
import { ENTRIES_A_STEP } from '../memtable/entries.js'
import { RunWriter } from '../table/run-writer.js'
import type { TableEntry } from '../table/table-file.js'
import { Version } from '../version/version.js'
import { type RewriteSetup, rewritten } from './rewrite.js'

/** Until V8 has compiled the code, this many take some milliseconds. */
const ROWS_BETWEEN_TURNS = 1 << 10

/** The flush of a small memtable to one table, on the application's thread, which gets its turns meanwhile. */
export async function flushInTurns({ space, version: handle, keepDeletes }: RewriteSetup): Promise<TableEntry[]> {
  const version = await Version.borrow(handle)
  const [{ entries }] = version.memtables
  while (!entries.list(ENTRIES_A_STEP)) await turnIfDue()
  const writer = new RunWriter(space, { expectedRows: entries.count })
  try {
    for (const rows of rewritten(version, { keepDeletes, mayPause: true }, ROWS_BETWEEN_TURNS)) {
      if (rows) writer.add(rows)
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
