import { join } from 'node:path'
import { costOf } from '../../models/cost.js'
import type { Provenance } from '../../models/snapshot.js'
import { disk } from '../fs/disk.js'
import { MANIFEST, MANIFEST_COPY } from '../fs/file-names.js'
import type { Table } from '../table/table.js'
import type { Version } from '../version/version.js'

export interface TableStats {
  file: number
  /** 0 for keys as they are written. A layer may index its data in others. */
  keyspace: number
  /** The place of its run in that keyspace, from 0 for the oldest. */
  run: number
  rows: number
  leaves: number
  bytes: number
  filterBytes: number
  model: Provenance & { bytes: number }
}

export interface StoreStats {
  /** Everything on disk: rows, filters, models, attachments and the manifest. */
  bytes: number
  filterBytes: number
  modelBytes: number
  runs: number
  /** A row is one key's part in one class. */
  classes: { name: string; rows: number }[]
  tables: TableStats[]
  /** Counted on this thread since the store was opened. */
  activity: {
    /** Times that a lookup got past a filter and searched a table's rows. */
    rowSearches: number
    /** Rows compared in those searches. */
    rowComparisons: number
    /** Times that a lookup missed the cache, and read from disk. */
    leafReads: number
    /** Bytes of rows committed to the journal. */
    journalBytes: number
    /** Bytes of tables written by flushes, compactions and bulk loads. */
    tableBytes: number
  }
}

export function statsOf(folder: string, version: Version, activity: StoreStats['activity']): StoreStats {
  const tables = version.runsByKeyspace.flatMap((runs) =>
    runs.flatMap((run, place) => run.tables.map((table) => tableStats(table, place))),
  )
  const modelBytes = sum(tables.map(({ model }) => model.bytes))
  const manifestBytes = sum([MANIFEST, MANIFEST_COPY].map((name) => disk.size(join(folder, name)) ?? 0))
  const classRows = new Map<number, number>()
  for (const { footer } of version.tables) {
    footer.classIds.forEach((id, place) => classRows.set(id, (classRows.get(id) ?? 0) + footer.classRows[place]))
  }
  return {
    bytes: sum([...tables, ...version.attachments].map(({ bytes }) => bytes)) + modelBytes + manifestBytes,
    filterBytes: sum(tables.map(({ filterBytes }) => filterBytes)),
    modelBytes,
    runs: Math.max(0, ...version.runsByKeyspace.map(({ length }) => length)),
    classes: version.classes.entries.map(({ id, name }) => ({ name, rows: classRows.get(id) ?? 0 })),
    tables,
    activity,
  }
}

function tableStats(table: Table, run: number): TableStats {
  const { file, keyspace, rows, bytes } = table.entry
  const { root, provenance } = table.model
  const cost = Number.isNaN(provenance.cost) ? costOf(root, table.index.fences) : provenance.cost
  const model = { ...provenance, cost, bytes: disk.size(table.modelPath) ?? 0 }
  return { file, keyspace, run, rows, leaves: table.footer.leaves, bytes, filterBytes: table.file.filterBytes, model }
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0)
}
