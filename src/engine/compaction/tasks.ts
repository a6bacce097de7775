// Flushes and merges: at one go in a worker, or on the application's thread, which gets its turns meanwhile.
import type { StopFlag } from '../../runtime/job.js'
import { Serial } from '../../runtime/serial.js'
import { task } from '../../runtime/task.js'
import { givesTurns, turnIfDue } from '../../runtime/turns.js'
import type { FileSpace } from '../fs/file-names.js'
import { ENTRIES_A_STEP } from '../memtable/entries.js'
import type { Rows } from '../rows/rows.js'
import { BATCH_ROWS, RunWriter, type TableWriteOptions } from '../table/run-writer.js'
import type { TableEntry } from '../table/table-file.js'
import { layerOf } from '../version/layer.js'
import { Version, type VersionHandle } from '../version/version.js'
import type { MergeStep } from './plan.js'
import { type RewriteOptions, rewritten } from './rewrite.js'

/** The calling thread is done with less sooner than a new worker would be, and in far less memory. */
export const INLINE_BYTES = 32 << 20
/** Until V8 has compiled the code, this many take some milliseconds. */
const ROWS_BETWEEN_TURNS = 1 << 10

export interface RewriteSetup {
  space: FileSpace
  version: VersionHandle
  /** Whether older runs exist, in which a delete may have something to hide. */
  keepDeletes: boolean
  stop?: StopFlag
}

interface Rewrite extends RewriteOptions {
  space: FileSpace
  version: Version
  tables: TableWriteOptions
  filter?: (rows: Rows) => Rows
}

/** Those of many stores would end no sooner side by side on one thread, and each would need buffers of its own. */
const flushes = new Serial()

async function flushLog({ version: handle, ...setup }: RewriteSetup): Promise<TableEntry[]> {
  const version = await Version.borrow(handle)
  const [{ entries }] = version.memtables
  while (!entries.list(ENTRIES_A_STEP)) await turnIfDue()
  return flushes.run(() => write({ ...setup, version, tables: { expectedRows: entries.count } }))
}

async function startMerging({
  version: handle,
  ...setup
}: RewriteSetup): Promise<(step: MergeStep) => Promise<TableEntry[]>> {
  const version = await Version.borrow(handle)
  const { keyspace } = version.runs[0]
  const layerFilter = layerOf(version.schema)?.filterFor(version, keyspace)
  const filter = layerFilter && ((rows: Rows): Rows => layerFilter(rows, setup.keepDeletes))
  return ({ range, rows: expectedRows }) => {
    const models = version.runs.flatMap((run) => run.tablesIn(range)).map((table) => table.model)
    const inherited = models.filter(({ provenance }) => provenance.kind !== 'counted')
    return write({ ...setup, version, range, filter, tables: { expectedRows, inherited, keyspace } })
  }
}

export const flushTask = task(import.meta.url, flushLog)
export const mergeTask = task(import.meta.url, startMerging)

/** After a failure no file is left. */
async function write({ space, version, tables, filter, ...options }: Rewrite): Promise<TableEntry[]> {
  const mayPause = givesTurns()
  const writer = new RunWriter(space, tables)
  try {
    for (const rows of rewritten(version, { ...options, mayPause }, mayPause ? ROWS_BETWEEN_TURNS : BATCH_ROWS)) {
      if (rows) writer.add(filter ? filter(rows) : rows)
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
