// Turns memtables and tables into the rows of new tables.
import { type StopFlag, throwIfStopped } from '../../runtime/job.js'
import { Scan, type ScanOptions } from '../read/scan.js'
import type { MergeOperator } from '../rows/merge-operator.js'
import { APPEND, DELETE, PUT, Rows, UNNAMED_CLASS } from '../rows/rows.js'
import { BATCH_BYTES, BATCH_ROWS } from '../table/run-writer.js'
import { LATEST, type Version } from '../version/version.js'

/** A row takes no more parts once it is this long, so that no row has to be larger than a write. */
const MAX_FOLDED_BYTES = 1 << 18

export interface RewriteOptions extends Pick<ScanOptions, 'range' | 'keepDeletes' | 'mayPause'> {
  stop?: StopFlag
}

/** Gives `add` the rows of a version that still matter, with neighbouring parts of one class joined. */
export function rewrite(version: Version, options: RewriteOptions, add: (rows: Rows) => void): void {
  for (const rows of rewritten(version, options)) if (rows) add(rows)
}

/** The same rows, in batches that are each valid until the next. A pause is an undefined. */
export function* rewritten(
  version: Version,
  { range, keepDeletes, mayPause, stop }: RewriteOptions,
  batchRows = BATCH_ROWS,
): Generator<Rows | undefined> {
  const scan = new Scan(version, LATEST, { range, keepDeletes, mayPause, values: 'streamed' })
  const out = new Rows()
  while (scan.next()) {
    const { rows, to } = scan
    if (stop) throwIfStopped(stop)
    if (to === 0) yield undefined
    for (let { from } = scan; (from = fill(out, batchRows, rows, from, to, version.operator)) < to;) {
      yield out
      out.clear()
    }
  }
  if (out.count > 0) yield out
  scan.close()
}

/** Moves rows to `out` until it is a full batch, and returns the first that it left. */
function fill(out: Rows, batchRows: number, rows: Rows, from: number, to: number, operator: MergeOperator): number {
  while (from < to) {
    if (fold(rows, from, out, operator)) {
      from++
      continue
    }
    if (out.count >= batchRows || out.bytes >= BATCH_BYTES) break
    let end = from + 1
    while (end < to && (rows.tags[end] < APPEND || rows.keys.compare(end - 1, rows.keys, end) !== 0)) end++
    out.pushRange(rows, from, end)
    from = end
  }
  return from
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
