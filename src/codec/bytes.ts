/** Every buffer has this many spare bytes after its capacity, so that loops can move whole words and overshoot. */
export const SLACK = 8

/** Up to this length a loop beats a call into native code. */
const SHORT_COPY = 256
/** `copy` moves shared memory a byte at a time. `fill` is twenty times as fast there, but costs more to call. */
const LONG_COPY = 1024

/** V8 keeps an array this short on its own heap, which is cheap, until native code or `.buffer` asks for its memory. */
const MAX_HEAP_BYTES = 64

/** A growable run of bytes. Hot code takes `(buffer, start, end)` rather than slices, which would allocate. */
export class ByteBuffer {
  /** The bytes in use. */
  length = 0
  bytes: Buffer
  view: DataView
  private capacity: number

  constructor(memory: number | ArrayBufferLike = 56) {
    const backing = typeof memory === 'number' ? new ArrayBuffer(memory + SLACK) : memory
    this.bytes = Buffer.from(backing)
    this.view = new DataView(backing)
    this.capacity = backing.byteLength - SLACK
  }

  static from(data: Uint8Array): ByteBuffer {
    const buffer = new ByteBuffer(data.length)
    buffer.appendArray(data)
    return buffer
  }

  /** Makes room for `extra` more bytes. This may replace `bytes` and `view`. */
  reserve(extra: number): void {
    if (this.length + extra > this.capacity) this.grow(this.length + extra)
  }

  private grow(needed: number): void {
    this.capacity = Math.max(needed, Math.min(this.capacity * 2, 2 ** 31 - 1))
    const bytes = Buffer.allocUnsafeSlow(this.capacity + SLACK)
    this.bytes.copy(bytes, 0, 0, this.length)
    this.bytes = bytes
    this.view = new DataView(bytes.buffer)
  }

  append(source: ByteBuffer, start: number, end: number): void {
    this.reserve(end - start)
    copyBytes(source, start, end, this, this.length)
    this.length += end - start
  }

  appendArray(data: Uint8Array): void {
    this.reserve(data.length)
    this.bytes.set(data, this.length)
    this.length += data.length
  }

  appendByte(byte: number): void {
    this.reserve(1)
    this.bytes[this.length++] = byte
  }

  /** Appends `text` as UTF-8. */
  appendText(text: string): void {
    const count = text.length
    if (count <= 32) {
      this.reserve(count)
      const { bytes, length } = this
      let seen = 0
      for (let i = 0; i < count; i++) {
        const unit = text.charCodeAt(i)
        bytes[length + i] = unit
        seen |= unit
      }
      if (seen < 0x80) {
        this.length += count
        return
      }
    }
    this.reserve(count < 1 << 20 ? 3 * count : Buffer.byteLength(text))
    this.length += this.bytes.write(text, this.length)
  }

  /** A view of the bytes in use, valid until the next change. */
  contents(): Buffer {
    return this.bytes.subarray(0, this.length)
  }

  /** A copy of the range, with an `ArrayBuffer` of its own. */
  copy(start = 0, end = this.length): Buffer {
    const length = end - start
    const { bytes } = this
    if (length > MAX_HEAP_BYTES) {
      const copy = Buffer.allocUnsafeSlow(length)
      bytes.copy(copy, 0, start, end)
      return copy
    }
    const copy = Buffer.alloc(length)
    for (let i = 0; i < length; i++) copy[i] = bytes[start + i]
    return copy
  }
}

/** Copies a range. Up to seven bytes after it in `target` are overwritten too. */
export function copyBytes(source: ByteBuffer, start: number, end: number, target: ByteBuffer, at: number): void {
  if (end - start > SHORT_COPY) return copyNatively(source, start, end, target, at)
  const from = source.view
  const to = target.view
  for (; start < end; start += SLACK, at += SLACK) copyEight(from, start, to, at)
}

function copyNatively(source: ByteBuffer, start: number, end: number, target: ByteBuffer, at: number): void {
  if (end - start < LONG_COPY || source === target) source.bytes.copy(target.bytes, at, start, end)
  else target.bytes.fill(source.bytes.subarray(start, end), at, at + end - start)
}

/** Copies `SLACK` bytes, which serves for any range up to that long, without a loop. */
export function copyEight(source: DataView, start: number, target: DataView, at: number): void {
  target.setInt32(at, source.getInt32(start, true), true)
  target.setInt32(at + 4, source.getInt32(start + 4, true), true)
}

/** The mask of a big-endian word's first `length` bytes, or of all four. Lengths vary, so this takes no branch. */
export function maskOf(length: number): number {
  return ~(-1 >>> (length << 3)) | ((3 - length) >> 31)
}

/** The four bytes from `at` as a big-endian word, with zeros in place of those past `end`. */
export function wordAt(view: DataView, at: number, end: number): number {
  return at > end ? 0 : view.getInt32(at) & maskOf(end - at)
}

/** Whether the next `length` bytes agree. Up to four of them take one step, however many they are. */
export function sharesBytes(a: DataView, aStart: number, b: DataView, bStart: number, length: number): boolean {
  for (; length > 4; length -= 4, aStart += 4, bStart += 4) {
    if (a.getInt32(aStart, true) !== b.getInt32(bStart, true)) return false
  }
  return ((a.getInt32(aStart) ^ b.getInt32(bStart)) & maskOf(length)) === 0
}

/** How many of the next `limit` bytes agree before the first difference. */
export function sharedLength(a: DataView, aStart: number, b: DataView, bStart: number, limit: number): number {
  for (let i = 0; i < limit; i += 4) {
    const difference = a.getInt32(aStart + i) ^ b.getInt32(bStart + i)
    if (difference !== 0) return Math.min(limit, i + (Math.clz32(difference) >> 3))
  }
  return limit
}

/** Compares two ranges in byte order: negative, zero or positive. */
export function compareBytes(
  a: DataView,
  aStart: number,
  aEnd: number,
  b: DataView,
  bStart: number,
  bEnd: number,
): number {
  const aLength = aEnd - aStart
  const bLength = bEnd - bStart
  const limit = aLength < bLength ? aLength : bLength
  for (let i = 0; i < limit; i += 4) {
    const x = a.getInt32(aStart + i)
    const y = b.getInt32(bStart + i)
    if (x === y) continue
    if (i + (Math.clz32(x ^ y) >> 3) >= limit) break
    return (+(x >>> 0 > y >>> 0) << 1) - 1
  }
  return aLength - bLength
}
