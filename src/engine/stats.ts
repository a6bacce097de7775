import { join } from 'node:path'
import type { Provenance } from '../models/snapshot.js'
import { disk } from './disk.js'
import { keyFeatures } from './key-features.js'
import { MANIFEST, MANIFEST_COPY } from './layout.js'
import type { Store } from './store.js'
import type { Cache } from './table/cache.js'
import type { Table } from './table/table.js'
import type { View } from './view.js'

const SAMPLED_LEAVES = 256

export interface TableStats {
  file: number
  /** The place of its run, from 0 for the oldest. */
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
    /** Leaves that lookups read from disk, having missed the cache. */
    leafReads: number
    /** Bytes of rows committed to the journal. */
    journalBytes: number
    /** Bytes of tables written by flushes, compactions and bulk loads. */
    tableBytes: number
  }
}

export function statsOf(store: Store, view: View): StoreStats {
  const tables = view.runs.flatMap((run, place) => run.tables.map((table) => tableStats(table, place, view.cache)))
  const modelBytes = sum(tables.map(({ model }) => model.bytes))
  const manifestBytes = sum([MANIFEST, MANIFEST_COPY].map((name) => disk.size(join(store.folder, name)) ?? 0))
  const classRows = new Map<number, number>()
  for (const { footer } of view.tables) {
    footer.classIds.forEach((id, place) => classRows.set(id, (classRows.get(id) ?? 0) + footer.classRows[place]))
  }
  const writer = store.readOnly ? undefined : store.writer
  return {
    bytes: sum([...tables, ...view.attachments].map(({ bytes }) => bytes)) + modelBytes + manifestBytes,
    filterBytes: sum(tables.map(({ filterBytes }) => filterBytes)),
    modelBytes,
    runs: view.runs.length,
    classes: view.classes.entries.map(({ id, name }) => ({ name, rows: classRows.get(id) ?? 0 })),
    tables,
    activity: {
      rowSearches: store.lookup.rowSearches,
      rowComparisons: store.lookup.leaf.comparisons,
      leafReads: view.cache.reads,
      journalBytes: writer?.committer.rowBytes ?? 0,
      tableBytes: writer?.publisher.tableBytes ?? 0,
    },
  }
}

function tableStats(table: Table, run: number, cache: Cache): TableStats {
  const { file, rows, bytes } = table.entry
  const model = { ...table.model.provenance, cost: costOf(table, cache), bytes: disk.size(table.modelPath) ?? 0 }
  return { file, run, rows, leaves: table.footer.leaves, bytes, filterBytes: table.filterBytes, model }
}

/** The cost that the model's snapshot records or, if that was lost, an estimate from some of the table's leaves. */
function costOf(table: Table, cache: Cache): number {
  const { root, provenance } = table.model
  if (!Number.isNaN(provenance.cost)) return provenance.cost
  const { fences, leaves } = table.index
  return fences.directory(root).cost(fences.features, keyFeatures(table, cache, Math.ceil(leaves / SAMPLED_LEAVES)))
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0)
}
