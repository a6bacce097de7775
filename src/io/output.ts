import { promisify } from 'node:util'
import { constants, gzip } from 'node:zlib'
import { hasCode, StoreError } from '../errors.js'
import { unlessAborted } from '../runtime/abortable.js'
import { checkOutputName, isGzipName } from './output-paths.js'
import { openSink, type Sink } from './sinks.js'

/** Outputs mostly feed a next step, and zlib's default level would take several times as long as making them. */
const GZIP = { level: constants.Z_BEST_SPEED, chunkSize: 1 << 20 }
const compress = promisify(gzip)

/**
 * How many writes may be under way. They are compressed at once, each as a gzip member of its own, and they let a
 * program drain two pipes in step.
 */
const WRITES_AHEAD = 3

/** A file that appears only once complete, compressed if it is named `.gz`. Streams and pipes are written directly. */
export class OutputFile {
  private readonly writes: Promise<void>[] = []
  private completion: Promise<void> | undefined
  private discarded = false

  private constructor(
    private readonly name: string,
    private readonly sink: Sink,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** `signal` ends any wait for the reader of a pipe. A path from a user first goes through `checkOutputs`. */
  static async create(name: string, signal?: AbortSignal): Promise<OutputFile> {
    checkOutputName(name)
    return new OutputFile(name, await naming(name, openSink(name)), signal)
  }

  /** `data` must not change afterwards. */
  async write(data: Uint8Array): Promise<void> {
    if (data.length > 0) this.enqueue(data)
    if (this.writes.length > WRITES_AHEAD) await this.settle(this.writes.shift()!)
  }

  /** Writes out the rest, so that `finish` has only to give the file its name. */
  complete(): Promise<void> {
    return (this.completion ??= this.drain())
  }

  async finish(): Promise<void> {
    await this.complete()
    await naming(this.name, this.sink.publish?.())
  }

  /** Gives up an unfinished file, and leaves what had its name. After `finish` it does nothing. */
  async discard(): Promise<void> {
    this.discarded = true
    await this.sink.close?.()
    await this.sink.remove?.()
  }

  private async drain(): Promise<void> {
    // Even no data takes a member to be valid gzip.
    if (this.writes.length === 0) this.enqueue(new Uint8Array(0))
    await this.settle(this.writes.at(-1)!)
    await naming(this.name, this.sink.close?.())
  }

  private enqueue(data: Uint8Array): void {
    const ready = Promise.all([isGzipName(this.name) ? compress(data, GZIP) : data, this.writes.at(-1)])
    const written = ready.then(([bytes]) => (this.discarded ? undefined : this.sink.write(bytes)))
    written.catch(() => {}) // It is thrown when its turn comes.
    this.writes.push(written)
  }

  private settle(write: Promise<void>): Promise<void> {
    return naming(this.name, unlessAborted(write, this.signal))
  }
}

async function naming<T>(name: string, work: Promise<T> | T): Promise<T> {
  try {
    return await work
  } catch (error) {
    if (hasCode(error, 'LEVEL_ABORTED')) throw error
    // The rest of a system error's message is the call, and the draft's path.
    const [reason] = (error as Error).message.split(',')
    throw new StoreError('LEVEL_IO_ERROR', `${name} cannot be written: ${reason}`, error)
  }
}
