import {
  APPEND,
  classOf,
  type ClassList,
  type Rows,
  type RowStream,
  type Snapshot,
  type SnapshotHandle,
} from '../../engine/index.js'
import { wholeNumber } from '../../errors.js'
import { countOverflow, KmerCodec } from '../index/kmer-codec.js'
import { settingsOf } from '../index/settings.js'
import { SortedKmers } from '../packed/slabs.js'
import type { KeyPiece } from './pieces.js'

/** Which k-mers a report covers. Counts, and their bounds, are over the classes in `class`, or over all. */
export interface KmerFilter {
  /** Only k-mers that are in all of these classes. */
  class?: string | string[]
  /** Only k-mers that are in none of these. */
  notClass?: string | string[]
  lower?: number
  upper?: number
}

/** A filter with its classes looked up, in a form that can go to a worker. */
export interface Criteria {
  required: number[]
  excluded: number[]
  lower: number
  upper: number
}

/** What a worker needs to count the k-mers of any range. */
export interface CountingSetup {
  handle: SnapshotHandle
  criteria: Criteria
}

export function criteriaOf(filter: KmerFilter, classes: ClassList): Criteria {
  const tagsOf = (names: string | string[] = []): number[] =>
    [...new Set([names].flat())].map((name) => APPEND + classes.get(name).id)
  const lower = Math.max(1, wholeNumber('the lower count', filter.lower ?? 1, 0))
  const upper = wholeNumber('the upper count', filter.upper ?? Number.MAX_SAFE_INTEGER, filter.lower ?? 0)
  return { required: tagsOf(filter.class), excluded: tagsOf(filter.notClass), lower, upper }
}

/** The one class whose sequence settles the report, or -1 if that takes them all. */
export function soleClassOf({ required, excluded }: Criteria): number {
  return required.length === 1 && excluded.length === 0 ? classOf(required[0]) : -1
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

  constructor(
    snapshot: Snapshot,
    { range, slab }: KeyPiece,
    private readonly criteria: Criteria,
  ) {
    this.codec = new KmerCodec(settingsOf(snapshot.schema))
    const classId = snapshot.derivesRows ? soleClassOf(criteria) : -1
    if (slab) SortedKmers.of(snapshot, classId).adopt(slab)
    const selection = snapshot.classes.select(snapshot.classes.withId(classId)?.name)
    this.scan = snapshot.reader.scan({ range, selection, values: 'abridged', mayPause: true })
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
