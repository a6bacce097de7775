// Follows a match outwards from a seed, through substitutions, insertions and deletions. For each number of edits in
// turn it finds how far each diagonal can get, so exact stretches cost a word at a time (Zhang and others, 2000).
import { withRoom } from '../../../codec/column.js'
import type { Snapshot } from '../../../engine/index.js'
import type { Extent } from '../../packed/extents.js'
import { PackedPage, PAGE_BASES, PAGE_OVERLAP } from '../../packed/page.js'
import type { Strands } from '../../sequence/strands.js'

/** Each base of the read in a match earns a point, and each edit costs this many. Unrelated sequence loses points. */
export const EDIT_COST = 3
/** A path that falls this far behind the best is given up. With 15% errors that cuts a match every 20 kb or so. */
const MAX_DROP = 15
/** A match that ends this near the edge of its page is taken up again in the next. */
const PAGE_MARGIN = PAGE_OVERLAP / 2
/** So many bases in a row do not match by chance, so the path that finds them is the only one worth following. */
const SURE_BASES = 12
const DEAD = -(1 << 29)

export class Extender {
  /** What the last extension spans, of the read and of the stored sequence, and its edits. */
  readBases = 0
  storedBases = 0
  edits = 0
  /** How much of the read each diagonal has used, between two dead ones on each side. */
  private front: Int32Array = new Int32Array(64)
  private nextFront: Int32Array = new Int32Array(64)
  private page!: PackedPage
  private pageExtent: Extent | undefined = undefined
  private pageNumber = 0

  constructor(
    private readonly snapshot: Snapshot,
    private readonly strands: Strands,
  ) {}

  /** From a boundary between bases, at `offset` of the extent and `origin` of the strands, for at most `limit` bases. */
  extend(extent: Extent, offset: number, origin: number, limit: number, step: 1 | -1): void {
    this.readBases = this.storedBases = this.edits = 0
    for (let goesOn = limit > 0; goesOn;) {
      const boundary = offset + Math.imul(step, this.storedBases)
      const number = (Math.max(0, boundary - (step > 0 ? 1 : PAGE_OVERLAP)) / PAGE_BASES) | 0
      const at = (boundary - number * PAGE_BASES) | 0
      const page = this.pageOf(extent, number)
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

  /** Starts to fetch what an extension will need. Use the result, or the compiler drops the loads. */
  touch(extent: Extent, offset: number): number {
    const number = (offset / PAGE_BASES) | 0
    const page = this.pageOf(extent, number)
    return page.stretches[0] ^ page.wordAt((offset - number * PAGE_BASES) | 0)
  }

  private pageOf(extent: Extent, number: number): PackedPage {
    if (extent !== this.pageExtent || number !== this.pageNumber) {
      this.page = this.snapshot.page(extent.attachment, extent.firstPage + number, PackedPage.decode)
      this.pageExtent = extent
      this.pageNumber = number
    }
    return this.page
  }

  /** Adds the best extension within the page to the totals, and returns how many stored bases it spans. */
  private inPage(at: number, origin: number, limit: number, room: number, step: number): number {
    let best = this.shared(at, origin, 0, 0, Math.min(limit, room), step)
    let bestRead = best
    let bestDiagonal = 0
    let { front, nextFront } = this
    front[0] = front[1] = front[3] = front[4] = DEAD
    front[2] = best
    // `front[first]` is of the diagonal `low`, on which the stored sequence has used so many more bases than the read.
    let first = 2
    let low = 0
    let width = 1
    for (let cost = EDIT_COST; width > 0 && limit - cost > best; cost += EDIT_COST) {
      // Most edits are lone substitutions.
      if (width === 1) {
        const next = front[first] + 1
        const left = Math.min(limit, room - low) - next
        const run = left > 0 ? this.shared(at, origin, next, low, left, step) : 0
        if (run >= SURE_BASES && next + run - cost > best) {
          bestRead = front[first] = next + run
          bestDiagonal = low
          best = bestRead - cost
          continue
        }
      }
      nextFront = withRoom(nextFront, width + 6)
      let sure = -1
      let firstLive = 0
      let lastLive = -1
      for (let i = 0; i < width + 2; i++) {
        const diagonal = low - 1 + i
        const from = first - 1 + i
        const most = Math.min(limit, room - diagonal)
        let used = Math.min(most, Math.max(front[from - 1], front[from] + 1, front[from + 1] + 1))
        const isReached = used + Math.min(0, diagonal) >= 0
        const run = isReached ? this.shared(at, origin, used, diagonal, most - used, step) : 0
        used = isReached ? used + run : DEAD
        if (used - cost > best) {
          sure = run >= SURE_BASES ? i : -1
          best = used - cost
          bestRead = used
          bestDiagonal = diagonal
        }
        const isLive = used - cost >= best - MAX_DROP
        nextFront[i + 2] = isLive ? used : DEAD
        if (isLive && lastLive < 0) firstLive = i
        if (isLive) lastLive = i
      }
      if (sure >= 0) firstLive = lastLive = sure
      nextFront[firstLive] = nextFront[firstLive + 1] = nextFront[lastLive + 3] = nextFront[lastLive + 4] = DEAD
      const spent = front
      front = nextFront
      nextFront = spent
      first = firstLive + 2
      low += firstLive - 1
      width = lastLive + 1 - firstLive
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
