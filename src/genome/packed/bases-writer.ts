import { setImmediate } from 'node:timers/promises'
import { BasesSummary } from '#proto/genome'
import { ByteBuffer } from '../../codec/bytes.js'
import type { Attachment, AttachmentWriter, ClassList } from '../../engine/index.js'
import { nextBreak } from '../sequence/bases.js'
import { type Extent, extentsIn, pagesIn } from './extents.js'
import { PackedPage, PAGE_BASES, PAGE_OVERLAP } from './page.js'

/** An extent is indexed in one piece, with a bit of memory for each base, so a long one ends with its sequence. */
const LONG_EXTENT_BASES = 1 << 26
const FULL_PAGE = PAGE_BASES + PAGE_OVERLAP
/** Copying so many pages takes a few milliseconds. */
const PAGES_BETWEEN_TURNS = 256

type ExtentSummary = Pick<Extent, 'start' | 'length' | 'classId' | 'kmers'>

/** A page that has been written, and where its bases lie. */
export interface WrittenPage {
  start: number
  /** Without the overlap. */
  length: number
  classId: number
  /** Whether it is the first of its extent. */
  isFirst: boolean
  read: () => Uint8Array
}

/** Packs consecutive sequences into the pages of an attachment. */
export class BasesWriter {
  /** The caller takes them from here. */
  readonly written: WrittenPage[] = []
  private readonly extents: ExtentSummary[] = []
  /** The extent being written. Its `length` counts the bases before `codes`. */
  private extent: ExtentSummary | undefined = undefined
  private readonly codes = new ByteBuffer(FULL_PAGE)
  /** The offsets in `codes` at which sequences end. */
  private ends: number[] = []

  constructor(
    readonly pages: AttachmentWriter,
    private readonly k: number,
    private position: number,
  ) {}

  get kmers(): number {
    return this.extents.reduce((sum, { kmers }) => sum + kmers, 0)
  }

  /** Adds codes to the current sequence. */
  add(codes: Uint8Array, classId: number): void {
    if (codes.length === 0) return
    if (this.extent?.classId !== classId) this.startExtent(classId)
    for (let at = 0, end = 0; at < codes.length; at = end) {
      end = Math.min(codes.length, at + FULL_PAGE - this.codes.length)
      this.codes.appendArray(codes.subarray(at, end))
      if (this.codes.length === FULL_PAGE) this.writePage()
    }
    this.position += codes.length
  }

  endSequence(): void {
    if (!this.extent) return
    if (this.ends.at(-1) !== this.codes.length) this.ends.push(this.codes.length)
    if (this.extent.length >= LONG_EXTENT_BASES) this.endExtent()
  }

  /** Writes the pages that are still in hand. */
  endExtent(): void {
    while (this.codes.length > 0) this.writePage()
    this.extent = undefined
  }

  get summary(): Uint8Array {
    return summaryOf(this.extents)
  }

  private startExtent(classId: number): void {
    this.endExtent()
    this.extent = { start: this.position, length: 0, classId, kmers: 0 }
    this.extents.push(this.extent)
  }

  private writePage(): void {
    const { codes, pages } = this
    const extent = this.extent!
    const stretches = this.stretches()
    const number = pages.entry.pageEnds.length
    const length = Math.min(codes.length, PAGE_BASES)
    pages.addPage(PackedPage.encode(codes.view, codes.length, stretches))
    const { classId } = extent
    this.written.push({
      start: extent.start + extent.length,
      length,
      classId,
      isFirst: extent.length === 0,
      read: () => pages.readPage(number),
    })
    extent.kmers += kmersIn(stretches, this.k)
    extent.length += length
    codes.bytes.copyWithin(0, length, codes.length)
    codes.length -= length
    this.ends = this.ends.flatMap((end) => (end > length ? end - length : []))
  }

  private stretches(): number[] {
    const { view, length } = this.codes
    const stretches: number[] = []
    let at = 0
    for (const end of [...this.ends, length]) {
      while (at < end) {
        const stretchEnd = nextBreak(view, at, end)
        if (stretchEnd > at) stretches.push(at, stretchEnd)
        at = Math.min(end, stretchEnd + 1)
      }
    }
    return stretches
  }
}

/** Writes as one attachment the extents of several that belong to `classes`. Returns its summary. */
export async function mergeBases(
  sources: Attachment[],
  classes: ClassList,
  merged: AttachmentWriter,
): Promise<Uint8Array> {
  const kept = sources.flatMap(extentsIn).filter(({ classId }) => classes.withId(classId))
  for (const extent of kept) {
    for (let number = 0; number < pagesIn(extent); number++) {
      merged.addPage(extent.attachment.readPage(extent.firstPage + number))
      if (merged.entry.pageEnds.length % PAGES_BETWEEN_TURNS === 0) await setImmediate()
    }
  }
  return summaryOf(kept)
}

/** How many k-mers begin in a page that has these stretches. */
export function kmersIn(stretches: ArrayLike<number>, k: number): number {
  let kmers = 0
  for (let i = 0; i < stretches.length; i += 2)
    kmers += Math.max(0, Math.min(PAGE_BASES, stretches[i + 1] - k + 1) - stretches[i])
  return kmers
}

export function summaryOf(extents: ExtentSummary[]): Uint8Array {
  const [starts, lengths, classIds, kmers] = (['start', 'length', 'classId', 'kmers'] as const).map((field) =>
    extents.map((extent) => extent[field]),
  )
  return new Uint8Array(BasesSummary.encode({ starts, lengths, classIds, kmers }).finish())
}
