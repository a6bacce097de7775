import { rewrite } from '../compaction/rewrite.js'
import { pathOf } from '../fs/file-names.js'
import { Run } from '../table/run.js'
import { Table } from '../table/table.js'
import { TableWriter } from '../table/table-writer.js'
import { Version } from '../version/version.js'
import type { VersionSet } from '../version/version-set.js'

/** A reader's flush: its memtables become a table in shared memory, which workers and backups take as any other. */
export function flushToMemory(folder: string, versions: VersionSet): void {
  const { contents, cache, tables, attachments } = versions.current
  if (contents.memtables.length === 0) return
  const pieces: Uint8Array[] = []
  const writer = new TableWriter((bytes) => pieces.push(new Uint8Array(bytes)), { expectedRows: 0 })
  const unflushed = new Version({ ...contents, runs: [], attachments: [] }, cache)
  rewrite(unflushed, { keepDeletes: tables.length > 0 }, (rows) => writer.add(rows))
  if (writer.rows === 0) return versions.install({ memtables: [] })
  const entry = writer.finish(
    1 + [...tables, ...attachments].reduce((last, part) => Math.max(last, part.entry.file), 0),
  )
  const bytes = new Uint8Array(new SharedArrayBuffer(entry.bytes))
  let filled = 0
  for (const piece of pieces) {
    bytes.set(piece, filled)
    filled += piece.length
  }
  const table = new Table(
    { folder, entry, source: { path: pathOf(folder, entry.file, 'table'), contents: bytes } },
    cache,
  )
  versions.install({ runs: [...contents.runs, new Run([table])], memtables: [] })
}
