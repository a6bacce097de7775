import { ByteBuffer } from './bytes.js'

/** Scratch space that may grow large. It is used again while it is in demand, and collected otherwise. */
export class SpareBuffer {
  private kept: WeakRef<ByteBuffer> | undefined = undefined

  /** Its contents last until the next call. */
  withRoom(bytes: number): ByteBuffer {
    let buffer = this.kept?.deref()
    if (!buffer) this.kept = new WeakRef((buffer = new ByteBuffer(0)))
    buffer.reserve(bytes)
    return buffer
  }
}
