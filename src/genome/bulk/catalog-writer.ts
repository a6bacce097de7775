import { CatalogPage, CatalogSummary } from '#proto/genome'
import { ByteBuffer } from '../../codec/bytes.js'
import type { Column } from '../../codec/column.js'
import type { Attachment, AttachmentWriter } from '../../engine/attachment.js'
import type { Draft } from '../../engine/write/draft.js'
import { CATALOG } from '../catalog.js'

/** Small enough that reading a page for one name costs little more than the lookup before it. */
const PAGE_SEQUENCES = 512

/** Writes the names and lengths of a load's sequences, a page at a time. */
export class CatalogWriter {
  private readonly draft: Draft
  private readonly writer: AttachmentWriter
  private readonly pageStarts: number[]
  private readonly names = new ByteBuffer()
  private nameLengths: number[] = []
  private lengths: number[] = []
  private classIds: number[] = []

  constructor(draft: Draft, firstPosition: number) {
    this.draft = draft
    this.writer = draft.attach(CATALOG)
    this.pageStarts = [firstPosition]
  }

  add(names: Column, item: number, length: number, classId: number): void {
    this.names.append(names.data, names.starts[item], names.starts[item + 1])
    this.nameLengths.push(names.width(item))
    this.lengths.push(length)
    if (this.classIds.push(classId) === PAGE_SEQUENCES) this.endPage()
  }

  finish(owners: number[]): Attachment {
    if (this.lengths.length > 0) this.endPage()
    const summary = new Uint8Array(CatalogSummary.encode({ pageStarts: this.pageStarts }).finish())
    return this.draft.finishAttachment(this.writer, summary, owners)
  }

  private endPage(): void {
    const { nameLengths, lengths, classIds, pageStarts } = this
    this.writer.addPage(CatalogPage.encode({ names: this.names.contents(), nameLengths, lengths, classIds }).finish())
    pageStarts.push(lengths.reduce((end, length) => end + length, pageStarts.at(-1)!))
    this.names.length = 0
    this.nameLengths = []
    this.lengths = []
    this.classIds = []
  }
}
