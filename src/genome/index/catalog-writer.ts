import { setImmediate } from 'node:timers/promises'
import { CatalogPage, CatalogSummary } from '#proto/genome'
import { ByteBuffer } from '../../codec/bytes.js'
import type { Column } from '../../codec/column.js'
import { type Attachment, type AttachmentWriter, type ClassList, UNNAMED_CLASS } from '../../engine/index.js'
import { SequencePage } from './catalog.js'

/** Small enough that reading a page for one name costs little more than the lookup before it. */
const PAGE_SEQUENCES = 512

/** Writes the names and lengths of consecutive sequences, a page at a time. */
export class CatalogWriter {
  private readonly pageStarts: number[]
  private readonly names = new ByteBuffer()
  private nameLengths: number[] = []
  private lengths: number[] = []
  private classIds: number[] = []
  private position: number

  constructor(
    readonly pages: AttachmentWriter,
    firstPosition: number,
  ) {
    this.pageStarts = [firstPosition]
    this.position = firstPosition
  }

  add(names: Column, item: number, length: number, classId: number): void {
    this.names.append(names.data, names.starts[item], names.starts[item + 1])
    this.endEntry(names.width(item), length, classId)
  }

  /** Adds, `shift` further on, those sequences of another catalog for whose classes `idOf` has an id. */
  async copy(source: Attachment, idOf: (id: number) => number | undefined, shift = 0): Promise<void> {
    const { pageStarts } = CatalogSummary.decode(source.entry.summary)
    for (const number of source.entry.pageEnds.keys()) {
      const { names, starts, classIds } = new SequencePage(source.readPage(number), pageStarts[number] + shift)
      for (const [sequence, id] of classIds.map(idOf).entries()) {
        if (id === undefined) continue
        this.skipTo(starts[sequence])
        this.add(names, sequence, starts[sequence + 1] - starts[sequence], id)
      }
      // A catalog of reads may have many thousands of pages.
      await setImmediate()
    }
  }

  /** Returns the attachment's summary. */
  finish(): Uint8Array {
    if (this.lengths.length > 0) this.endPage()
    return new Uint8Array(CatalogSummary.encode({ pageStarts: this.pageStarts }).finish())
  }

  /** Leaves the coordinates up to this one to no sequence. */
  private skipTo(position: number): void {
    if (position > this.position) this.endEntry(0, position - this.position, UNNAMED_CLASS)
  }

  private endEntry(nameLength: number, length: number, classId: number): void {
    this.nameLengths.push(nameLength)
    this.lengths.push(length)
    this.position += length
    if (this.classIds.push(classId) === PAGE_SEQUENCES) this.endPage()
  }

  private endPage(): void {
    const { nameLengths, lengths, classIds } = this
    this.pages.addPage(CatalogPage.encode({ names: this.names.contents(), nameLengths, lengths, classIds }).finish())
    this.pageStarts.push(this.position)
    this.names.length = 0
    this.nameLengths = []
    this.lengths = []
    this.classIds = []
  }
}

/** Writes as one catalog the sequences of several that belong to `classes`. Returns its summary. */
export async function mergeCatalogs(
  sources: Attachment[],
  classes: ClassList,
  pages: AttachmentWriter,
): Promise<Uint8Array> {
  const merged = new CatalogWriter(pages, 0)
  for (const source of sources) await merged.copy(source, (id) => classes.withId(id)?.id)
  return merged.finish()
}
