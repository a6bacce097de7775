import { dirname } from 'node:path'
import { ClassicLevel } from 'classic-level'
import type { ByteBuffer } from '../../codec/bytes.js'
import { AwakeWaits } from '../../runtime/turns.js'
import { disk, ioError, removeGarbage, syncFile } from '../fs/disk.js'
import { Intake } from './intake.js'
import { logOf } from './journal-reader.js'
import { KEY_BYTES } from './record.js'

/** LevelDB's largest. It never fills, so LevelDB keeps one log, and spends no time on tables of its own. */
const LEVEL_WRITE_BUFFER = 1 << 30
const OPTIONS = { keyEncoding: 'buffer', valueEncoding: 'buffer', compression: false }
const SYNC = { sync: true }

/**
 * The records of one memtable, in a LevelDB database of their own. Once they are flushed the whole folder goes, which
 * is far cheaper than deleting and compacting them. Everything that LevelDB writes for the store passes through here.
 */
export class Journal {
  /** classic-level copies a key before `put` returns. */
  private readonly key = Buffer.alloc(KEY_BYTES)
  private intake: Intake | undefined = undefined
  private readonly syncs = new AwakeWaits()
  private unsynced = false
  private nameIsDurable = false

  private constructor(
    readonly path: string,
    private readonly level: ClassicLevel<Buffer, Buffer>,
  ) {}

  static async create(path: string): Promise<Journal> {
    const level = new ClassicLevel<Buffer, Buffer>(path, { ...OPTIONS, writeBufferSize: LEVEL_WRITE_BUFFER })
    await level.open().catch((error: Error) => Promise.reject(ioError(path, error.cause ?? error)))
    return new Journal(path, level)
  }

  /** Keeps rows safe from a kill until record `sequence` is appended, which must hold them. It is never the first. */
  hold(sequence: number, entry: ByteBuffer): void {
    this.intake ??= new Intake(this.path, sequence)
    this.intake.add(entry)
  }

  async append(sequence: number, record: Buffer, sync: boolean): Promise<void> {
    this.unsynced = !sync
    await this.put(sequence, record, sync)
    this.takeIntake()?.discard()
    if (!sync) return
    // There LevelDB's sync stops at the drive's cache, and Node's does not.
    if (process.platform === 'darwin') await syncFile(logOf(this.path))
    await this.syncName()
  }

  /** Makes every record so far durable. */
  async sync(): Promise<void> {
    if (!this.unsynced) return
    this.unsynced = false
    await syncFile(logOf(this.path))
    await this.syncName()
  }

  async close(): Promise<void> {
    await this.level.close()
    this.takeIntake()?.close()
  }

  /** For when the manifest says that its records are flushed. */
  async discard(): Promise<void> {
    // Removed while it is open, the log is freed by LevelDB's thread and not by ours. Windows does not allow that.
    if (process.platform !== 'win32') removeGarbage(this.path)
    await this.close()
    removeGarbage(this.path)
  }

  private async put(sequence: number, record: Buffer, sync: boolean): Promise<void> {
    const { key, level } = this
    key.writeUIntBE(sequence, 0, KEY_BYTES)
    try {
      await (sync ? this.syncs.waitFor(level.put(key, record, SYNC)) : level.put(key, record))
    } catch (error) {
      throw ioError(this.path, error)
    }
  }

  private takeIntake(): Intake | undefined {
    const { intake } = this
    this.intake = undefined
    return intake
  }

  private async syncName(): Promise<void> {
    if (this.nameIsDurable) return
    await disk.syncFolder(this.path)
    await disk.syncFolder(dirname(this.path))
    this.nameIsDurable = true
  }
}
