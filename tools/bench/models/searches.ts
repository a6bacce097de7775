// Binary searches to put in the place of the models. They replace parts of an open store's private objects, so the
// product needs no switch, and all else that a lookup does is the code that ships.
import { compareBytes, sharesBytes } from '../../../src/codec/bytes.js'
import type { Lookup } from '../../../src/engine/read/lookup.js'
import type { Snapshot } from '../../../src/engine/read/snapshot.js'
import { lastNotAbove } from '../../../src/engine/table/fences.js'
import type { Leaf } from '../../../src/engine/table/leaf.js'
import { HEADER_BYTES } from '../../../src/engine/table/leaf-format.js'
import type { LeafIndex } from '../../../src/engine/table/leaf-index.js'
import type { Table } from '../../../src/engine/table/table.js'
import type { Version } from '../../../src/engine/version/version.js'
import { featureAt } from '../../../src/models/features.js'

export type Search = 'no models' | 'binary root' | 'models'

interface Internals {
  store: { lookup: Lookup; latest: Snapshot; versions: { current: Version } }
}

export function storeOf(db: object): Internals['store'] {
  return (db as Internals).store
}

export function useSearch(db: object, search: Search): void {
  if (search === 'models') return
  const { lookup, versions } = storeOf(db)
  for (const table of versions.current.tables) {
    Object.assign<Table, object>(table, { placedFences: new SearchedFences(table.index) })
  }
  if (search === 'no models') Object.assign(Object.getPrototypeOf(lookup.leaf), { find: searchLeaf })
}

/** Searches a dense array of the 30 bits after the fences' shared prefix, and the fences' bytes where those tie. */
class SearchedFences {
  readonly root = this
  private readonly depth: number
  private readonly features: Int32Array

  constructor(readonly index: LeafIndex) {
    const { fences } = index
    const { starts, data, count } = fences
    this.depth = fences.shared(0, fences, count - 1)
    this.features = new Int32Array(count).map((_, i) => featureAt(data.view, starts[i] + this.depth, starts[i + 1]))
  }

  placeOf(key: DataView, start: number, end: number): number {
    const { view } = this.index.fences.data
    const { depth } = this
    if (end - start >= depth && sharesBytes(view, 0, key, start, depth)) return featureAt(key, start + depth, end)
    return compareBytes(view, 0, depth, key, start, end) > 0 ? -1 : 2 ** 30
  }

  leafAt(feature: number, key: DataView, start: number, end: number): number {
    const { features } = this
    let low = 0
    for (let high = features.length; low < high;) {
      const middle = (low + high) >> 1
      const order = features[middle] - feature
      if (order === 0) return Math.max(0, lastNotAbove(this.index.fences, low, high, key, start, end))
      if (order < 0) low = middle + 1
      else high = middle
    }
    return Math.max(0, low - 1)
  }

  touch(): number {
    return 0
  }
}

/** Only says whether a key is absent, and not where it would be. */
function searchLeaf(this: Leaf, key: DataView, start: number, end: number): number {
  const { start: leaf, prefixLength } = this as unknown as { start: number; prefixLength: number }
  if (end - start < prefixLength || !sharesBytes(this.buffer.view, leaf + HEADER_BYTES, key, start, prefixLength))
    return -1
  return this.search(0, this.rows, key, start + prefixLength, end)
}
