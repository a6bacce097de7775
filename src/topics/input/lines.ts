import { isUtf8 } from 'node:buffer'
import { untilAborted } from '../../codec/abortable.js'
import { ByteBuffer } from '../../codec/bytes.js'
import { StoreError } from '../../errors.js'

export const NEWLINE = 0x0a

/** The longest line, cell or file that is taken as one document. */
export const MAX_DOCUMENT_BYTES = 64 << 20
export const TOO_LONG = `is longer than the ${MAX_DOCUMENT_BYTES >> 20} MiB that a document may be`

/** The first batch of lines has at least this many, or the whole file, so that its layout can be told from them. */
const HEAD_LINES = 50

/** A stream of text, such as `process.stdin`. Messages call it by its `name`. Only a file has a `size`. */
export type TextSource = (AsyncIterable<Uint8Array | string> | Iterable<Uint8Array | string>) & {
  name?: string
  size?: number
}

/** Consecutive lines, without their ends. */
export interface Lines {
  /** The number of the first, counting from 1. */
  first: number
  lines: string[]
}

export function badInput(place: string, problem: string): StoreError {
  return new StoreError('LEARNED_BAD_INPUT', `${place} ${problem}`)
}

export function badLine(file: string, line: number, problem: string): StoreError {
  return badInput(`${file}, line ${line}:`, problem)
}

/** Yields whole lines as soon as they arrive, each ending in a newline. The buffer is reused for the next block. */
export async function* lineBlocks(source: TextSource, signal?: AbortSignal): AsyncGenerator<ByteBuffer> {
  const block = new ByteBuffer()
  for await (const piece of untilAborted(source, signal)) {
    const chunk = typeof piece === 'string' ? Buffer.from(piece) : piece
    const cut = chunk.lastIndexOf(NEWLINE) + 1
    if (block.length + (cut > 0 ? chunk.indexOf(NEWLINE) : chunk.length) > MAX_DOCUMENT_BYTES) {
      throw badInput(`a line of ${source.name ?? 'the input'}`, TOO_LONG)
    }
    if (cut > 0) {
      block.appendArray(chunk.subarray(0, cut))
      yield block
      block.length = 0
    }
    block.appendArray(chunk.subarray(cut))
  }
  if (block.length === 0) return
  block.appendByte(NEWLINE)
  yield block
}

/** The lines of UTF-8 text. They end in LF or CRLF, or in CR where the text has no LF. */
export async function* textLines(source: TextSource & { name: string }): AsyncGenerator<Lines> {
  let first = 1
  let held: string[] = []
  for await (const block of lineBlocks(source)) {
    const bytes = block.bytes.subarray(0, block.length - 1)
    if (!isUtf8(bytes) || bytes.includes(0)) {
      const raw = bytes.toString('latin1').split('\n')
      const bad = raw.findIndex((line) => line.includes('\0') || !isUtf8(Buffer.from(line, 'latin1')))
      const problem = isUtf8(bytes) ? 'this has a zero byte, so is binary or UTF-16' : 'this is not UTF-8 text'
      throw badLine(source.name, first + held.length + bad, `${problem}; save the file as UTF-8`)
    }
    held = held.concat(bytes.toString().split('\n'))
    if (first === 1 && held.length < HEAD_LINES) continue
    yield { first, lines: held.map(withoutMarks) }
    first += held.length
    held = []
  }
  if (held.length > 0) yield { first, lines: (held.length === 1 ? held[0].split('\r') : held).map(withoutMarks) }
}

/** Files joined end to end have a byte-order mark in the middle too. */
function withoutMarks(line: string): string {
  return line.slice(line.startsWith('\ufeff') ? 1 : 0, line.endsWith('\r') ? -1 : undefined)
}
