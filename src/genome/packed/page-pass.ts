import type { Strands } from '../sequence/strands.js'
import { type Extent, pagesIn } from './extents.js'
import { PackedPage, PAGE_BASES } from './page.js'

/** Takes the windows of a stretch, which are in the pass's strands, and the coordinate of window 0. */
export type StretchVisitor = (from: number, to: number, start: number) => void

/** For each page of some extents, the start and the end of each run of chosen windows. */
export type PageWindows = Int32Array[]

export function windowsIn(pages: PageWindows): number {
  let total = 0
  for (const runs of pages) for (let i = 0; i < runs.length; i += 2) total += runs[i + 1] - runs[i]
  return total
}

/** One reading of some extents, past the cache, which makes `result`. Several callers may share the work. */
export class PagePass<Result> {
  private extent = 0
  private page = 0
  private pagesRead = 0

  constructor(
    private readonly extents: readonly Extent[],
    private readonly strands: Strands,
    private readonly visit: StretchVisitor,
    private readonly result: Result,
    /** Default: all. */
    private readonly chosen?: PageWindows,
  ) {}

  /** Pauses after each page. One that cannot be read stays the next, so that it fails every caller. */
  *steps(): Generator<void, Result> {
    while (this.extent < this.extents.length) {
      const extent = this.extents[this.extent]
      if (this.page < pagesIn(extent)) {
        this.read(extent, this.page)
        this.page++
        this.pagesRead++
        yield
      } else {
        this.extent++
        this.page = 0
      }
    }
    return this.result
  }

  private read({ attachment, firstPage, start }: Extent, number: number): void {
    const { strands } = this
    const page = new PackedPage(attachment.readPage(firstPage + number))
    const windows = this.chosen?.[this.pagesRead] ?? page.windows(strands.k)
    page.loadInto(strands)
    for (let i = 0; i < windows.length; i += 2) this.visit(windows[i], windows[i + 1], start + number * PAGE_BASES)
  }
}
