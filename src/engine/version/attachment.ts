import { newFileId, placeMask, seal, unseal } from '../../codec/sealed.js'
import { RefCounted } from '../../runtime/ref-counted.js'
import { turnIfDue } from '../../runtime/turns.js'
import { disk, type OpenFile, removeGarbage } from '../fs/disk.js'
import { pathOf } from '../fs/file-names.js'
import { closeFile, type ImmutableFile, openListed, readFrom } from '../fs/immutable-file.js'

/** What the manifest records of an attachment. `proto/manifest.proto` explains the fields. */
export interface AttachmentEntry {
  file: number
  name: string
  pageEnds: number[]
  summary: Uint8Array
  owners: number[]
  id: number
}

/** An attachment as it is sent to a worker. */
export interface AttachmentHandle {
  folder: string
  entry: AttachmentEntry
  file: ImmutableFile | undefined
}

/** A smaller attachment is kept in memory rather than open, so that a store of thousands needs no descriptor for each. */
const MAX_KEPT_BYTES = 1 << 14

/** A layer's own file of checksummed pages, published and removed together with the tables. */
export class Attachment extends RefCounted {
  readonly path: string
  /** Set once no manifest names the file, so that the last holder removes it. */
  obsolete = false

  constructor(
    private readonly folder: string,
    readonly entry: AttachmentEntry,
    private file?: ImmutableFile,
  ) {
    super()
    this.path = pathOf(folder, entry.file, 'pages')
  }

  get handle(): AttachmentHandle {
    return { folder: this.folder, entry: this.entry, file: this.file }
  }

  get bytes(): number {
    return this.entry.pageEnds.at(-1) ?? 0
  }

  /** Keeps the file readable even if another process removes it. Otherwise each read opens it afresh. */
  keepOpen(): void {
    const { path } = this
    const contents = this.bytes <= MAX_KEPT_BYTES ? disk.readFile(path) : undefined
    this.file = contents ? { path, contents } : openListed(path)
  }

  readPage(page: number): Buffer {
    const file = this.file ?? openListed(this.path)
    try {
      return readPageOf(file, this.entry, page)
    } finally {
      if (file !== this.file) closeFile(file)
    }
  }

  *pages(): Generator<Buffer> {
    for (const page of this.entry.pageEnds.keys()) yield this.readPage(page)
  }

  protected dispose(): void {
    if (this.file) closeFile(this.file)
    if (this.obsolete) removeGarbage(this.path)
  }
}

/** Writes the pages of a new attachment. `Draft.attach` makes one. */
export class AttachmentWriter {
  readonly entry: AttachmentEntry
  readonly file: OpenFile

  constructor(folder: string, file: number, name: string) {
    this.entry = { file, id: newFileId(), name, pageEnds: [], summary: new Uint8Array(), owners: [] }
    this.file = disk.create(pathOf(folder, file, 'pages'))
  }

  addPage(page: Uint8Array): void {
    const start = this.entry.pageEnds.at(-1) ?? 0
    const sealed = seal(page, placeMask(this.entry.id, start))
    disk.write(this.file, sealed, start)
    this.entry.pageEnds.push(start + sealed.length)
  }

  /** The event loop gets its turns meanwhile. */
  async addPages(pages: Iterable<Uint8Array>): Promise<void> {
    for (const page of pages) {
      this.addPage(page)
      await turnIfDue()
    }
  }

  readPage(page: number): Buffer {
    return readPageOf(this.file, this.entry, page)
  }
}

function readPageOf(file: ImmutableFile, { pageEnds, id }: AttachmentEntry, page: number): Buffer {
  const start = page === 0 ? 0 : pageEnds[page - 1]
  const sealed = Buffer.allocUnsafeSlow(pageEnds[page] - start)
  readFrom(file, sealed, 0, sealed.length, start)
  return unseal(sealed, file.path, placeMask(id, start))
}

/** Writes a synced attachment like another, but for its number and perhaps its pages. */
export async function writeCopy(
  folder: string,
  { file, name, summary, owners }: AttachmentEntry,
  pages: Iterable<Uint8Array>,
): Promise<AttachmentEntry> {
  const copy = new AttachmentWriter(folder, file, name)
  try {
    await copy.addPages(pages)
    await disk.sync(copy.file)
  } finally {
    disk.close(copy.file)
  }
  return { ...copy.entry, summary, owners }
}
