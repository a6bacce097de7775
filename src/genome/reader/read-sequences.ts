import { DamagedInput } from '../../codec/gzip.js'
import { Input } from '../../codec/input.js'
import { aborted } from '../../errors.js'
import type { SequenceBlock } from './block.js'
import { SequenceParser, type ParserOptions } from './parser.js'
import { asFasta, RECORDS_NAME, type SequenceRecords } from './records.js'

/** The path of a FASTA or FASTQ file, plain or gzip; `-` for stdin; or records in memory. */
export type SequenceSource = string | SequenceRecords

export interface ReadOptions extends ParserOptions {
  signal?: AbortSignal
  /** Is told of input that was accepted but may not be what was meant. */
  onWarning?: (message: string) => void
}

/** Reads a source once, in order. A fault in it is a `LEARNED_BAD_INPUT` error that names the file and the record. */
export async function* readSequences(source: SequenceSource, options: ReadOptions = {}): AsyncGenerator<SequenceBlock> {
  const { signal } = options
  const chunks = typeof source === 'string' ? new Input(source, { reuseChunks: true, signal }) : asFasta(source)
  const file = chunks instanceof Input ? chunks : undefined
  const parser = new SequenceParser(sourceName(source), options)
  let parsed = 0
  const withProgress = (block: SequenceBlock): SequenceBlock =>
    Object.assign(block, { consumed: file?.consumed ?? parsed, size: file?.size })
  try {
    for await (const chunk of chunks) {
      if (signal?.aborted) throw aborted()
      parsed += chunk.length
      for (const block of parser.push(chunk)) yield withProgress(block)
    }
  } catch (error) {
    throw error instanceof DamagedInput ? parser.error(error.problem, error) : error
  }
  yield withProgress(parser.finish())
}

/** What messages call a source. */
export function sourceName(source: SequenceSource): string {
  return typeof source === 'string' ? new Input(source).name : RECORDS_NAME
}
