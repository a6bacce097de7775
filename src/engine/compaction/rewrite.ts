// The tasks that turn memtables and tables into new tables.
import { type StopFlag, throwIfStopped } from '../../runtime/job.js'
import { task } from '../../runtime/task.js'
import type { FileSpace } from '../fs/file-names.js'
import { Scan, type ScanOptions } from '../read/scan.js'
import type { MergeOperator } from '../rows/merge-operator.js'
import { APPEND, DELETE, PUT, Rows, UNNAMED_CLASS } from '../rows/rows.js'
import { BATCH_BYTES, BATCH_ROWS, writeTables } from '../table/run-writer.js'
import type { TableEntry } from '../table/table-file.js'
import { layerOf } from '../version/layer.js'
import { LATEST, Version, type VersionHandle } from '../version/version.js'
import type { MergeStep } from './plan.js'

/** A row takes no more parts once it is this long, so that no row has to be larger than a write. */
const MAX_FOLDED_BYTES = 1 << 18

interface RewriteSetup {
  space: FileSpace
  version: VersionHandle
  /** Whether older runs exist, in which a delete may have something to hide. */
  keepDeletes: boolean
}

async function flushLog({ space, version: handle, keepDeletes }: RewriteSetup): Promise<TableEntry[]> {
  const version = await Version.borrow(handle)
  const expectedRows = version.memtables[0].sortedSegments()[0].length
  return writeTables(space, { expectedRows }, (add) => rewrite(version, { keepDeletes }, add))
}

async function startMerging(setup: RewriteSetup & { stop: StopFlag }): Promise<(step: MergeStep) => TableEntry[]> {
  const { space, keepDeletes, stop } = setup
  const version = await Version.borrow(setup.version)
  const { keyspace } = version.runs[0]
  const filter = layerOf(version.schema)?.filterFor(version, keyspace)
  return ({ range, rows: expectedRows }) => {
    const models = version.runs.flatMap((run) => run.tablesIn(range)).map((table) => table.model)
    const inherited = models.filter(({ provenance }) => provenance.kind !== 'counted')
    return writeTables(space, { expectedRows, inherited, keyspace }, (add) =>
      rewrite(version, { range, keepDeletes, stop }, filter ? (rows) => add(filter(rows, keepDeletes)) : add),
    )
  }
}

export const flushTask = task(import.meta.url, flushLog)
export const mergeTask = task(import.meta.url, startMerging)

interface RewriteOptions extends Pick<ScanOptions, 'range' | 'keepDeletes'> {
  stop?: StopFlag
}

/** Gives `add` the rows of a version that still matter, with neighbouring parts of one class joined. */
export function rewrite(
  version: Version,
  { range, keepDeletes, stop }: RewriteOptions,
  add: (rows: Rows) => void,
): void {
  const scan = new Scan(version, LATEST, { range, keepDeletes, values: 'streamed' })
  const out = new Rows()
  while (scan.next()) {
    const { rows, to } = scan
    let { from } = scan
    while (from < to) {
      if (fold(rows, from, out, version.operator)) {
        from++
        continue
      }
      if (out.count >= BATCH_ROWS || out.bytes >= BATCH_BYTES) {
        if (stop) throwIfStopped(stop)
        add(out)
        out.clear()
      }
      let end = from + 1
      while (end < to && (rows.tags[end] < APPEND || rows.keys.compare(end - 1, rows.keys, end) !== 0)) end++
      out.pushRange(rows, from, end)
      from = end
    }
  }
  add(out)
  scan.close()
}

/** Joins an append to the last row of `out`, if that has the same key and class. */
function fold(rows: Rows, row: number, out: Rows, operator: MergeOperator): boolean {
  const last = out.count - 1
  const tag = rows.tags[row]
  if (last < 0 || tag < APPEND || out.keys.compare(last, rows.keys, row) !== 0) return false
  const lastTag = out.tags[last]
  if (lastTag !== tag && !(tag === APPEND + UNNAMED_CLASS && lastTag < APPEND)) return false
  const { values } = out
  if (values.width(last) >= MAX_FOLDED_BYTES) return false
  if (lastTag === DELETE) out.tags[last] = PUT
  values.data.append(rows.values.data, rows.values.starts[row], rows.values.starts[row + 1])
  operator.join?.(values.data, values.starts[last])
  values.starts[last + 1] = values.data.length
  return true
}
