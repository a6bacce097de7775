import { createGunzip } from 'node:zlib'
import { corruption, hasCode, StoreError } from '../errors.js'

/** Twice as fast as zlib's default of 16 KiB. */
const OUTPUT_BYTES = 1 << 20

/** Bytes 10 to 15 of a bgzip block: an extra field that holds the block's size less one, in the next two. */
const BGZIP_FIELD = Buffer.from('\x06\0BC\x02\0', 'latin1')
const BGZIP_FIELD_OFFSET = 10
const BGZIP_MAX_BLOCK = 1 << 16

/** Compressed data that is cut short or damaged. Readers add the record at which it happened. */
export class DamagedInput extends StoreError {
  constructor(
    name: string,
    readonly problem: string,
    cause?: unknown,
  ) {
    super('LEARNED_BAD_INPUT', corruption(name, problem).message, cause)
  }
}

/**
 * Decompresses every member of a gzip or bgzip stream, and throws unless that was all of it, and each was whole.
 * `onWarning` hears, after the last byte, of bgzip that may have been cut between two members.
 */
export async function* gunzip(
  chunks: AsyncIterable<Buffer>,
  name: string,
  onWarning: (message: string) => void,
): AsyncGenerator<Buffer> {
  const inflater = createGunzip({ chunkSize: OUTPUT_BYTES })
  let tail: Buffer = Buffer.alloc(0)

  async function feed(): Promise<void> {
    let padding = false
    for await (const chunk of chunks) {
      const before = inflater.bytesWritten
      if (!padding) await new Promise((resolve) => inflater.write(chunk, resolve))
      if (inflater.errored) return
      // At a zero byte after a member zlib stops without a word. That is right only if the rest is zeros too.
      const used = inflater.bytesWritten - before
      padding ||= used < chunk.length
      if (chunk.subarray(used).some((byte) => byte !== 0)) {
        throw new DamagedInput(name, 'other bytes follow the end of the gzip data')
      }
      const kept = tail.subarray(Math.max(0, tail.length + used - BGZIP_MAX_BLOCK))
      tail = Buffer.concat([kept, chunk.subarray(Math.max(0, used - BGZIP_MAX_BLOCK), used)])
    }
    inflater.end()
  }

  const feeding = feed()
  feeding.catch((error: Error) => inflater.destroy(error))
  try {
    yield* inflater as AsyncIterable<Buffer>
    await feeding
  } catch (error) {
    // What came before the fault lets the reader tell where it is.
    const unread = inflater.read() as Buffer | null
    if (unread) yield unread
    if (hasCode(error, 'Z_BUF_ERROR')) throw new DamagedInput(name, 'the gzip data is truncated', error)
    if (!hasCode(error, 'Z_DATA_ERROR')) throw error
    throw new DamagedInput(name, `the gzip data is corrupt (${(error as Error).message})`, error)
  }
  if (endsInBgzipData(tail)) {
    onWarning(`${name} has no bgzip end block: Illumina's software writes none, but any other file may be cut short`)
  }
}

/** Whether the last member is a bgzip block with data in it. Most writers end with an empty one. */
function endsInBgzipData(tail: Buffer): boolean {
  for (let at = tail.indexOf(BGZIP_FIELD); at >= 0; at = tail.indexOf(BGZIP_FIELD, at + 1)) {
    const sizeAt = at + BGZIP_FIELD.length
    if (sizeAt + 2 > tail.length) break
    const blockEnd = at - BGZIP_FIELD_OFFSET + tail.readUInt16LE(sizeAt) + 1
    if (blockEnd === tail.length) return tail.readUInt32LE(blockEnd - 4) !== 0
  }
  return false
}
