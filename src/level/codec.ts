import type { ByteBuffer } from '../codec/bytes.js'
import { checkValueSize, type Encoder } from '../engine/index.js'

/** The forms in which abstract-level's encodings hand data over. */
export type DataFormat = 'utf8' | 'buffer' | 'view'
export type Data = string | Buffer | Uint8Array

/** Moves keys and values between the caller's forms and the store's bytes, with no buffer in between. */
export interface Codec extends Encoder {
  /** A range bound or a seek target, which need not be a valid key. */
  writeBound(key: unknown, out: ByteBuffer): void
  readKey(source: ByteBuffer, start: number, end: number, format: DataFormat): unknown
  readValue(source: ByteBuffer, start: number, end: number, format: DataFormat): unknown
}

const untouched = <T>(data: T): T => data

/** For a database whose codec takes the caller's own keys and values, so that abstract-level has no encoding to do. */
export const CODEC_ENCODING = { name: 'codec', format: 'utf8', encode: untouched, decode: untouched }

function write(data: Data, out: ByteBuffer): void {
  if (typeof data === 'string') out.appendText(data)
  else out.appendArray(data instanceof Uint8Array ? data : asBytes(data))
}

/** The `view` encoding lets any kind of view through, and of any realm. */
function asBytes(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength)
}

function read(source: ByteBuffer, start: number, end: number, format: DataFormat): Data {
  return format === 'utf8' ? source.bytes.toString(undefined, start, end) : source.copy(start, end)
}

export const PLAIN_CODEC: Codec = {
  writeKey: write,
  writeBound: write,
  writeValue(value: Data, out: ByteBuffer): void {
    checkValueSize(typeof value === 'string' ? value.length : value.byteLength)
    write(value, out)
  },
  readKey: read,
  readValue: read,
}
