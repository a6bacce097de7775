import type { Rows } from '../rows/rows.js'
import { Leaf } from '../table/leaf.js'
import type { LeafCache } from '../table/leaf-cache.js'
import type { BulkyLeaf } from '../table/leaf-index.js'
import { ReadAhead } from '../table/read-ahead.js'
import type { Run } from '../table/run.js'
import type { Table } from '../table/table.js'
import { MAX_SCAN_BYTES, returnBatch, type Route, type RowSource, takeBatch } from './cursor.js'

/** A short range is likely to be read again, so its leaves go through the cache. A long one would only flush it. */
const CACHED_LEAVES = 8

/** Reading is synchronous, so one object serves every source of a thread. */
const leaf = new Leaf()

/** The rows of a run, from a route's origin onwards. */
export class RunSource implements RowSource {
  private readonly tables: readonly Table[]
  private readonly reverse: boolean
  private readonly withValues: boolean
  private readAhead: ReadAhead | undefined = undefined
  private leavesEntered = 0
  private table: number
  private leaf = 0
  /** The gap between rows at which reading goes on, or -1 for the edge at which travel enters the leaf. */
  private gap = -1

  constructor(
    run: Run,
    private readonly cache: LeafCache,
    { origin, reverse, withValues }: Route,
  ) {
    this.tables = run.tables
    this.reverse = reverse
    this.withValues = withValues
    const { view, length } = origin.data
    this.table = origin.count > 0 ? run.placeOf(view, 0, length) : reverse ? run.tables.length - 1 : 0
    const leafNumber = origin.count > 0 && this.table >= 0 ? run.tables[this.table].leafOf(view, 0, length) : -1
    if (leafNumber < 0) {
      this.enterTable(reverse ? this.table : Math.max(0, this.table))
    } else {
      this.leaf = leafNumber
      this.gap = this.gapAt(run.tables[this.table], view, length)
    }
  }

  read(out: Rows, count: number): void {
    const { reverse, tables, withValues } = this
    while (out.count < count && out.bytes < MAX_SCAN_BYTES && this.table >= 0 && this.table < tables.length) {
      const table = tables[this.table]
      const bulky = table.index.bulky?.get(this.leaf)
      if (bulky !== undefined && this.passBulky(table, bulky, out)) continue
      const useCache = this.leavesEntered < (bulky ? 1 : CACHED_LEAVES) || this.cache.holds(table, this.leaf)
      const source = useCache ? this.cache : (this.readAhead ??= new ReadAhead(reverse, !withValues))
      source.load(table, this.leaf, leaf)
      if (reverse) this.readBackwards(out, count - out.count)
      else this.readForwards(out, count - out.count)
    }
  }

  /** The gap of the current leaf that comes before a key. */
  private gapAt(table: Table, key: DataView, length: number): number {
    const bulky = table.index.bulky?.get(this.leaf)
    if (bulky !== undefined) return table.index.compareBulky(bulky, key, 0, length) < 0 ? 1 : 0
    this.cache.load(table, this.leaf, leaf)
    const row = leaf.find(key, 0, length)
    return row < 0 ? ~row : row
  }

  /** Steps over a bulky leaf without reading it, unless its value is wanted. Returns whether it did. */
  private passBulky({ index: { fences } }: Table, { tag, keyLength }: BulkyLeaf, out: Rows): boolean {
    if (this.gap !== (this.reverse ? 0 : 1)) {
      if (this.withValues) return false
      out.keys.data.append(fences.data, fences.starts[this.leaf], fences.starts[this.leaf] + keyLength)
      out.endRow(tag)
      out.mayRepeat = true
    }
    this.step(this.reverse ? -1 : 1)
    return true
  }

  private readForwards(out: Rows, count: number): void {
    const from = Math.max(0, this.gap)
    this.gap = Math.min(leaf.rows, from + count)
    if (from < this.gap) leaf.decode(from, this.gap, out, this.withValues)
    if (this.gap === leaf.rows) this.step(1)
  }

  private readBackwards(out: Rows, count: number): void {
    const to = this.gap < 0 ? leaf.rows : this.gap
    this.gap = Math.max(0, to - count)
    if (this.gap < to) {
      const forwards = takeBatch()
      leaf.decode(this.gap, to, forwards, this.withValues)
      for (let row = forwards.count - 1; row >= 0; row--) out.pushFrom(forwards, row)
      returnBatch(forwards)
    }
    if (this.gap === 0) this.step(-1)
  }

  private step(direction: number): void {
    this.leaf += direction
    this.gap = -1
    this.leavesEntered++
    if (this.leaf < 0 || this.leaf === this.tables[this.table].index.leaves) this.enterTable(this.table + direction)
  }

  private enterTable(place: number): void {
    this.table = place
    this.leaf = this.reverse && place >= 0 ? this.tables[place].footer.leaves - 1 : 0
  }
}
