import { seal, unseal } from '../codec/sealed.js'
import { disk, type OpenFile, removeGarbage } from './disk.js'
import { type FileSpace, pathOf, takeFileNumber } from './layout.js'
import { Counted, openListed } from './shared-file.js'

/** What the manifest records of an attachment. `proto/manifest.proto` explains the fields. */
export interface AttachmentEntry {
  file: number
  name: string
  pageEnds: number[]
  summary: Uint8Array
  owners: number[]
}

/** A layer's own file of checksummed pages, published and removed together with the tables. */
export class Attachment extends Counted {
  readonly entry: AttachmentEntry
  readonly path: string
  /** Set once no manifest names the file, so that the last holder removes it. */
  obsolete = false
  private file: OpenFile | undefined

  constructor(folder: string, entry: AttachmentEntry) {
    super()
    this.entry = entry
    this.path = pathOf(folder, entry.file, 'pages')
  }

  get bytes(): number {
    return this.entry.pageEnds.at(-1) ?? 0
  }

  /** Keeps the file readable even if another process removes it. Otherwise each read opens it afresh. */
  keepOpen(): void {
    this.file ??= openListed(this.path)
  }

  readPage(page: number): Buffer {
    const start = page === 0 ? 0 : this.entry.pageEnds[page - 1]
    const sealed = Buffer.allocUnsafe(this.entry.pageEnds[page] - start)
    const file = this.file ?? openListed(this.path)
    try {
      disk.read(file, sealed, 0, sealed.length, start)
    } finally {
      if (file !== this.file) disk.close(file)
    }
    return unseal(sealed, this.path)
  }

  protected dispose(): void {
    if (this.file) disk.close(this.file)
    if (this.obsolete) removeGarbage(this.path)
  }
}

/** Writes the pages of a new attachment. `Draft.attach` makes one. */
export class AttachmentWriter {
  readonly entry: AttachmentEntry
  readonly file: OpenFile

  constructor(space: FileSpace, name: string) {
    this.entry = { file: takeFileNumber(space), name, pageEnds: [], summary: new Uint8Array(), owners: [] }
    this.file = disk.create(pathOf(space.folder, this.entry.file, 'pages'))
  }

  addPage(page: Uint8Array): void {
    const sealed = seal(page)
    const start = this.entry.pageEnds.at(-1) ?? 0
    disk.write(this.file, sealed, start)
    this.entry.pageEnds.push(start + sealed.length)
  }
}
