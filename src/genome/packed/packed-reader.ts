import { ByteBuffer } from '../../codec/bytes.js'
import type { Column } from '../../codec/column.js'
import {
  APPEND,
  type KeyRange,
  Parts,
  PUT,
  type Reader,
  type RowStream,
  type ScanOptions,
  type Selection,
  type Snapshot,
  type Visitor,
  WHOLE,
} from '../../engine/index.js'
import { isIndexed } from '../index/catalog.js'
import { appendPosition } from '../index/positions.js'
import { Extents } from './extents.js'
import { PackedScan } from './packed-scan.js'
import { type MatchSink, SeedMatcher } from './seed-matcher.js'
import { HEAVY_KEYSPACE, SEED_KEYSPACE } from './seed-rows.js'
import { headOfBound, HEADS } from './slabs.js'
import { interleave, type PartRange } from './stamps.js'

/** Gathers the occurrences of one k-mer, in the order of their coordinates. */
class Occurrences implements MatchSink {
  isHeavy = false
  private count = 0
  private readonly positions: number[] = []
  /** Each is twice the class's id, and one more where the k-mer reads backwards. */
  private readonly notes: number[] = []

  clear(): void {
    this.count = 0
    this.isHeavy = false
  }

  /** They come by the places of their seeds, so are all but in order. */
  match(_from: number, _to: number, position: number, backwards: boolean, classId: number): void {
    const { positions, notes } = this
    let at = this.count++
    for (; at > 0 && positions[at - 1] > position; at--) {
      positions[at] = positions[at - 1]
      notes[at] = notes[at - 1]
    }
    positions[at] = position
    notes[at] = 2 * classId + +backwards
  }

  heavy(): void {
    this.isHeavy = true
  }

  writeTo(parts: Parts): void {
    parts.clear()
    for (let i = 0; i < this.count; i++) {
      const classId = this.notes[i] >> 1
      appendPosition(parts.values.data, this.positions[i], (this.notes[i] & 1) === 1)
      if (i + 1 === this.count || this.notes[i + 1] >> 1 !== classId) parts.endPart(APPEND + classId)
    }
  }
}

/**
 * A store that has packed sequence, as users see it: just as if every k-mer had a row. A k-mer's parts come from up to
 * three places: its seed's, the heavy keyspace, and the rows of keyspace 0, which have writes and row-layout loads.
 */
export class PackedReader implements Reader {
  readonly heavyRows: Snapshot
  private ownMatcher: SeedMatcher | undefined = undefined
  private readonly occurrences = new Occurrences()
  private readonly key = new ByteBuffer()
  private readonly light = new Parts()
  private readonly derived = new Parts()
  private readonly written = new Parts()
  private readonly result = new Parts()

  constructor(private readonly snapshot: Snapshot) {
    this.heavyRows = snapshot.keyspace(HEAVY_KEYSPACE)
  }

  get matcher(): SeedMatcher {
    return (this.ownMatcher ??= new SeedMatcher(this.snapshot))
  }

  find(key: ByteBuffer, selection: Selection, keepBytes: number): Parts | undefined {
    const found = this.snapshot.isEmpty ? undefined : this.findWritten(key, keepBytes)
    if (found === undefined) return this.findDerived(key, selection, keepBytes)
    // The next lookup would overwrite it.
    const written = this.written.copyOf(found)
    // A put hides some positions, and weights cannot say which.
    const derived = this.findDerived(key, selection, written.tags[0] === PUT ? WHOLE : keepBytes)
    return this.join(this.result, derived, written, selection)
  }

  findMany(keys: Column, selection: Selection, keepBytes: number, visit: Visitor): void {
    const { key } = this
    for (let item = 0; item < keys.count; item++) {
      key.length = 0
      key.append(keys.data, keys.starts[item], keys.starts[item + 1])
      const parts = this.find(key, selection, keepBytes)
      if (parts !== undefined) visit(item, parts, false)
    }
  }

  scan(options: ScanOptions): RowStream {
    return new PackedScan(this.snapshot, options)
  }

  /** Packed sequence has no order, so a range is given its share of the keys that there could be. */
  bytesIn(range: KeyRange): number {
    const { snapshot } = this
    const bases = Extents.of(snapshot).indexed.reduce((sum, { length }) => sum + length, 0)
    const bytes = bases / 4 + snapshot.keyspace(SEED_KEYSPACE).bytesIn({})
    const heads = (range.to ? headOfBound(range.to) : HEADS) - (range.from ? headOfBound(range.from) : 0)
    return snapshot.bytesIn(range) + this.heavyRows.bytesIn(range) + Math.round((bytes * Math.max(0, heads)) / HEADS)
  }

  /** Of every class, since a put in none hides them all. Only a count can do without the stamps of a huge value. */
  private findWritten(key: ByteBuffer, keepBytes: number): Parts | undefined {
    const { snapshot } = this
    const parts = snapshot.find(key, snapshot.classes.all, keepBytes)
    if (parts?.omitted === undefined || (keepBytes === 0 && parts.tags[0] !== PUT)) return parts
    const tags = parts.tags.subarray(0, parts.values.count)
    return tags.every((tag) => isIndexed(snapshot.classes, tag)) ? parts : snapshot.find(key)
  }

  private findDerived(key: ByteBuffer, selection: Selection, keepBytes: number): Parts | undefined {
    const { matcher, occurrences, light } = this
    occurrences.clear()
    matcher.loadKey(key.view, 0)
    matcher.matchAll(selection.classId, occurrences)
    occurrences.writeTo(light)
    const heavy = occurrences.isHeavy ? this.heavyRows.find(key, selection, keepBytes) : undefined
    if (light.finish() === undefined) return heavy
    return heavy === undefined ? light : this.join(this.derived, light, heavy, selection)
  }

  private join(out: Parts, derived: Parts | undefined, written: Parts, selection: Selection): Parts | undefined {
    const rangeOf = (parts: Parts | undefined): PartRange => ({
      parts: parts ?? out,
      from: 0,
      to: parts?.values.count ?? 0,
    })
    out.clear()
    interleave(rangeOf(derived), rangeOf(written), this.snapshot.classes, (tag, source, start, end) => {
      if (selection.shows(tag)) out.add(tag, source, start, end)
    })
    for (const [tag, weight] of [...(derived?.omitted ?? []), ...(written.omitted ?? [])]) {
      if (selection.shows(tag)) out.omit(tag, weight)
    }
    return out.finish()
  }
}
