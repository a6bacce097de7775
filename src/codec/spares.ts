import { ByteBuffer } from './bytes.js'

/** Buffers that are done with, kept for the thread's next use until they are collected: fresh memory is slow to touch. */
export class Spares<Spare extends object> {
  private readonly kept: WeakRef<Spare>[] = []

  constructor(private readonly most = 1) {}

  take(): Spare | undefined {
    while (this.kept.length > 0) {
      const spare = this.kept.pop()!.deref()
      if (spare) return spare
    }
    return undefined
  }

  giveBack(spare: Spare): void {
    if (this.kept.push(new WeakRef(spare)) > this.most) this.kept.shift()
  }
}

/** Scratch space that may grow large. */
export class SpareBuffer extends Spares<ByteBuffer> {
  /** Its contents last until the next call. */
  withRoom(bytes: number): ByteBuffer {
    const buffer = this.take() ?? new ByteBuffer(0)
    this.giveBack(buffer)
    buffer.reserve(bytes)
    return buffer
  }
}
