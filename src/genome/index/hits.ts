import { type ClassList, type Parts, WHOLE } from '../../engine/index.js'
import { isIndexed } from './catalog.js'
import { MAX_POSITION_BYTES, PositionReader } from './positions.js'

/** Where the windows of a read occur. The hits of window `i` are those from `starts[i]` up to `starts[i + 1]`. */
export interface Hits {
  starts: Uint32Array
  positions: Float64Array
  /** 1 where the window reads forward at that place and -1 where reversed; 0 for numbers that `index` did not write. */
  strands: Int8Array
  /** The windows, in order, that have more hits than `maxHits` let through. */
  truncated: Uint32Array
}

export interface FoundHits {
  positions: number[]
  strands: number[]
}

const reader = new PositionReader()

/** Adds a key's hits to `found`, until that has `limit`. `flipped` says that the key is the reverse of what was asked. */
export function gatherHits(
  { tags, values }: Parts,
  classes: ClassList,
  flipped: boolean,
  limit: number,
  found: FoundHits,
): void {
  for (let part = 0; part < values.count; part++) {
    const indexed = isIndexed(classes, tags[part])
    for (reader.at = values.starts[part]; reader.at < values.starts[part + 1] && found.positions.length < limit;) {
      found.positions.push(reader.next(values.data.bytes))
      found.strands.push(!indexed ? 0 : reader.reversed === flipped ? 1 : -1)
    }
  }
}

/** As `keepBytes`, enough for so many hits. */
export function bytesForHits(maxHits: number): number {
  return Math.min(WHOLE, maxHits * MAX_POSITION_BYTES)
}
