import { ignore, Serial } from '../../runtime/serial.js'
import { disk, removeGarbage, syncFile } from '../fs/disk.js'
import { type FileSpace, takeFileNumber } from '../fs/file-names.js'
import type { Cache } from '../table/cache.js'
import { removeTableFiles, Table } from '../table/table.js'
import type { TableEntry } from '../table/table-file.js'
import { Attachment, AttachmentWriter } from './attachment.js'

/** New files on their way into the store. Those that are not published by the time it ends are removed. */
export class Draft {
  private readonly held: (Table | Attachment)[] = []
  private readonly writers = new Set<AttachmentWriter>()
  /** Syncing goes on here while workers write the next tables. */
  private readonly syncs = new Serial()
  private readonly synced: Promise<void>[] = []

  constructor(
    readonly space: FileSpace,
    private readonly cache: Cache,
  ) {}

  /** Takes charge of tables that `writeTables` wrote. */
  adopt(entries: TableEntry[]): Table[] {
    return entries.map((entry, place) => {
      try {
        const table = Table.open(this.space.folder, entry, this.cache)
        return this.keep(table, table.path)
      } catch (error) {
        for (const { file } of entries.slice(place)) removeTableFiles(this.space.folder, file)
        throw error
      }
    })
  }

  /** Starts an attachment. Add its pages, and then give it to `finishAttachment`. */
  attach(name: string): AttachmentWriter {
    const writer = new AttachmentWriter(this.space.folder, takeFileNumber(this.space), name)
    this.writers.add(writer)
    return writer
  }

  finishAttachment(writer: AttachmentWriter, summary: Uint8Array, owners: number[]): Attachment {
    this.writers.delete(writer)
    const attachment = this.keep(
      new Attachment(this.space.folder, { ...writer.entry, summary, owners }),
      writer.file.path,
    )
    disk.close(writer.file)
    return attachment
  }

  /** Resolves when all the files so far are on disk. */
  async sync(): Promise<void> {
    await Promise.all(this.synced)
  }

  async end(): Promise<void> {
    await this.syncs.idle
    for (const part of this.held) part.release()
    for (const { file } of this.writers) {
      disk.close(file)
      removeGarbage(file.path)
    }
  }

  private keep<Part extends Table | Attachment>(part: Part, path: string): Part {
    part.obsolete = true
    this.held.push(part.hold() as Part)
    const synced = this.syncs.run(() => syncFile(path))
    synced.catch(ignore)
    this.synced.push(synced)
    return part
  }
}
