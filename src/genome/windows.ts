import { Column } from '../codec/column.js'
import { MAX_POSITION_BYTES, PositionReader } from '../codec/positions.js'
import type { Selection } from '../engine/classes.js'
import { type Lookup, WHOLE } from '../engine/read/lookup.js'
import { lookupMany, type Visitor } from '../engine/read/lookup-many.js'
import { classOf } from '../engine/rows.js'
import type { Moment } from '../engine/view.js'
import { countOverflow, type KmerCodec } from './kmer-codec.js'

/** Where the windows of a read occur. The hits of window `i` are those from `starts[i]` up to `starts[i + 1]`. */
export interface Hits {
  starts: Uint32Array
  positions: Float64Array
  /** 1 where the window reads forward at that place and -1 where reversed; 0 for numbers that `index` did not write. */
  strands: Int8Array
}

/** Looks up all the windows of a sequence together. */
export class Windows {
  /** After a call, the key of each whole window, in order. */
  readonly keys = new Column()
  private readonly codec: KmerCodec
  private readonly lookup: Lookup

  constructor(codec: KmerCodec, lookup: Lookup) {
    this.codec = codec
    this.lookup = lookup
  }

  /** Fills `keys`. Returns how many windows there are, counting the broken ones. */
  load(codes: Uint8Array): number {
    const { keys } = this
    const { strands } = this.codec
    const whole = strands.loadCodes(codes, codes.length)
    keys.clear()
    keys.reserve(whole, whole * strands.keyBytes)
    for (let i = 0; i < whole; i++) {
      strands.writeKey(strands.origins[i], keys.data)
      keys.endItem()
    }
    return Math.max(0, codes.length - strands.k + 1)
  }

  /** The count of each window, and 0 for a broken one. */
  counts(moment: Moment, selection: Selection, codes: Uint8Array): Float64Array {
    const { codec, lookup } = this
    const { strands } = codec
    const counts = new Float64Array(this.load(codes))
    let count = 0
    lookupMany(
      lookup,
      moment,
      selection,
      this.keys,
      (item, again) => {
        if (!again) count = this.countFound()
        if (count > Number.MAX_SAFE_INTEGER) throw countOverflow(codec.readKey(this.keys.data, this.keys.starts[item]))
        counts[item] = count
      },
      0,
    )
    // Broken windows keep their slots, so the counts move up. Doing it here spares the visits a cache miss each.
    for (let item = this.keys.count - 1; item >= 0; item--) {
      const window = strands.offsetOf(strands.origins[item])
      if (window === item) break
      counts[window] = counts[item]
      counts[item] = 0
    }
    return counts
  }

  /** The count of the key just found. */
  countFound(): number {
    const { parts, skipped } = this.lookup
    return this.codec.countOf(parts.values.data, 0, parts.values.data.length) + skipped
  }

  /** The first `maxHits` hits of each window. */
  hits(moment: Moment, selection: Selection, codes: Uint8Array, maxHits: number): Hits {
    const { strands } = this.codec
    const starts = new Uint32Array(this.load(codes) + 1)
    // Keys are not visited in order, so the hits are gathered first and put in their places after.
    const found: FoundHits = { positions: [], strands: [] }
    const firstFound = new Uint32Array(starts.length)
    const visit: Visitor = (item) => {
      const origin = strands.origins[item]
      const window = strands.offsetOf(origin)
      firstFound[window] = found.positions.length
      this.gather(moment, strands.strandOf(origin) === 1, found.positions.length + maxHits, found)
      starts[window + 1] = found.positions.length - firstFound[window]
    }
    lookupMany(this.lookup, moment, selection, this.keys, visit, Math.min(WHOLE, maxHits * MAX_POSITION_BYTES))
    const hits = {
      starts,
      positions: new Float64Array(found.positions.length),
      strands: new Int8Array(found.strands.length),
    }
    for (let window = 0; window + 1 < starts.length; window++) {
      starts[window + 1] += starts[window]
      for (let at = starts[window], from = firstFound[window]; at < starts[window + 1]; at++, from++) {
        hits.positions[at] = found.positions[from]
        hits.strands[at] = found.strands[from]
      }
    }
    return hits
  }

  /** Adds the hits of the key just found to `found`, until that has `limit`. `flipped` is as in `KmerCodec`. */
  gather({ view }: Moment, flipped: boolean, limit: number, found: FoundHits): void {
    const { tags, values } = this.lookup.parts
    for (let part = 0; part < values.count; part++) {
      const indexed = view.classes.withId(classOf(tags[part]))?.bulk === true
      for (reader.at = values.starts[part]; reader.at < values.starts[part + 1] && found.positions.length < limit;) {
        found.positions.push(reader.next(values.data.bytes))
        found.strands.push(!indexed ? 0 : reader.reversed === flipped ? 1 : -1)
      }
    }
  }
}

export interface FoundHits {
  positions: number[]
  strands: number[]
}

const reader = new PositionReader()
