import { APPEND, type Snapshot } from '../../engine/index.js'
import { CachedPages } from './cached-pages.js'
import type { Extent } from './extents.js'
import { type PackedPage, PAGE_BASES } from './page.js'

/** Places of a batch of seeds. Their bases are fetched together, so that the cache misses overlap. */
export class PagePlaces {
  /** Place `i` of `count` is at `offsets[i]` of `pages[i]`, in the class whose tag is `tags[i]`. */
  count = 0
  readonly pages: PackedPage[] = []
  readonly offsets: number[] = []
  readonly tags: number[] = []
  /** Only keeps the compiler from dropping the loads. */
  touched = 0
  private readonly stored: CachedPages

  /** A seed lies at most `farthest` bases into a window. */
  constructor(
    snapshot: Snapshot,
    private readonly farthest: number,
  ) {
    this.stored = new CachedPages(snapshot)
  }

  add(position: number, extent: Extent): void {
    const number = Math.floor(Math.max(0, position - extent.start - this.farthest) / PAGE_BASES)
    this.pages[this.count] = this.stored.of(extent, number)
    this.offsets[this.count] = (position - extent.start - number * PAGE_BASES) | 0
    this.tags[this.count++] = APPEND + extent.classId
  }

  fetch(): void {
    const { pages, offsets, count } = this
    let touched = 0
    for (let place = 0; place < count; place++)
      touched ^= pages[place].wordAt(offsets[place]) ^ pages[place].stretches[0]
    this.touched = touched
  }
}
