// The sequence layout's two keyspaces. A seed's key is its canonical m-mer, and its value lists its places as
// `positions.ts` does, each one higher than it is. A zero byte before a place makes it a mark: in that place's class
// and load the seed is heavy, and the k-mers that it serves have rows of their own, as in the row layout.
// A place says its class, so a seed that several classes share has one row, in the unnamed class.
import type { Column } from '../../codec/column.js'
import { APPEND, classOf, type RowFilter, Rows, UNNAMED_CLASS } from '../../engine/index.js'
import { PositionReader } from '../index/positions.js'
import type { Extents } from './extents.js'

export const SEED_KEYSPACE = 1
export const HEAVY_KEYSPACE = 2

/** What is added to a place, so that none begins with the byte of a mark. */
export const PLACE_SHIFT = 1
export const HEAVY_MARK = 0

/** Steps through a seed's value. */
export class PlaceReader extends PositionReader {
  /** Whether the last place was a mark. */
  isMark = false

  nextPlace(bytes: Uint8Array): number {
    this.isMark = bytes[this.at] === HEAVY_MARK
    if (this.isMark) this.at++
    return this.next(bytes) - PLACE_SHIFT
  }
}

/** For compaction: joins each seed's rows into one, and drops the places of removed classes from those that were joined. */
export function seedFilter(extents: Extents): RowFilter {
  const out = new Rows()
  const reader = new PlaceReader()
  const { data } = out.values

  function addLivePlaces({ tags, values }: Rows, row: number): void {
    const end = values.starts[row + 1]
    if (classOf(tags[row]) !== UNNAMED_CLASS) return data.append(values.data, values.starts[row], end)
    for (reader.at = values.starts[row]; reader.at < end;) {
      const start = reader.at
      if (extents.at(reader.nextPlace(values.data.bytes))) data.append(values.data, start, reader.at)
    }
  }

  return (rows) => {
    out.clear()
    for (let row = 0, end = 0; row < rows.count; row = end) {
      const before = data.length
      end = rows.keyEnd(row, rows.count)
      for (let part = row; part < end; part++) addLivePlaces(rows, part)
      if (data.length > before) endSeedRow(out, rows.keys, row, end - row === 1 ? rows.tags[row] : SHARED_TAG)
    }
    return out
  }
}

export const SHARED_TAG = APPEND + UNNAMED_CLASS

/** Makes a row of the places that were appended to `out`. */
export function endSeedRow(out: Rows, keys: Column, key: number, tag: number): void {
  out.keys.data.append(keys.data, keys.starts[key], keys.starts[key + 1])
  out.endRow(tag)
}
