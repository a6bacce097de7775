import { ByteBuffer } from '../../codec/bytes.js'
import { Column } from '../../codec/column.js'
import { featureAt } from '../../models/features.js'
import { contains, type KeyRange, overlaps } from '../rows/key-range.js'
import { RangeSet } from '../rows/range-set.js'
import { lastNotAbove } from './fences.js'
import type { Table } from './table.js'
import { expandedBytes } from './table-file.js'

/** A run as plain data, with its tables in some form. */
export interface RunRecord<Form> {
  tables: Form[]
  cleared: Uint8Array[]
}

/** How much of some tables lies in a range. */
export interface Extent {
  fileBytes: number
  /** Without compression. */
  bytes: number
  rows: number
}

/** One or more tables of one age, in key order. A key has rows in at most one of them. */
export class Run {
  /** Without compression. */
  readonly bytes: number
  readonly rows: number
  /** How many lookups in a row have found their key here. */
  hitStreak = 0
  /** The ranges in which the tables' rows are dead, if there are any. */
  readonly cleared: RangeSet | undefined
  private readonly firstKeys: Column
  /** The length of the prefix that all the run's keys share. */
  private readonly depth: number
  /** Those of the first keys after that, and then ones above all others, up to a power of two. */
  private readonly features: Int32Array

  constructor(
    readonly tables: readonly Table[],
    cleared = RangeSet.NONE,
  ) {
    this.cleared = cleared.size > 0 && tables.some((table) => cleared.touches(table.span)) ? cleared : undefined
    this.bytes = bytesOf(tables)
    this.rows = tables.reduce((sum, { entry }) => sum + entry.rows, 0)
    const { starts, data } = (this.firstKeys = Column.of(tables.map(({ entry }) => entry.firstKey)))
    this.depth = this.firstKeys.shared(0, Column.of([tables.at(-1)!.entry.lastKey]), 0)
    this.features = new Int32Array(1 << (32 - Math.clz32(tables.length - 1))).map((_, table) =>
      table < tables.length ? featureAt(data.view, starts[table] + this.depth, starts[table + 1]) : 2 ** 31 - 1,
    )
  }

  get keyspace(): number {
    return this.tables[0].entry.keyspace
  }

  /** The tables in which some rows may be dead. */
  get partlyCleared(): Table[] {
    const { cleared } = this
    return cleared ? this.tables.filter(({ span }) => cleared.touches(span)) : []
  }

  /** A list of one run, or of none if there are no tables. */
  static of(tables: readonly Table[], cleared?: RangeSet): Run[] {
    return tables.length > 0 ? [new Run(tables, cleared)] : []
  }

  static from<Form>({ tables, cleared }: RunRecord<Form>, open: (table: Form) => Table): Run {
    return new Run(tables.map(open), RangeSet.withBounds(cleared))
  }

  record<Form>(formOf: (table: Table) => Form): RunRecord<Form> {
    return { tables: this.tables.map(formOf), cleared: this.cleared?.bounds ?? [] }
  }

  /** What is left, as `of` gives it, when the rows of a range are dead. Tables that have no others are dropped. */
  without(range: KeyRange): Run[] {
    if (this.tablesIn(range).length === 0) return [this]
    const cleared = (this.cleared ?? RangeSet.NONE).plus(range)
    const left = this.tables.filter(({ span }) => !cleared.covers(span))
    return Run.of(left, cleared)
  }

  /** The same with other tables in place of those of a range, which must not cut any. */
  with(range: KeyRange, tables: readonly Table[]): Run[] {
    const replaced = new Set(this.tablesIn(range))
    const all = [...this.tables.filter((table) => !replaced.has(table)), ...tables]
    return Run.of(all.sort(byKey), this.cleared?.minus(range))
  }

  /** The place in `tables` of the last one that begins at or below the key, or -1. */
  placeOf(key: DataView, start: number, end: number): number {
    return lastNotAbove(this.firstKeys, 0, this.tables.length, key, start, end)
  }

  /** The place of the only table that can hold the key. None can if it lacks the prefix, so that is not checked. */
  tableFor(key: DataView, start: number, end: number): number {
    const { features } = this
    if (features.length === 1) return 0
    const feature = featureAt(key, start + this.depth, end)
    let table = 0
    for (let step = features.length >> 1; step > 0; step >>= 1) {
      table += step & ~((feature - features[table + step]) >> 31)
    }
    if (features[table] !== feature) return table
    const firstTied = table > 0 && features[table - 1] === feature ? 1 : Math.max(1, table)
    return lastNotAbove(this.firstKeys, firstTied, table + 1, key, start, end)
  }

  tablesIn(range: KeyRange): Table[] {
    return this.tables.filter(({ entry }) => overlaps(range, entry.firstKey, entry.lastKey))
  }
}

/** About how much the rows of a range take, less those that are cleared. */
export function extentOf(runs: readonly Run[], range: KeyRange): Extent {
  const extent = { fileBytes: 0, bytes: 0, rows: 0 }
  for (const run of runs) {
    for (const piece of run.cleared?.gapsIn(range) ?? [range]) {
      for (const table of run.tablesIn(piece)) {
        const share = shareOf(table, piece)
        extent.fileBytes += Math.round(share * table.entry.bytes)
        extent.bytes += share * expandedBytes(table.entry)
        extent.rows += share * table.entry.rows
      }
    }
  }
  return extent
}

/** Without compression. */
export function bytesOf(tables: readonly Table[]): number {
  return tables.reduce((sum, { entry }) => sum + expandedBytes(entry), 0)
}

export function byKey(a: Table, b: Table): number {
  return Buffer.compare(a.entry.firstKey, b.entry.firstKey)
}

/** The share of a table's bytes that lies in the leaves of a range. */
function shareOf(table: Table, { from, to }: KeyRange): number {
  const { firstKey, lastKey } = table.entry
  const shareBelow = (leaf: number): number => table.index.offsets[leaf] / table.index.offsets.at(-1)!
  const start = contains({ from }, firstKey) ? 0 : shareBelow(leafOfKey(table, from!))
  const end = contains({ to }, lastKey) ? 1 : shareBelow(leafOfKey(table, to!) + 1)
  return Math.max(0, end - start)
}

function leafOfKey(table: Table, key: Uint8Array): number {
  return Math.max(0, table.leafOf(ByteBuffer.from(key).view, 0, key.length))
}

/**
 * Up to `parts - 1` rising keys that divide consecutive tables about evenly. Where a table's own start is near enough
 * it is used, which spares reading the table's index and lets its successor inherit a retrained model.
 */
export function splitKeys(tables: readonly Table[], parts: number): Uint8Array[] {
  const step = bytesOf(tables) / parts
  const keys: Uint8Array[] = []
  let sinceCut = 0
  for (const table of tables) {
    const bytes = expandedBytes(table.entry)
    if (sinceCut > 0 && sinceCut + bytes / 2 > step) {
      keys.push(table.entry.firstKey)
      sinceCut = 0
    }
    const pieces = Math.round(bytes / step)
    for (let piece = 1, last = 0; piece < pieces; piece++) {
      const { leaves, fences } = table.index
      const leaf = Math.floor((leaves * piece) / pieces)
      if (fences.compare(leaf, fences, last) > 0) keys.push(new Uint8Array(fences.copy((last = leaf))))
    }
    sinceCut += bytes
  }
  return keys
}
