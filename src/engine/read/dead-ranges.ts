// A queue leaves deleted keys before its head, and every scan would walk them again until they are compacted away. So
// scans note the stretches in which they found nothing alive, and later ones leap over those.
import { Column } from '../../codec/column.js'
import type { Memtable } from '../memtable/memtable.js'
import { type KeyRange, spanning, successor } from '../rows/key-range.js'
import { RangeSet } from '../rows/range-set.js'
import { keyEndAt, ROW_HEADER, rowEndAt, tagAt } from '../rows/row-log.js'
import { DELETE } from '../rows/rows.js'
import type { Version } from '../version/version.js'

/** Past either of these, keeping the ranges right would cost more than finding them again. */
const MAX_RANGES = 1024
const MAX_CHECKED_ROWS = 1 << 15

/** What is known to be dead while one memtable is the newest. Nothing but its log can bring a key to life. */
class DeadRanges {
  private ranges = RangeSet.NONE
  /** The ranges hold at every horizon from the one up to the other. */
  private since = 0
  private until = Infinity

  constructor(private readonly memtable: Memtable | undefined) {}

  at(horizon: number): RangeSet {
    if (horizon > this.until) this.catchUp()
    return horizon < this.since ? RangeSet.NONE : this.ranges
  }

  add(range: KeyRange, horizon: number): void {
    this.ranges = (this.ranges.size < MAX_RANGES ? this.ranges : RangeSet.NONE).plus(range)
    this.since = Math.max(this.since, horizon)
    this.until = Math.min(this.until, horizon)
  }

  /** Takes out the keys that have been written to. */
  private catchUp(): void {
    const { view, bytes, length } = this.memtable!.log
    for (let row = this.until, rows = 0; row < length && this.ranges.size > 0; row = rowEndAt(view, row)) {
      if (tagAt(view, row) !== DELETE && this.ranges.has(view, row + ROW_HEADER, keyEndAt(view, row))) {
        const key = bytes.subarray(row + ROW_HEADER, keyEndAt(view, row))
        this.ranges = this.ranges.minus(spanning(key, key))
        rows += this.ranges.size
      }
      if (++rows > MAX_CHECKED_ROWS) this.ranges = RangeSet.NONE
    }
    this.until = length
  }
}

/** Whatever else adds keys, such as an import, comes after a flush, and so makes a version with no memtable. */
const byOwner = new WeakMap<Memtable | Version, DeadRanges>()

function ownerOf(version: Version): Memtable | Version {
  return version.memtables.at(-1) ?? version
}

/** A scan says which row it has come to after every so many dead ones. */
export const DEAD_STRIDE = 16
/** A leap costs as much as walking this many rows. At a scan's origin it is free. */
const WORTH_A_LEAP = 256

/** One scan's use of what is known to be dead, and its additions to that. */
export class DeadRows {
  private readonly known: RangeSet
  /** The bound at which the stretch in hand begins, and the key that it has come to. */
  private start: Uint8Array | undefined = undefined
  private reached: Column | undefined = undefined
  private rows = 0

  constructor(
    private readonly version: Version,
    private readonly horizon: number,
    private readonly range: KeyRange,
    private readonly reverse: boolean,
  ) {
    this.known = byOwner.get(ownerOf(version))?.at(horizon) ?? RangeSet.NONE
  }

  /** What is left of a range when any dead keys at its near end are taken off. Undefined if nothing is. */
  beyondDead(range: KeyRange): KeyRange | undefined {
    if (this.known.size === 0) return range
    const gap = this.known.firstGapIn(range, this.reverse)
    return gap && (this.reverse ? { from: range.from, to: gap.to } : { from: gap.from, to: range.to })
  }

  /**
   * Takes the key of a stride's last row. Its other rows may be alive, so a stretch includes neither the key at which it
   * begins nor that at which it ends. Returns the range from this key on, if the key is known to be dead.
   */
  pass(keys: Column, item: number, isFromOrigin: boolean): KeyRange | undefined {
    const { range, reverse } = this
    if (this.rows === 0 && isFromOrigin) {
      this.start = reverse ? range.to : range.from
      this.rows = WORTH_A_LEAP
    } else if (this.rows === 0) {
      this.start = reverse ? keys.copy(item) : successor(keys.copy(item))
    }
    this.rows += DEAD_STRIDE
    const reached = (this.reached ??= new Column())
    reached.clear()
    reached.pushFrom(keys, item)
    if (!this.known.has(reached.data.view, 0, reached.data.length)) return undefined
    return reverse ? { from: range.from, to: reached.copy(0) } : { from: reached.copy(0), to: range.to }
  }

  /** For when the scan has met a live row, or has ended. */
  endStretch(): void {
    const { version, start, rows } = this
    this.rows = 0
    if (rows < WORTH_A_LEAP) return
    const key = this.reached!.copy(0)
    const owner = ownerOf(version)
    if (!byOwner.has(owner)) byOwner.set(owner, new DeadRanges(version.memtables.at(-1)))
    byOwner.get(owner)!.add(this.reverse ? { from: successor(key), to: start } : { from: start, to: key }, this.horizon)
  }
}
