import type { Snapshot } from '../../engine/index.js'
import type { Extent } from './extents.js'
import { PackedPage } from './page.js'

/** The pages of a snapshot's extents, through its cache. The last is kept at hand, as the next is likely to be the same. */
export class CachedPages {
  private page!: PackedPage
  private extent: Extent | undefined = undefined
  private number = 0

  constructor(private readonly snapshot: Snapshot) {}

  of(extent: Extent, number: number): PackedPage {
    if (extent !== this.extent || number !== this.number) {
      this.page = this.snapshot.page(extent.attachment, extent.firstPage + number, PackedPage.decode)
      this.extent = extent
      this.number = number
    }
    return this.page
  }
}
