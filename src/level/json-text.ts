// Bytes as JSON, in an encoding that must give them back exactly.
import { isUtf8 } from 'node:buffer'
import type { ByteBuffer } from '../codec/bytes.js'

/** Appends a range of bytes to `out` as one JSON value, or returns false if the encoding cannot hold them. */
export type JsonWriter = (bytes: Buffer, start: number, end: number, out: ByteBuffer) => boolean

const QUOTE = 0x22
const BACKSLASH = 0x5c
const SPACE = 0x20

/** For the bytes up to the backslash: how a JSON string spells them. */
const ESCAPES = Array.from({ length: BACKSLASH + 1 }, (_, byte) =>
  JSON.stringify(String.fromCharCode(byte)).slice(1, -1),
)

function writeString(bytes: Buffer, start: number, end: number, out: ByteBuffer): boolean {
  let seen = 0
  out.reserve(end - start + 2)
  let { bytes: target, length } = out
  target[length++] = QUOTE
  for (let at = start; at < end; at++) {
    const byte = bytes[at]
    seen |= byte
    if (byte >= SPACE && byte !== QUOTE && byte !== BACKSLASH) {
      target[length++] = byte
      continue
    }
    const escape = ESCAPES[byte]
    out.length = length
    out.reserve(escape.length + end - at)
    target = out.bytes
    for (let i = 0; i < escape.length; i++) target[length++] = escape.charCodeAt(i)
  }
  target[length++] = QUOTE
  out.length = length
  return seen < 0x80 || isUtf8(bytes.subarray(start, end))
}

/** The stored text is kept, since parsing would round long numbers. In valid JSON a line break is only white space. */
function writeJson(bytes: Buffer, start: number, end: number, out: ByteBuffer): boolean {
  const text = bytes.toString(undefined, start, end)
  if (text.includes('\ufffd') && !isUtf8(bytes.subarray(start, end))) return false
  try {
    JSON.parse(text)
  } catch {
    return false
  }
  out.appendText(text.replace(/[\r\n]/g, ' '))
  return true
}

function digitsWriter(encoding: 'hex' | 'base64'): JsonWriter {
  return (bytes, start, end, out) => {
    out.appendByte(QUOTE)
    out.appendText(bytes.toString(encoding, start, end))
    out.appendByte(QUOTE)
    return true
  }
}

export const JSON_WRITERS = {
  utf8: writeString,
  json: writeJson,
  hex: digitsWriter('hex'),
  base64: digitsWriter('base64'),
}
