import { fstatSync, readFileSync, statSync } from 'node:fs'
import { open, type FileHandle } from 'node:fs/promises'
import { addAbortSignal, type Readable } from 'node:stream'
import { aborted, badInput, hasCode, StoreError } from '../errors.js'
import { untilAborted } from '../runtime/abortable.js'
import { turnIfDue } from '../runtime/turns.js'
import { gunzip } from './gzip.js'
import { isReadablePipe, readPipe } from './pipes.js'

/** Small enough that a chunk is still in the processor's cache when it is parsed. */
const CHUNK_BYTES = 512 << 10
const SIGNATURE_BYTES = 10
const GZIP = '\x1f\x8b'

const UNREADABLE: [signature: string, description: string][] = [
  [GZIP, 'is compressed twice with gzip; decompress it once'],
  ['\xfd7zXZ\0', 'is compressed with xz; pipe it in through xzcat'],
  ['\x28\xb5\x2f\xfd', 'is compressed with zstd; pipe it in through zstdcat'],
  ...Array.from('123456789', (level): [string, string] => [
    `BZh${level}1AY&SY`,
    'is compressed with bzip2; pipe it in through bzcat',
  ]),
  ['PK\x03\x04', 'is a zip archive; unpack it first'],
  ['BAM\x01', 'is a BAM file; pipe it in through samtools fastq'],
  ['CRAM\x03', 'is a CRAM file; pipe it in through samtools fastq'],
]

export interface InputOptions {
  /** Read into the same few buffers, so that a chunk is valid only until the next is asked for. */
  reuseChunks?: boolean
  signal?: AbortSignal
  /** Is told of input that was accepted but may not be what was meant. Default: `process.emitWarning`. */
  onWarning?: (message: string) => void
}

export function warn({ onWarning }: Pick<InputOptions, 'onWarning'>, message: string): void {
  if (onWarning) onWarning(message)
  else process.emitWarning(message)
}

/** The bytes of a file, or of stdin for `-`, decompressed if they are gzip. It opens when iterated, and only once. */
export class Input implements AsyncIterable<Buffer> {
  /** What messages call it. */
  readonly name: string
  /** Bytes taken from the file so far, before decompression. */
  consumed = 0
  /** The size of the file once reading has begun; a pipe has none. */
  size: number | undefined
  private readonly options: InputOptions
  /** Stdin or a pipe, once reading has begun. */
  private stream: Readable | undefined

  constructor(
    private readonly path: string,
    options: InputOptions = {},
  ) {
    this.name = path === '-' ? 'stdin' : path
    this.options = options
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Buffer> {
    const stored = untilAborted(this.storedChunks(), this.options.signal)
    // Held back, so that whatever `onWarning` throws is not taken for a fault in the file.
    const warnings: string[] = []
    const note = (message: string): void => void warnings.push(message)
    try {
      let { signature, chunks } = await peek(stored)
      if (signature.startsWith(GZIP)) ({ signature, chunks } = await peek(gunzip(chunks, this.name, note)))
      const unreadable = UNREADABLE.find(([start]) => signature.startsWith(start))
      if (unreadable) throw this.refusal(unreadable[1])
      yield* chunks
    } catch (error) {
      if (this.options.signal?.aborted) throw aborted()
      if (hasCode(error, 'ENOENT')) throw this.refusal('does not exist', error)
      if (error instanceof StoreError) throw error
      throw this.refusal(`cannot be read: ${(error as Error).message}`, error)
    } finally {
      // A read that waits on a silent pipe would otherwise hold up the return.
      this.stream?.destroy()
      await stored.return(undefined)
    }
    for (const message of warnings) warn(this.options, message)
  }

  private async *storedChunks(): AsyncGenerator<Buffer> {
    const { path } = this
    const { reuseChunks = false, signal } = this.options
    const stats = path === '-' ? undefined : statSync(path)
    // Trips to the thread pool would cost more than reading a small file does. Files in /proc claim to be empty.
    if (stats?.isFile() && stats.size > 0 && stats.size <= CHUNK_BYTES) {
      await turnIfDue()
      const bytes = readFileSync(path)
      this.size = this.consumed = bytes.length
      return yield bytes
    }
    if (stats === undefined) this.stream = process.stdin
    else if (isReadablePipe(stats)) this.stream = await readPipe(path)
    const file = this.stream ? undefined : await open(path)
    try {
      if (file || path === '-') this.measure(file?.fd ?? 0)
      if (this.stream && signal) addAbortSignal(signal, this.stream)
      for await (const chunk of file
        ? fileChunks(file, this.size, reuseChunks)
        : (this.stream as AsyncIterable<Buffer>)) {
        this.consumed += chunk.length
        yield chunk
      }
    } finally {
      await file?.close()
    }
  }

  private measure(fd: number): void {
    const stats = fstatSync(fd)
    if (stats.isDirectory()) throw this.refusal('is a folder, not a file')
    if (stats.isFile()) this.size = stats.size
  }

  private refusal(problem: string, cause?: unknown): StoreError {
    return badInput(`${this.name} ${problem}`, cause)
  }
}

/** Reads one chunk ahead of the consumer. */
async function* fileChunks(file: FileHandle, size: number | undefined, reuse: boolean): AsyncGenerator<Buffer> {
  // Whole chunks for each of many small files would keep the collector busy.
  const length = Math.min(CHUNK_BYTES, size || CHUNK_BYTES)
  const read = (buffer: Buffer = Buffer.allocUnsafeSlow(length)): Promise<{ buffer: Buffer; bytesRead: number }> => {
    const reading = file.read(buffer, 0, length, null)
    reading.catch(() => {}) // It is thrown when its turn comes.
    return reading
  }
  let spare: Buffer | undefined
  for (let next = read(); ;) {
    const { buffer, bytesRead } = await next
    if (bytesRead === 0) return
    next = read(spare)
    yield buffer.subarray(0, bytesRead)
    if (reuse) spare = buffer
  }
}

function mayBecomeSignature(start: string): boolean {
  return UNREADABLE.some(([signature]) => signature.length > start.length && signature.startsWith(start))
}

/** The first few bytes of a stream, and the whole stream. It waits for no more bytes than tell its kind. */
async function peek(source: AsyncGenerator<Buffer>): Promise<{ signature: string; chunks: AsyncGenerator<Buffer> }> {
  let head: Buffer = Buffer.alloc(0)
  while (mayBecomeSignature(head.toString('latin1', 0, SIGNATURE_BYTES))) {
    const { done, value } = await source.next()
    if (done) break
    head = head.length === 0 && value.length >= SIGNATURE_BYTES ? value : Buffer.concat([head, value])
  }
  async function* chunks(): AsyncGenerator<Buffer> {
    try {
      if (head.length > 0) yield head
      yield* source
    } finally {
      await source.return(undefined)
    }
  }
  return { signature: head.toString('latin1', 0, SIGNATURE_BYTES), chunks: chunks() }
}
