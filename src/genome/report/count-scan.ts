import type { Rows, RowStream, Snapshot, SnapshotHandle } from '../../engine/index.js'
import { countOverflow, KmerCodec } from '../index/kmer-codec.js'
import { settingsOf } from '../index/settings.js'
import { PackedScan } from '../packed/packed-scan.js'
import type { SortedKmers } from '../packed/slabs.js'
import type { Criteria } from './criteria.js'
import type { KeyPiece } from './pieces.js'
import type { Scope } from './scope.js'

/** What a worker needs to count the k-mers of any range. */
export interface CountingSetup {
  handle: SnapshotHandle
  criteria: Criteria
  scope: Scope
}

/** Goes through the k-mers of a range that meet some criteria, a batch at a time. */
export class CountScan {
  readonly codec: KmerCodec
  /** After `next`: k-mer `i` of `size` has the count `counts[i]`, and its rows begin at `firstRows[i]` of `scan.rows`. */
  size = 0
  counts = new Float64Array(0)
  firstRows = new Int32Array(0)
  /** Whether the last k-mer has so many positions that the batch lacks some. */
  lastIsAbridged = false
  readonly scan: RowStream
  private readonly byClass: boolean

  /** `kmers` are those of the scope that goes with these criteria. */
  constructor(
    snapshot: Snapshot,
    kmers: SortedKmers,
    { range, slab }: KeyPiece,
    private readonly criteria: Criteria,
  ) {
    this.codec = new KmerCodec(settingsOf(snapshot.schema))
    if (slab) kmers.adopt(slab)
    const options = { range, values: 'abridged', mayPause: true } as const
    this.scan = snapshot.derivesRows ? new PackedScan(snapshot, options, kmers) : snapshot.scan(options)
    this.byClass = criteria.required.length + criteria.excluded.length > 0
  }

  /** Returns false at the end. A batch may be empty. */
  next(): boolean {
    const { scan, codec } = this
    if (!scan.next()) return false
    const { rows, from, to, omitted } = scan
    if (this.counts.length < to - from) {
      this.counts = new Float64Array(2 * (to - from))
      this.firstRows = new Int32Array(2 * (to - from))
    }
    const { counts, firstRows, byClass } = this
    const { lower, upper } = this.criteria
    const { starts, data } = rows.values
    let size = 0
    this.lastIsAbridged = false
    for (let row = from, end = 0; row < to; row = end) {
      end = rows.keyEnd(row, to)
      if (byClass && !this.inRightClasses(rows.tags, row, end)) continue
      let count = byClass ? this.countInClasses(rows, row, end) : codec.countOf(data, starts[row], starts[end])
      const isAbridged = end === to && omitted !== undefined
      if (isAbridged) for (const [tag, weight] of omitted) if (this.covers(tag)) count += weight
      if (count > Number.MAX_SAFE_INTEGER) throw countOverflow(codec.readKey(rows.keys.data, rows.keys.starts[row]))
      if (count < lower || count > upper) continue
      counts[size] = count
      firstRows[size++] = row
      this.lastIsAbridged = isAbridged
    }
    this.size = size
    return true
  }

  /** Whether rows with this tag count. */
  covers(tag: number): boolean {
    return this.criteria.required.length === 0 || this.criteria.required.includes(tag)
  }

  private inRightClasses(tags: Int32Array, from: number, to: number): boolean {
    const { required, excluded } = this.criteria
    for (const tag of required) if (!hasTag(tags, from, to, tag)) return false
    for (const tag of excluded) if (hasTag(tags, from, to, tag)) return false
    return true
  }

  private countInClasses({ tags, values }: Rows, from: number, to: number): number {
    let count = 0
    for (let row = from; row < to; row++) {
      if (this.covers(tags[row])) count += this.codec.countOf(values.data, values.starts[row], values.starts[row + 1])
    }
    return count
  }
}

function hasTag(tags: Int32Array, from: number, to: number, tag: number): boolean {
  for (let row = from; row < to; row++) if (tags[row] === tag) return true
  return false
}
