// Once a store has packed sequence, each write begins with a stamp: the coordinate that the next load would have got.
// The write comes after all that was indexed below that, and a put or a delete hides it.
//
// A stamp is eight bytes that each have their high bit set, so it is no varint, and weighs nothing among positions.
// The low two bits say the kind of write, and the other 54 the coordinate, lowest first.
import type { ByteBuffer } from '../../codec/bytes.js'
import { type ClassList, type RowFilter, Rows, type Stamps } from '../../engine/index.js'
import { isIndexed } from '../index/catalog.js'
import { PositionReader } from '../index/positions.js'
import type { Extents } from './extents.js'

const STAMP_BYTES = 8
const APPENDS = 0
const PUTS = 1
const DELETES = 2

export function stampsAt(position: number): Stamps {
  const stamp = (kind: number): Uint8Array =>
    Uint8Array.from(
      { length: STAMP_BYTES },
      (_, i) => 0x80 | (i === 0 ? 4 * (position % 32) + kind : Math.floor(position / 32 / 128 ** (i - 1)) % 128),
    )
  return { put: stamp(PUTS), delete: stamp(DELETES), append: stamp(APPENDS) }
}

/** Whether a stamp, and not a position, begins here. The longest position ends within eight bytes. */
function isStamp(bytes: Uint8Array, at: number, end: number): boolean {
  if (at + STAMP_BYTES > end) return false
  for (let i = 0; i < STAMP_BYTES; i++) if (bytes[at + i] < 0x80) return false
  return true
}

function kindOf(bytes: Uint8Array, stamp: number): number {
  return bytes[stamp] & 3
}

function positionOf(bytes: Uint8Array, stamp: number): number {
  let position = 0
  for (let i = STAMP_BYTES - 1; i > 0; i--) position = 128 * position + (bytes[stamp + i] & 0x7f)
  return 32 * position + ((bytes[stamp] & 0x7f) >> 2)
}

/** Some of a key's parts. */
export interface PartRange {
  parts: Pick<Rows, 'tags' | 'values'>
  from: number
  to: number
}

export type AddPart = (tag: number, source: ByteBuffer, start: number, end: number) => void

/** Gives out the positions of some indexed parts, which rise, up to one coordinate after another. */
class IndexedPositions {
  private readonly reader = new PositionReader()
  private part: number

  constructor(private readonly range: PartRange) {
    this.part = range.from
    this.reader.at = range.parts.values.starts[range.from]
  }

  /** Without `add`, they are passed over. */
  takeBelow(limit: number, add?: AddPart): void {
    const { reader, range } = this
    const { tags, values } = range.parts
    for (; this.part < range.to; this.part++) {
      const start = reader.at
      const end = values.starts[this.part + 1]
      let taken = limit === Infinity ? end : start
      while (taken < end && reader.next(values.data.bytes) < limit) taken = reader.at
      reader.at = taken
      // An empty part stands for some that were left out.
      if (taken > start || start === end) add?.(tags[this.part], values.data, start, taken)
      if (taken < end) return
    }
  }
}

/** Gives `add` a key's parts in the order written: those derived from packed sequence, among those that have rows. */
export function interleave(derived: PartRange, written: PartRange, classes: ClassList, add: AddPart): void {
  const positions = new IndexedPositions(derived)
  const { tags, values } = written.parts
  for (let part = written.from; part < written.to; part++) {
    const tag = tags[part]
    const [start, end] = [values.starts[part], values.starts[part + 1]]
    if (start === end) add(tag, values.data, start, end)
    else if (isIndexed(classes, tag)) addIndexed(positions, tag, values.data, start, end, add)
    else addStamped(positions, tag, values.data, start, end, add)
  }
  positions.takeBelow(Infinity, add)
}

function addIndexed(
  derived: IndexedPositions,
  tag: number,
  source: ByteBuffer,
  start: number,
  end: number,
  add: AddPart,
): void {
  const reader = new PositionReader()
  // The positions so far go out only when a derived one comes between them.
  let pending = start
  let next = start
  const addBetween: AddPart = (...part) => {
    if (pending < next) add(tag, source, pending, next)
    pending = next
    add(...part)
  }
  for (reader.at = start; next < end; next = reader.at) derived.takeBelow(reader.next(source.bytes), addBetween)
  add(tag, source, pending, end)
}

/** Compaction joins neighbouring writes, so one part may have several stamps, and begin with none. */
function addStamped(
  derived: IndexedPositions,
  tag: number,
  source: ByteBuffer,
  start: number,
  end: number,
  add: AddPart,
): void {
  const { bytes } = source
  for (let at = start; at < end;) {
    let kind = APPENDS
    if (isStamp(bytes, at, end)) {
      kind = kindOf(bytes, at)
      derived.takeBelow(positionOf(bytes, at), kind === APPENDS ? add : undefined)
      at += STAMP_BYTES
    }
    const first = at
    while (at < end && !isStamp(bytes, at, end)) while (bytes[at++] >= 0x80);
    if (kind !== DELETES) add(tag, source, first, at)
  }
}

/** For compaction: drops the deletes that have nothing left to hide. */
export function deleteFilter({ indexed }: Extents): RowFilter {
  const firstIndexed = indexed.at(0)?.start ?? Infinity
  const out = new Rows()
  return (rows, hasOlderRuns) => {
    if (hasOlderRuns) return rows
    const { data, starts } = rows.values
    out.clear()
    for (let row = 0; row < rows.count; row++) {
      const start = starts[row]
      const isDelete =
        rows.values.width(row) === STAMP_BYTES &&
        isStamp(data.bytes, start, start + STAMP_BYTES) &&
        kindOf(data.bytes, start) === DELETES
      if (!isDelete || positionOf(data.bytes, start) > firstIndexed) out.pushFrom(rows, row)
    }
    return out
  }
}
