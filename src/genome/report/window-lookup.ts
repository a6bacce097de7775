import { Column } from '../../codec/column.js'
import type { Selection, Snapshot } from '../../engine/index.js'
import { bytesForHits, type FoundHits, gatherHits, type Hits } from '../index/hits.js'
import { countOverflow, type KmerCodec } from '../index/kmer-codec.js'
import { PackedWindows } from '../packed/packed-windows.js'
import { checkedSequence, encodeBases } from '../sequence/bases.js'

const KEPT_LENGTH = 1024

/** A new array costs as much as several lookups, so short reads share one. Most have the length of the last. */
class KeptArray<Items extends Uint8Array | Float64Array> {
  private readonly all: Items
  private last: Items

  constructor(private readonly Kind: new (length: number) => Items) {
    this.last = this.all = new Kind(KEPT_LENGTH)
  }

  /** It is valid until the next call, and may hold anything. */
  take(length: number): Items {
    if (length > KEPT_LENGTH) return new this.Kind(length)
    return this.last.length === length ? this.last : (this.last = this.all.subarray(0, length) as Items)
  }
}

const keptCodes = new KeptArray(Uint8Array)
const keptCounts = new KeptArray(Float64Array)

/** Looks up all the windows of a sequence together. */
export class WindowLookup {
  /** The key of each whole window, in order. */
  private readonly keys = new Column()

  constructor(private readonly codec: KmerCodec) {}

  /** The codes of a read, valid until the next call. */
  encode(read: string | Uint8Array): Uint8Array {
    return encodeBases(read, keptCodes.take(checkedSequence(read).length))
  }

  /** Broken ones too. */
  private windowsIn(codes: Uint8Array): number {
    return Math.max(0, codes.length - this.codec.k + 1)
  }

  /** Fills `keys`. */
  private load(codes: Uint8Array): void {
    const { keys } = this
    const { strands } = this.codec
    const whole = strands.loadCodes(codes, codes.length)
    keys.clear()
    keys.reserve(whole, whole * strands.keyBytes)
    for (let i = 0; i < whole; i++) {
      strands.writeKey(strands.origins[i], keys.data)
      keys.endItem()
    }
  }

  /** The count of each window, and 0 for a broken one. `counts` must hold zeros. */
  counts(
    snapshot: Snapshot,
    selection: Selection,
    codes: Uint8Array,
    counts: Float64Array = new Float64Array(this.windowsIn(codes)),
  ): Float64Array {
    const { codec, keys } = this
    if (snapshot.derivesRows) return new PackedWindows(snapshot, selection, codes, counts, false).counts(codec)
    const { strands } = codec
    this.load(codes)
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
    const windows = this.windowsIn(codes)
    if (snapshot.derivesRows) {
      const counts = keptCounts.take(windows).fill(0)
      return new PackedWindows(snapshot, selection, codes, counts, true).hits(this.codec, maxHits)
    }
    const { strands } = this.codec
    this.load(codes)
    const starts = new Uint32Array(windows + 1)
    // Keys are not visited in order, so the hits are gathered first and put in their places after.
    const found: FoundHits = { positions: [], strands: [] }
    const truncated: number[] = []
    const firstFound = new Uint32Array(starts.length)
    snapshot.findMany(this.keys, selection, bytesForHits(maxHits), (item, parts) => {
      const origin = strands.origins[item]
      const window = strands.offsetOf(origin)
      firstFound[window] = found.positions.length
      gatherHits(parts, snapshot.classes, strands.strandOf(origin) === 1, found.positions.length + maxHits, found)
      starts[window + 1] = found.positions.length - firstFound[window]
      if (starts[window + 1] === maxHits && this.codec.countOfParts(parts) > maxHits) truncated.push(window)
    })
    const hits = {
      starts,
      positions: new Float64Array(found.positions.length),
      strands: new Int8Array(found.strands.length),
      truncated: new Uint32Array(truncated).sort(),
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
