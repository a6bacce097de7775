// Follows a match outwards from a seed, through substitutions, insertions and deletions. For each number of edits in
// turn it finds how far each diagonal can get, so exact stretches cost a word at a time (Zhang and others, 2000).
import { greater, lesser } from '../../../codec/integers.js'
import type { Snapshot } from '../../../engine/index.js'
import { CachedPages } from '../../packed/cached-pages.js'
import type { Extent } from '../../packed/extents.js'
import { type PackedPage, PAGE_BASES, PAGE_OVERLAP } from '../../packed/page.js'
import type { Strands } from '../../sequence/strands.js'

/** Each base of the read in a match earns a point, and each edit costs this many. Unrelated sequence loses points. */
export const EDIT_COST = 3
/** A match that ends this near the edge of its page is taken up again in the next. */
const PAGE_MARGIN = PAGE_OVERLAP / 2
/** So many bases in a row do not match by chance, so the path that finds them is the only one worth following. */
const DECISIVE_BASES = 12
/** Two loads this far to either side of a place fetch the cache lines of a short read. */
const TOUCH_REACH = 120
const DEAD = -(1 << 29)

export class Extender {
  /** What the last extension spans, of the read and of the stored sequence, and its edits. */
  readBases = 0
  storedBases = 0
  edits = 0
  /** A path that falls this many points behind the best is given up. */
  maxDrop = 0
  /** How much of the read each diagonal has used, between two dead ones on each side. */
  private front: Int32Array = new Int32Array(64)
  private nextFront: Int32Array = new Int32Array(64)
  private page!: PackedPage
  private readonly pages: CachedPages

  constructor(
    snapshot: Snapshot,
    private readonly strands: Strands,
  ) {
    this.pages = new CachedPages(snapshot)
  }

  /** From a boundary between bases, at `offset` of the extent and `origin` of the strands, for at most `limit` bases. */
  extend(extent: Extent, offset: number, origin: number, limit: number, step: 1 | -1): void {
    this.readBases = this.storedBases = this.edits = 0
    for (let goesOn = limit > 0; goesOn;) {
      const boundary = offset + Math.imul(step, this.storedBases)
      const number = (Math.max(0, boundary - (step > 0 ? 1 : PAGE_OVERLAP)) / PAGE_BASES) | 0
      const at = (boundary - number * PAGE_BASES) | 0
      const page = (this.page = this.pages.of(extent, number))
      const { stretches } = page
      // The base behind the boundary is in the match, so it says which stretch this is. A repair may have dropped it.
      const behind = step > 0 ? at - 1 : at
      const stretch = page.stretchAt(behind)
      if (!(behind >= stretches[stretch] && behind < stretches[stretch + 1])) return
      const room = step > 0 ? stretches[stretch + 1] - at : at - stretches[stretch]
      const spanned = this.inPage(at, origin + Math.imul(step, this.readBases), limit - this.readBases, room, step)
      const reached = at + Math.imul(step, spanned)
      const isNearEdge = step > 0 ? reached > PAGE_BASES + PAGE_MARGIN : reached < PAGE_MARGIN && number > 0
      goesOn = isNearEdge && this.readBases < limit
    }
  }

  /** Whether the bases from `offset` of the extent are those from `origin`. They are at most `PAGE_OVERLAP`. */
  agrees(extent: Extent, offset: number, origin: number, length: number): boolean {
    if (offset < 0) return false
    const number = (offset / PAGE_BASES) | 0
    const at = (offset - number * PAGE_BASES) | 0
    const page = this.pages.of(extent, number)
    const stretch = page.stretchAt(at)
    const isUnbroken = at >= page.stretches[stretch] && at + length <= page.stretches[stretch + 1]
    return isUnbroken && page.sharedAfter(at, this.strands, origin, length) === length
  }

  /** Starts to fetch what an extension will need. Use the result, or the compiler drops the loads. */
  touch(extent: Extent, offset: number): number {
    const number = (offset / PAGE_BASES) | 0
    const page = this.pages.of(extent, number)
    const at = (offset - number * PAGE_BASES) | 0
    return (
      page.stretches[0] ^ page.wordAt(greater(0, at - TOUCH_REACH)) ^ page.wordAt(lesser(page.length, at + TOUCH_REACH))
    )
  }

  /** Adds the best extension within the page to the totals, and returns how many stored bases it spans. */
  private inPage(at: number, origin: number, limit: number, room: number, step: number): number {
    let best = this.shared(at, origin, 0, 0, lesser(limit, room), step)
    let bestRead = best
    let bestDiagonal = 0
    let { front, nextFront } = this
    // `front[first]` is of the diagonal `low`, on which the stored sequence has used so many more bases than the read.
    let first = 2
    let low = 0
    let width = 1
    front[first] = best
    for (let cost = EDIT_COST; width > 0 && limit - cost > best; cost += EDIT_COST) {
      // Most edits are lone substitutions.
      if (width === 1) {
        const next = front[first] + 1
        const left = lesser(limit, room - low) - next
        const run = left > 0 ? this.shared(at, origin, next, low, left, step) : 0
        if ((run >= DECISIVE_BASES || next + run === limit) && next + run - cost > best) {
          bestRead = front[first] = next + run
          bestDiagonal = low
          best = bestRead - cost
          continue
        }
      }
      if (width + 6 > nextFront.length) nextFront = new Int32Array(2 * width + 6)
      front[first - 2] = front[first - 1] = front[first + width] = front[first + width + 1] = DEAD
      let sure = 0
      for (let i = 0; i < width + 2; i++) {
        const diagonal = low - 1 + i
        const from = first - 1 + i
        const most = lesser(limit, room - diagonal)
        let used = lesser(most, greater(front[from - 1], greater(front[from], front[from + 1]) + 1))
        const isReached = used + lesser(0, diagonal) >= 0
        const run = isReached ? this.shared(at, origin, used, diagonal, most - used, step) : 0
        nextFront[i + 2] = used = isReached ? used + run : DEAD
        if (used - cost > best) {
          sure = run >= DECISIVE_BASES ? i + 2 : 0
          best = used - cost
          bestRead = used
          bestDiagonal = diagonal
        }
      }
      const leastLive = best - this.maxDrop + cost
      let last = sure || width + 3
      for (first = sure || 2; first <= last && nextFront[first] < leastLive;) first++
      while (first < last && nextFront[last] < leastLive) last--
      const spent = front
      front = nextFront
      nextFront = spent
      low += first - 3
      width = last + 1 - first
    }
    this.front = front
    this.nextFront = nextFront
    this.readBases += bestRead
    this.storedBases += bestRead + bestDiagonal
    this.edits += ((bestRead - best) / EDIT_COST) | 0
    return bestRead + bestDiagonal
  }

  /** How many bases agree along a diagonal once `used` of the read are behind. */
  private shared(at: number, origin: number, used: number, diagonal: number, limit: number, step: number): number {
    const { page, strands } = this
    return step > 0
      ? page.sharedAfter(at + used + diagonal, strands, origin + used, limit)
      : page.sharedBefore(at - used - diagonal, strands, origin - used, limit)
  }
}
