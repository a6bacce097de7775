import { ByteKeys } from '../../codec/byte-keys.js'
import { lesser } from '../../codec/integers.js'
import { Sorter } from '../../codec/sort.js'
import { isTurnDue } from '../../runtime/turns.js'
import { type Entries, ENTRIES_A_STEP } from './entries.js'

/** A sorted segment absorbs newer ones until it is this many times their size. */
const SEGMENT_RATIO = 4
/** A merge fetches this many keys of each side together, so that their cache misses overlap. */
const MERGE_STRIDE = 512

/** A radix sort cannot pause. Once V8 has compiled it, this many entries take a few milliseconds. */
const MAX_SORTED_AT_ONCE = 4 * ENTRIES_A_STEP

let sortedAtOnce = ENTRIES_A_STEP / 2

/** Work that can pause at each `yield`. */
type Steps<Result> = Generator<void, Result>

/** A memtable's entries in key order, brought up to date when a scan needs them. */
export class EntryOrder {
  /** Lists that are each in key order, and that run from oldest to newest. They never change. */
  segments: readonly Int32Array[] = []
  private sortedEntries = 0
  private sortedBytes = 0
  private work: Steps<void> | undefined = undefined

  constructor(private readonly entries: Entries) {}

  /** Makes `segments` cover so much of the log. If it may pause it stops when a turn is due, and returns false. */
  catchUp(bytes: number, mayPause = false): boolean {
    while (this.sortedBytes < bytes) {
      this.work ??= this.sortNewEntries(mayPause)
      if (this.work.next().done) this.work = undefined
      else if (mayPause && isTurnDue()) return false
    }
    return true
  }

  private *sortNewEntries(mayPause: boolean): Steps<void> {
    while (!this.entries.list(ENTRIES_A_STEP)) yield
    const { log, keyStarts, keyEnds, count, listedBytes } = this.entries
    const keys = new ByteKeys(log.view, keyStarts, keyEnds)
    const segments = [...this.segments]
    const absorbs = (size: number): boolean => segments.length > 0 && segments.at(-1)!.length < SEGMENT_RATIO * size
    let from = this.sortedEntries
    while (absorbs(count - from) && segments.at(-1)!.length < ENTRIES_A_STEP) from -= segments.pop()!.length
    let segment = yield* sorted(keys, from, count, mayPause, new Sorter())
    while (absorbs(segment.length)) segment = yield* merged(keys, segments.pop()!, segment)
    this.segments = [...segments, segment]
    this.sortedEntries = count
    this.sortedBytes = listedBytes
  }
}

function* sorted(keys: ByteKeys, from: number, to: number, mayPause: boolean, sorter: Sorter): Steps<Int32Array> {
  if (!mayPause || to - from <= sortedAtOnce) {
    if (2 * (to - from) > sortedAtOnce) sortedAtOnce = lesser(2 * sortedAtOnce, MAX_SORTED_AT_ONCE)
    const segment = new Int32Array(to - from)
    for (let i = 0; i < segment.length; i++) segment[i] = from + i
    sorter.sort(keys, segment, segment.length)
    return segment
  }
  const middle = (from + to) >> 1
  const older = yield* sorted(keys, from, middle, mayPause, sorter)
  yield
  const newer = yield* sorted(keys, middle, to, mayPause, sorter)
  return yield* merged(keys, older, newer)
}

function* merged(keys: ByteKeys, older: Int32Array, newer: Int32Array): Steps<Int32Array> {
  const out = new Int32Array(older.length + newer.length)
  const areApart = keys.compare(older.at(-1)!, newer[0]) <= 0
  let olderTaken = 0
  let taken = 0
  while (!areApart && olderTaken < older.length && taken - olderTaken < newer.length) {
    yield
    const count = lesser(MERGE_STRIDE, out.length - taken)
    olderTaken = mergeStride(keys, older, olderTaken, newer, taken - olderTaken, out, count)
    taken += count
  }
  out.set(older.subarray(olderTaken), taken)
  out.set(newer.subarray(taken - olderTaken), older.length + taken - olderTaken)
  return out
}

/** Moves the next `count` entries of the two lists, which are at `i` and `j`, to `out`. Returns the new `i`. */
function mergeStride(
  keys: ByteKeys,
  older: Int32Array,
  i: number,
  newer: Int32Array,
  j: number,
  out: Int32Array,
  count: number,
): number {
  keys.touch(older, i, lesser(older.length, i + count), 0)
  keys.touch(newer, j, lesser(newer.length, j + count), 0)
  for (let at = i + j, end = at + count; at < end; at++) {
    const takesOlder = j === newer.length || (i < older.length && keys.compare(older[i], newer[j]) <= 0)
    out[at] = takesOlder ? older[i++] : newer[j++]
  }
  return i
}
