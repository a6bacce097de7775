import { isUtf8 } from 'node:buffer'
import { ByteBuffer } from '../../codec/bytes.js'
import { badInput, type StoreError } from '../../errors.js'
import { untilAborted } from '../../runtime/abortable.js'
import { LineEnds, NEWLINE } from './line-ends.js'

/** The longest line, cell or file that is taken as one document. */
export const MAX_DOCUMENT_BYTES = 64 << 20
export const TOO_LONG = `is longer than the ${MAX_DOCUMENT_BYTES >> 20} MiB that a document may be`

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

/** Consecutive lines as bytes, each ending in a newline. */
export interface Block {
  text: ByteBuffer
  /** The number of the first, counting from 1. */
  first: number
  /** The places of the newlines. */
  ends: number[]
}

export function badLine(file: string, line: number, problem: string): StoreError {
  return badInput(`${file}, line ${line}: ${problem}`)
}

export function nameOf(source: TextSource): string {
  return source.name ?? 'the input'
}

/** Yields whole lines of UTF-8 as soon as they arrive. The buffer is reused for the next block. */
export async function* lineBlocks(source: TextSource, signal?: AbortSignal): AsyncGenerator<Block> {
  const text = new ByteBuffer()
  let first = 1
  const checkedBlock = (): Block => {
    const block = { text, first, ends: lineEndsIn(text.contents()) }
    checkIsText(block, nameOf(source))
    first += block.ends.length
    return block
  }
  for await (const chunk of chunksOf(source, signal)) {
    const cut = chunk.lastIndexOf(NEWLINE) + 1
    if (text.length + (cut > 0 ? chunk.indexOf(NEWLINE) : chunk.length) > MAX_DOCUMENT_BYTES) {
      throw badLine(nameOf(source), first, `the line ${TOO_LONG}`)
    }
    if (cut > 0) {
      text.appendArray(chunk.subarray(0, cut))
      yield checkedBlock()
      text.length = 0
    }
    text.appendArray(chunk.subarray(cut))
  }
  if (text.length === 0) return
  text.appendByte(NEWLINE)
  yield checkedBlock()
}

export async function* textLines(source: TextSource, signal?: AbortSignal): AsyncGenerator<Lines> {
  for await (const block of lineBlocks(source, signal)) yield linesOf(block)
}

export function linesOf({ text, first }: Block): Lines {
  const lines = text.bytes.toString('utf8', 0, text.length - 1).split('\n')
  return { first, lines: lines.map(withoutMarks) }
}

async function* chunksOf(source: TextSource, signal: AbortSignal | undefined): AsyncGenerator<Uint8Array> {
  const lineEnds = new LineEnds()
  for await (const piece of untilAborted(source, signal)) {
    yield lineEnds.convert(typeof piece === 'string' ? Buffer.from(piece) : piece)
  }
  yield lineEnds.finish()
}

function lineEndsIn(bytes: Buffer): number[] {
  const ends: number[] = []
  for (let start = 0; start < bytes.length;) {
    const end = bytes.indexOf(NEWLINE, start)
    ends.push(end)
    start = end + 1
  }
  return ends
}

function checkIsText({ text, first, ends }: Block, file: string): void {
  if (!problemWith(text.contents())) return
  ends.forEach((end, index) => {
    const problem = problemWith(text.bytes.subarray(ends[index - 1] ?? 0, end))
    if (problem) throw badLine(file, first + index, `${problem}; save the file as UTF-8`)
  })
}

function problemWith(bytes: Buffer): string | undefined {
  if (!isUtf8(bytes)) return 'this is not UTF-8 text'
  return bytes.includes(0) ? 'this has a zero byte, so is binary or UTF-16' : undefined
}

/** Files joined end to end have a byte-order mark in the middle too. */
function withoutMarks(line: string): string {
  let end = line.length
  while (line[end - 1] === '\r') end--
  return line.slice(line.startsWith('\ufeff') ? 1 : 0, end)
}
