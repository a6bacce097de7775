// The tasks that turn memtables and tables into new tables.
import { ByteBuffer } from '../../codec/bytes.js'
import { appendVarint, sumVarints } from '../../codec/varint.js'
import { type ClassEntry, ClassList } from '../classes.js'
import type { KeyRange } from '../key-range.js'
import type { FileSpace } from '../layout.js'
import { Memtable } from '../memtable.js'
import { Scan } from '../read/scan.js'
import { APPEND, DELETE, PUT, Rows, UNNAMED_CLASS } from '../rows.js'
import { Cache } from '../table/cache.js'
import { BATCH_BYTES, BATCH_ROWS, writeRun } from '../table/run-writer.js'
import type { TableEntry } from '../table/table.js'
import { type StopFlag, task, throwIfStopped } from '../task.js'
import { LATEST, type Schema, View, type ViewHandle } from '../view.js'

/** A row takes no more parts once it is this long, so that no row has to be larger than a write. */
const MAX_FOLDED_BYTES = 1 << 18

interface FlushInput {
  space: FileSpace
  log: ArrayBufferLike
  length: number
  schema: Schema
  classes: readonly ClassEntry[]
  /** Whether older runs exist, in which a delete may have something to hide. */
  keepDeletes: boolean
}

function flushMemtable({ space, log, length, schema, classes, keepDeletes }: FlushInput): TableEntry[] {
  const memtable = new Memtable(Object.assign(new ByteBuffer(log), { length }))
  const contents = { schema, classes: new ClassList(classes), runs: [], attachments: [], flushedSequence: 0 }
  const view = new View({ ...contents, memtables: [memtable] }, new Cache(0))
  const expectedRows = memtable.sortedSegments()[0].length
  return writeRun(space, { expectedRows }, (add) => rewrite(view, {}, keepDeletes, add))
}

interface MergeInput {
  space: FileSpace
  view: ViewHandle
  range: KeyRange
  expectedRows: number
  keepDeletes: boolean
  stop: StopFlag
}

function mergeRuns({ space, view: handle, range, expectedRows, keepDeletes, stop }: MergeInput): TableEntry[] {
  const view = View.borrow(handle, 0)
  const inherited = view.tables.map((table) => table.model).filter(({ provenance }) => provenance.kind !== 'counted')
  return writeRun(space, { expectedRows, inherited }, (add) =>
    rewrite(view, range, keepDeletes, (rows) => {
      throwIfStopped(stop)
      add(rows)
    }),
  )
}

export const flushTask = task(import.meta.url, flushMemtable)
export const mergeTask = task(import.meta.url, mergeRuns)

/** Gives `add` the rows of a view that still matter, with neighbouring parts of one class joined. */
export function rewrite(view: View, range: KeyRange, keepDeletes: boolean, add: (rows: Rows) => void): void {
  const scan = new Scan({ view, horizon: LATEST }, { range, keepDeletes, values: 'streamed' })
  const { summed } = view.schema
  const out = new Rows()
  while (scan.next()) {
    const { rows, to } = scan
    let { from } = scan
    while (from < to) {
      if (fold(rows, from, out, summed)) {
        from++
        continue
      }
      if (out.count >= BATCH_ROWS || out.bytes >= BATCH_BYTES) {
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
function fold(rows: Rows, row: number, out: Rows, summed: boolean): boolean {
  const last = out.count - 1
  const tag = rows.tags[row]
  if (last < 0 || tag < APPEND || out.keys.compare(last, rows.keys, row) !== 0) return false
  const lastTag = out.tags[last]
  if (lastTag !== tag && !(tag === APPEND + UNNAMED_CLASS && lastTag < APPEND)) return false
  const { values } = out
  if (values.width(last) >= MAX_FOLDED_BYTES) return false
  if (lastTag === DELETE) out.tags[last] = PUT
  values.data.append(rows.values.data, rows.values.starts[row], rows.values.starts[row + 1])
  if (summed) {
    const total = sumVarints(values.data.bytes, values.starts[last], values.data.length)
    // Parts whose sum would be inexact stay as they are.
    if (total <= Number.MAX_SAFE_INTEGER) {
      values.data.length = values.starts[last]
      appendVarint(values.data, total)
    }
  }
  values.starts[last + 1] = values.data.length
  return true
}
