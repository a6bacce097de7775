import { randomUUID } from 'node:crypto'
import { rmSync } from 'node:fs'
import { open, realpath, rename, rm, stat, type FileHandle } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { constants, gzip } from 'node:zlib'
import { StoreError } from '../errors.js'

/** Outputs mostly feed a next step, and zlib's default level would take several times as long as making them. */
const GZIP = { level: constants.Z_BEST_SPEED, chunkSize: 1 << 20 }
const compress = promisify(gzip)

/** How many writes are compressed at once, each as a gzip member of its own. */
const WRITES_AHEAD = 3

/** Unfinished files. A command exits at once when the reader of its stdout has gone. */
const drafts = new Set<string>()
process.on('exit', () => drafts.forEach((draft) => rmSync(draft, { force: true })))

/** A file that appears only once complete, compressed if it is named `.gz`. Pipes and devices are written directly. */
export class OutputFile {
  private readonly name: string
  private readonly file: FileHandle
  private readonly move: { from: string; to: string } | undefined
  private readonly waiting: Promise<Uint8Array>[] = []

  private constructor(name: string, file: FileHandle, move: OutputFile['move']) {
    this.name = name
    this.file = file
    this.move = move
    if (move) drafts.add(move.from)
  }

  static async create(name: string): Promise<OutputFile> {
    return await naming(name, async () => {
      const existing = await stat(name).catch(() => undefined)
      if (existing && !existing.isFile()) return new OutputFile(name, await open(name, 'w'), undefined)
      const to = existing ? await realpath(name) : name
      const from = join(dirname(to), `.${basename(to)}.${randomUUID().slice(0, 8)}`)
      return new OutputFile(name, await open(from, 'wx', existing?.mode), { from, to })
    })
  }

  /** `data` must not change afterwards. */
  async write(data: Uint8Array): Promise<void> {
    if (data.length > 0) this.enqueue(data)
    if (this.waiting.length > WRITES_AHEAD) await this.writeOldest()
  }

  async finish(): Promise<void> {
    // Even no data takes a member to be valid gzip.
    if (this.waiting.length === 0) this.enqueue(new Uint8Array(0))
    while (this.waiting.length > 0) await this.writeOldest()
    await naming(this.name, async () => {
      await this.file.close()
      if (!this.move) return
      await rename(this.move.from, this.move.to)
      drafts.delete(this.move.from)
    })
  }

  /** Gives up an unfinished file, and leaves what had its name. After `finish` it does nothing. */
  async discard(): Promise<void> {
    await this.file.close()
    if (this.move && drafts.delete(this.move.from)) await rm(this.move.from, { force: true })
  }

  private enqueue(data: Uint8Array): void {
    this.waiting.push(this.name.endsWith('.gz') ? compress(data, GZIP) : Promise.resolve(data))
  }

  private async writeOldest(): Promise<void> {
    await naming(this.name, async () => this.file.writeFile(await this.waiting.shift()!))
  }
}

async function naming<T>(name: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work()
  } catch (error) {
    // The rest of a system error's message is the call, and the draft's path.
    const [reason] = (error as Error).message.split(',')
    throw new StoreError('LEVEL_IO_ERROR', `${name} cannot be written: ${reason}`, error)
  }
}
