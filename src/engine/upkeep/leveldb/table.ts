// Checks a LevelDB table. Its footer locates two blocks of handles, which between them locate every other block.
// Each block is followed by its kind of compression, and by a checksum of both.
import type { FileHandle } from 'node:fs/promises'
import { expand } from '../../../codec/snappy.js'
import { aborted, corruption } from '../../../errors.js'
import { crcOf, Fields, storedCrc } from './coding.js'

const FOOTER_BYTES = 48
const MAGIC = 0xdb4775248b80fb57n
const TRAILER_BYTES = 5
const UNCOMPRESSED = 0
const SNAPPY = 1

/** Blocks are read this much at a time, and checked between two turns of the event loop. */
const WINDOW_BYTES = 1 << 20

interface Handle {
  offset: number
  length: number
}

export async function checkTable(path: string, file: FileHandle, signal: AbortSignal): Promise<void> {
  const table = new TableFile(path, file, (await file.stat()).size)
  for (const listing of await table.footer()) {
    await table.load(listing)
    for (const handle of handlesIn(table.contents(listing))) {
      if (signal.aborted) throw aborted()
      if (!table.hasLoaded(handle)) await table.load(handle)
      table.checked(handle)
    }
  }
}

class TableFile {
  private window: Buffer = Buffer.alloc(0)
  private windowStart = 0

  constructor(
    private readonly path: string,
    private readonly file: FileHandle,
    private readonly size: number,
  ) {}

  /** The handles of the block that lists filters, and of the index. */
  async footer(): Promise<Handle[]> {
    await this.read(Math.max(0, this.size - FOOTER_BYTES), FOOTER_BYTES)
    if (this.window.length < FOOTER_BYTES || this.window.readBigUInt64LE(FOOTER_BYTES - 8) !== MAGIC) {
      throw corruption(this.path, 'it does not end as a table does')
    }
    const fields = new Fields(this.window)
    return [readHandle(fields), readHandle(fields)]
  }

  hasLoaded({ offset, length }: Handle): boolean {
    return offset >= this.windowStart && offset + length + TRAILER_BYTES <= this.windowStart + this.window.length
  }

  async load(handle: Handle): Promise<void> {
    const { offset, length } = handle
    if (offset + length < this.size) await this.read(offset, Math.max(length + TRAILER_BYTES, WINDOW_BYTES))
    if (!this.hasLoaded(handle)) throw corruption(this.path, 'a block lies past its end')
  }

  /** A loaded block, with its kind of compression in the last byte. */
  checked({ offset, length }: Handle): Buffer {
    const start = offset - this.windowStart
    const block = this.window.subarray(start, start + length + 1)
    if (crcOf(block) === storedCrc(this.window, start + block.length)) return block
    throw corruption(this.path, `the block at byte ${offset} fails its checksum`)
  }

  contents(handle: Handle): Buffer {
    const block = this.checked(handle)
    const [stored, compression] = [block.subarray(0, -1), block.at(-1)]
    if (compression === UNCOMPRESSED) return stored
    if (compression === SNAPPY) return expand(stored)
    throw corruption(this.path, 'it is compressed in a way that `level` cannot read')
  }

  private async read(start: number, length: number): Promise<void> {
    const bytes = Buffer.allocUnsafe(Math.min(length, this.size - start))
    let filled = 0
    for (let count = -1; count !== 0 && filled < bytes.length; filled += count) {
      count = (await this.file.read(bytes, filled, bytes.length - filled, start + filled)).bytesRead
    }
    this.window = bytes.subarray(0, filled)
    this.windowStart = start
  }
}

/** A block is entries, then the offsets of some of them, then the number of those. Here each value is a handle. */
function* handlesIn(block: Buffer): Generator<Handle> {
  const restarts = block.readUInt32LE(block.length - 4)
  const fields = new Fields(block.subarray(0, -4 * (restarts + 1)))
  while (!fields.ended) {
    const [, keyLength, valueLength] = [fields.number(), fields.number(), fields.number()]
    fields.string(keyLength)
    yield readHandle(new Fields(fields.string(valueLength)))
  }
}

function readHandle(fields: Fields): Handle {
  return { offset: fields.number(), length: fields.number() }
}
