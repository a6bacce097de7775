import { SLACK } from '../../../codec/bytes.js'
import { disk, type FileSpace, type OpenFile, scratchFile } from '../../../engine/index.js'
import { type Job, throwIfStopped } from '../../../runtime/job.js'
import type { Piece } from '../pieces.js'

/** A piece's position, and the bytes of its starts, overlap and codes, which follow in that order. */
const HEADER_FIELDS = 4

/** Keeps a load's input, a byte a base, to be gone through a second time. */
export class Spool {
  private readonly file: OpenFile
  private size = 0

  constructor(space: FileSpace) {
    this.file = scratchFile(space)
  }

  write({ chunk: { starts, overlap, codes }, position }: Piece): void {
    const header = Float64Array.of(position, starts.byteLength, overlap.length, codes.length)
    for (const { buffer, byteOffset, byteLength } of [header, starts, overlap, codes]) {
      disk.write(this.file, new Uint8Array(buffer, byteOffset, byteLength), this.size)
      this.size += byteLength
    }
  }

  *read({ stop, onProgress }: Job): Generator<Piece> {
    const header = new Float64Array(HEADER_FIELDS)
    const spare: SharedArrayBuffer[] = []
    for (let at = 0; at < this.size;) {
      throwIfStopped(stop)
      disk.read(this.file, new Uint8Array(header.buffer), 0, header.byteLength, at)
      const [position, startBytes, overlapBytes, codeBytes] = header
      const length = startBytes + overlapBytes + codeBytes
      let memory = spare.pop()
      if (!memory || memory.byteLength < length + SLACK) memory = new SharedArrayBuffer(2 * length + SLACK)
      disk.read(this.file, new Uint8Array(memory), 0, length, at + header.byteLength)
      at += header.byteLength + length
      onProgress?.({ stage: 'selecting', done: at, total: this.size })
      const chunk = {
        starts: new Int32Array(memory, 0, startBytes / 4),
        overlap: new Uint8Array(memory, startBytes, overlapBytes),
        codes: new Uint8Array(memory, startBytes + overlapBytes, codeBytes),
      }
      yield { chunk, position, release: () => spare.push(memory) }
    }
  }

  close(): void {
    disk.close(this.file)
  }
}
