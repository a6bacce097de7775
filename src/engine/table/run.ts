import { ByteBuffer } from '../../codec/bytes.js'
import { Column } from '../../codec/column.js'
import { featureAt } from '../../models/features.js'
import { contains, type KeyRange, overlaps } from '../rows/key-range.js'
import { lastNotAbove } from './fences.js'
import type { Table } from './table.js'

/** One or more tables of one age, in key order. A key has rows in at most one of them. */
export class Run {
  readonly bytes: number
  readonly rows: number
  /** How many lookups in a row have found their key here. */
  hitStreak = 0
  private readonly firstKeys: Column
  /** The length of the prefix that all the run's keys share. */
  private readonly depth: number
  /** Those of the first keys after that, and then ones above all others, up to a power of two. */
  private readonly features: Int32Array

  constructor(readonly tables: readonly Table[]) {
    this.bytes = tables.reduce((sum, { entry }) => sum + entry.bytes, 0)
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

  /** A list of one run, or of none if there are no tables. */
  static of(tables: readonly Table[]): Run[] {
    return tables.length > 0 ? [new Run(tables)] : []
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

  /** About how many bytes the rows of a range take. */
  bytesIn(range: KeyRange): number {
    let total = 0
    for (const table of this.tablesIn(range)) {
      const { firstKey, lastKey, bytes } = table.entry
      const start = contains({ from: range.from }, firstKey) ? 0 : table.index.offsets[leafOfKey(table, range.from!)]
      const end = contains({ to: range.to }, lastKey) ? bytes : table.index.offsets[leafOfKey(table, range.to!) + 1]
      total += Math.max(0, end - start)
    }
    return total
  }
}

function leafOfKey(table: Table, key: Uint8Array): number {
  return Math.max(0, table.leafOf(ByteBuffer.from(key).view, 0, key.length))
}

/**
 * Up to `parts - 1` rising keys that divide consecutive tables about evenly. Where a table's own start is near enough
 * it is used, which spares reading the table's index and lets its successor inherit a retrained model.
 */
export function splitKeys(tables: readonly Table[], parts: number): Uint8Array[] {
  const step = tables.reduce((sum, { entry }) => sum + entry.bytes, 0) / parts
  const keys: Uint8Array[] = []
  let sinceCut = 0
  for (const table of tables) {
    const { bytes, firstKey } = table.entry
    if (sinceCut > 0 && sinceCut + bytes / 2 > step) {
      keys.push(firstKey)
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
