import { ByteBuffer } from '../../codec/bytes.js'
import type { Column } from '../../codec/column.js'
import {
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
import { Extents, totalOf } from './extents.js'
import { Occurrences } from './occurrences.js'
import { PackedScan } from './packed-scan.js'
import { SeedMatcher } from './seed-matcher.js'
import { HEAVY_KEYSPACE, SEED_KEYSPACE } from './seed-rows.js'
import { headOfBound, HEADS, SortedKmers } from './slabs.js'
import { interleave, type PartRange } from './stamps.js'

/** So many keys look up their seeds together. */
const GROUP_KEYS = 64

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
    this.matcher.loadKey(key.view)
    this.match(selection)
    return this.partsOf(key, 0, selection, keepBytes)
  }

  findMany(keys: Column, selection: Selection, keepBytes: number, visit: Visitor): void {
    const { key, matcher } = this
    for (let item = 0; item < keys.count; item++) {
      if (item % GROUP_KEYS === 0) {
        const count = Math.min(keys.count - item, GROUP_KEYS)
        matcher.loadSpaced(keys.data.view, keys.starts[item], count, matcher.keyBases, 1)
        this.match(selection)
      }
      key.length = 0
      key.append(keys.data, keys.starts[item], keys.starts[item + 1])
      const parts = this.partsOf(key, (item % GROUP_KEYS) * matcher.keyBases, selection, keepBytes)
      if (parts !== undefined) visit(item, parts, false)
    }
  }

  scan(options: ScanOptions): RowStream {
    const { snapshot } = this
    return new PackedScan(snapshot, options, SortedKmers.of(snapshot, options.selection?.classId))
  }

  /** Packed sequence has no order, so a range is given its share of the keys that there could be. */
  bytesIn(range: KeyRange): number {
    const { snapshot } = this
    const bytes = totalOf(Extents.of(snapshot).indexed, 'length') / 4 + snapshot.keyspace(SEED_KEYSPACE).bytesIn({})
    const heads = (range.to ? headOfBound(range.to) : HEADS) - (range.from ? headOfBound(range.from) : 0)
    return snapshot.bytesIn(range) + this.heavyRows.bytesIn(range) + Math.round((bytes * Math.max(0, heads)) / HEADS)
  }

  private match({ classId }: Selection): void {
    this.occurrences.clear()
    this.matcher.matchAll(classId, this.occurrences)
  }

  /** For the next of the keys that were matched. */
  private partsOf(key: ByteBuffer, window: number, selection: Selection, keepBytes: number): Parts | undefined {
    const found = this.snapshot.isEmpty ? undefined : this.findWritten(key, keepBytes)
    if (found === undefined) return this.findDerived(key, window, selection, keepBytes)
    // The next lookup would overwrite it.
    const written = this.written.copyOf(found)
    // A put hides some positions, and weights cannot say which.
    const derived = this.findDerived(key, window, selection, written.tags[0] === PUT ? WHOLE : keepBytes)
    return this.join(this.result, derived, written, selection)
  }

  /** Of every class, since a put in none hides them all. Only a count can do without the stamps of a huge value. */
  private findWritten(key: ByteBuffer, keepBytes: number): Parts | undefined {
    const { snapshot } = this
    const parts = snapshot.find(key, snapshot.classes.all, keepBytes)
    if (parts?.omitted === undefined || (keepBytes === 0 && parts.tags[0] !== PUT)) return parts
    const tags = parts.tags.subarray(0, parts.values.count)
    return tags.every((tag) => isIndexed(snapshot.classes, tag)) ? parts : snapshot.find(key)
  }

  private findDerived(key: ByteBuffer, window: number, selection: Selection, keepBytes: number): Parts | undefined {
    const { light } = this
    const heavy = this.occurrences.take(window, light) ? this.heavyRows.find(key, selection, keepBytes) : undefined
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
