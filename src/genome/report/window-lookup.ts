import { Column } from '../../codec/column.js'
import type { Selection, Snapshot } from '../../engine/index.js'
import { bytesForHits, type FoundHits, gatherHits, type Hits } from '../index/hits.js'
import { countOverflow, type KmerCodec } from '../index/kmer-codec.js'
import { PackedWindows } from '../packed/packed-windows.js'

/** Looks up all the windows of a sequence together. */
export class WindowLookup {
  /** The key of each whole window, in order. */
  private readonly keys = new Column()

  constructor(private readonly codec: KmerCodec) {}

  /** Fills `keys`. Returns how many windows there are, counting the broken ones. */
  private load(codes: Uint8Array): number {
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
  counts(snapshot: Snapshot, selection: Selection, codes: Uint8Array): Float64Array {
    const { codec, keys } = this
    if (snapshot.reader !== snapshot) return new PackedWindows(snapshot, selection, codes, false).counts(codec)
    const { strands } = codec
    const counts = new Float64Array(this.load(codes))
    let count = 0
    snapshot.findMany(keys, selection, 0, (item, parts, again) => {
      if (!again) count = codec.countOfParts(parts)
      if (count > Number.MAX_SAFE_INTEGER) throw countOverflow(codec.readKey(keys.data, keys.starts[item]))
      counts[item] = count
    })
    // Broken windows keep their slots, so the counts move up. Doing it here spares the visits a cache miss each.
    for (let item = this.keys.count - 1; item >= 0; item--) {
      const window = strands.offsetOf(strands.origins[item])
      if (window === item) break
      counts[window] = counts[item]
      counts[item] = 0
    }
    return counts
  }

  /** The first `maxHits` hits of each window. */
  hits(snapshot: Snapshot, selection: Selection, codes: Uint8Array, maxHits: number): Hits {
    if (snapshot.reader !== snapshot) return new PackedWindows(snapshot, selection, codes, true).hits(maxHits)
    const { strands } = this.codec
    const starts = new Uint32Array(this.load(codes) + 1)
    // Keys are not visited in order, so the hits are gathered first and put in their places after.
    const found: FoundHits = { positions: [], strands: [] }
    const firstFound = new Uint32Array(starts.length)
    snapshot.findMany(this.keys, selection, bytesForHits(maxHits), (item, parts) => {
      const origin = strands.origins[item]
      const window = strands.offsetOf(origin)
      firstFound[window] = found.positions.length
      gatherHits(parts, snapshot.classes, strands.strandOf(origin) === 1, found.positions.length + maxHits, found)
      starts[window + 1] = found.positions.length - firstFound[window]
    })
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
}
