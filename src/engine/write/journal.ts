import { dirname, join } from 'node:path'
import { ClassicLevel } from 'classic-level'
import { corruption, hasCode } from '../../errors.js'
import { disk, ioError, removeGarbage, writeFile } from '../disk.js'
import { type JournalRecord, openRecord } from './record.js'

const KEY_BYTES = 6
/** LevelDB's largest. It never fills, so LevelDB keeps one log, and spends no time on tables of its own. */
const LEVEL_WRITE_BUFFER = 1 << 30
const OPTIONS = { keyEncoding: 'buffer', valueEncoding: 'buffer', compression: false }
const SYNC = { sync: true }

/** LevelDB reports dropped log records only once, in its own diary, so this file remembers them. */
const DAMAGE_MARK = 'damaged'

/**
 * The records of one memtable, in a LevelDB database of their own. Once they are flushed the whole folder goes, which
 * is far cheaper than deleting and compacting them. All use of LevelDB for data is in this class.
 */
export class Journal {
  readonly path: string
  private readonly level: ClassicLevel<Buffer, Buffer>
  /** classic-level copies a key before `put` returns. */
  private readonly key = Buffer.alloc(KEY_BYTES)
  private unsynced = false
  private nameIsDurable = false

  private constructor(path: string, level: ClassicLevel<Buffer, Buffer>) {
    this.path = path
    this.level = level
  }

  static async create(path: string): Promise<Journal> {
    const level = new ClassicLevel<Buffer, Buffer>(path, { ...OPTIONS, writeBufferSize: LEVEL_WRITE_BUFFER })
    await level.open().catch((error: unknown) => Promise.reject(explain(path, error)))
    return new Journal(path, level)
  }

  /** The records that a crash left, in order. Throws on reaching damage. */
  static async *read(path: string): AsyncGenerator<JournalRecord> {
    const names = disk.list(path) ?? []
    // A crash while the journal was being made leaves a folder that LevelDB cannot open, with nothing in it.
    if (
      !names.some((name) => /\.(log|ldb)$/.test(name) && disk.size(join(path, name))) &&
      !names.includes(DAMAGE_MARK)
    ) {
      return
    }
    if (!names.includes('CURRENT')) throw corruption(path, 'its CURRENT file is missing')
    const level = new ClassicLevel<Buffer, Buffer>(path, { ...OPTIONS, createIfMissing: false })
    try {
      await level.open()
      if (disk.readFile(join(path, 'LOG'))?.includes('dropping')) writeFile(join(path, DAMAGE_MARK), new Uint8Array())
      for await (const [key, value] of level.iterator({ highWaterMarkBytes: 1 << 20 })) {
        const record = key.length === KEY_BYTES ? openRecord(value, key.readUIntBE(0, KEY_BYTES)) : undefined
        if (!record) throw corruption(path, 'the checksum of a record does not match')
        yield record
      }
      if (disk.size(join(path, DAMAGE_MARK)) !== undefined) throw corruption(path, 'LevelDB dropped part of its log')
    } catch (error) {
      throw explain(path, error)
    } finally {
      await level.close()
    }
  }

  async append(sequence: number, record: Buffer, sync: boolean): Promise<void> {
    this.key.writeUIntBE(sequence, 0, KEY_BYTES)
    this.unsynced = !sync
    try {
      await this.level.put(this.key, record, sync ? SYNC : undefined!)
    } catch (error) {
      throw explain(this.path, error)
    }
    if (sync) await this.syncName()
  }

  /** Makes every record so far durable. */
  async sync(): Promise<void> {
    if (!this.unsynced) return
    this.unsynced = false
    // Deleting a key that no record has is the cheapest write that makes LevelDB sync its log.
    await this.level.del(Buffer.alloc(1), SYNC).catch((error: unknown) => Promise.reject(explain(this.path, error)))
    await this.syncName()
  }

  close(): Promise<void> {
    return this.level.close()
  }

  /** For when the manifest says that its records are flushed. */
  async discard(): Promise<void> {
    await this.close()
    removeGarbage(this.path)
  }

  private async syncName(): Promise<void> {
    if (this.nameIsDurable) return
    await disk.syncFolder(this.path)
    await disk.syncFolder(dirname(this.path))
    this.nameIsDurable = true
  }
}

function explain(path: string, error: unknown): unknown {
  const wrapped = (error as NodeJS.ErrnoException).code === 'LEVEL_DATABASE_NOT_OPEN'
  const cause = (wrapped ? ((error as Error).cause ?? error) : error) as Error
  if (cause.message.startsWith(path)) return cause
  return hasCode(cause, 'LEVEL_CORRUPTION') ? corruption(path, cause.message) : ioError(path, cause)
}
