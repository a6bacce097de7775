// Finds the files that a LevelDB database uses. Its manifest is a log of edits, each a series of tagged fields.
import { corruption } from '../../../errors.js'
import { Fields } from './coding.js'
import { readLog } from './log.js'

const COMPARATOR = 1
const LOG_NUMBER = 2
const NEXT_FILE_NUMBER = 3
const LAST_SEQUENCE = 4
const COMPACTION_POINTER = 5
const DELETED_TABLE = 6
const NEW_TABLE = 7
const PREVIOUS_LOG_NUMBER = 9

export interface LiveFiles {
  tables: Set<number>
  /** Logs from this one on are replayed, and so is `previousLog`. */
  firstLog: number
  previousLog: number
}

export async function liveFiles(path: string, manifest: Buffer, signal: AbortSignal): Promise<LiveFiles> {
  const live: LiveFiles = { tables: new Set(), firstLog: 0, previousLog: 0 }
  await readLog(path, manifest, signal, (fragments) => {
    const edit = new Fields(Buffer.concat(fragments))
    while (!edit.ended) applyField(path, edit, live)
  })
  return live
}

/** An edit lists its deletions first, so a table that only moves to another level stays. */
function applyField(path: string, edit: Fields, live: LiveFiles): void {
  const tag = edit.number()
  const hasLevel = tag === COMPACTION_POINTER || tag === DELETED_TABLE || tag === NEW_TABLE
  if (hasLevel) edit.number()
  if (tag === COMPARATOR || tag === COMPACTION_POINTER) edit.string()
  else if (tag === NEXT_FILE_NUMBER || tag === LAST_SEQUENCE) edit.number()
  else if (tag === LOG_NUMBER) live.firstLog = edit.number()
  else if (tag === PREVIOUS_LOG_NUMBER) live.previousLog = edit.number()
  else if (tag === DELETED_TABLE) live.tables.delete(edit.number())
  else if (tag === NEW_TABLE) {
    // Its size, its first key and its last follow its number.
    const [table] = [edit.number(), edit.number(), edit.string(), edit.string()]
    live.tables.add(table)
  } else throw corruption(path, 'it has a field that LevelDB does not write')
}
