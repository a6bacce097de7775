import { ByteBuffer } from '../../codec/bytes.js'
import type { Snapshot } from '../../engine/index.js'
import { StoreError } from '../../errors.js'
import type { Sequence } from '../index/catalog.js'
import { COMPLEMENTS } from '../sequence/letters.js'
import { spellKey } from '../sequence/strands.js'
import { CachedPages } from './cached-pages.js'
import { type Extent, Extents } from './extents.js'
import { type PackedPage, PAGE_BASES } from './page.js'

/** Reads packed sequence back as letters. */
export class StoredBases {
  private readonly extents: Extents
  private readonly pages: CachedPages
  private readonly spelled = new ByteBuffer()

  constructor(snapshot: Snapshot) {
    this.pages = new CachedPages(snapshot)
    this.extents = Extents.of(snapshot)
  }

  /** Throws unless the sequence's load kept its bases. */
  require({ name, class: className, start, length }: Sequence): void {
    if (length === 0 || this.extents.at(start)) return
    const problem = `the bases of ${name} were not kept: index the class ${className} again`
    throw new StoreError('LEVEL_NOT_SUPPORTED', `${problem}, with --replace --layout sequence`)
  }

  /** The letters of a range of coordinates in one sequence, with N for all but A, C, G and T, and for any that are lost. */
  letters(start: number, end: number, reversed = false): Buffer {
    const letters = Buffer.alloc(end - start, 'N')
    for (const { page, first } of this.pagesOf(start, end)) {
      const { stretches, view } = page
      const packed = new Uint8Array(view.buffer, view.byteOffset)
      const limit = Math.min(PAGE_BASES, end - first)
      for (let i = page.stretchAt(start - first); i < stretches.length && stretches[i] < limit; i += 2) {
        const from = Math.max(stretches[i], start - first)
        const to = Math.min(stretches[i + 1], limit)
        if (from >= to) continue
        this.spelled.length = 0
        spellKey(packed, from >> 2, to - (from & ~3), this.spelled)
        this.spelled.bytes.copy(letters, first + from - start, from & 3, this.spelled.length)
      }
    }
    if (!reversed) return letters
    for (let at = 0; at < letters.length; at++) letters[at] = COMPLEMENTS[letters[at]]
    return letters.reverse()
  }

  /** Whether a repair has dropped any of a range. */
  isLost(start: number, end: number): boolean {
    return this.pagesOf(start, end).some(({ page }) => page.isLost)
  }

  /** `first` is the coordinate at which each begins. */
  private pagesOf(start: number, end: number): { page: PackedPage; first: number }[] {
    const pages = []
    for (let at = start; at < end;) {
      const extent: Extent = this.extents.at(at)!
      const number = Math.floor((at - extent.start) / PAGE_BASES)
      const first = extent.start + number * PAGE_BASES
      pages.push({ page: this.pages.of(extent, number), first })
      at = first + PAGE_BASES
    }
    return pages
  }
}
