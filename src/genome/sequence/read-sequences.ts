import { aborted, badOption } from '../../errors.js'
import { DamagedInput } from '../../io/gzip.js'
import { Input, type InputOptions, warn } from '../../io/input.js'
import { untilAborted } from '../../runtime/abortable.js'
import { turnIfDue } from '../../runtime/turns.js'
import type { SequenceBlock } from './block.js'
import { SequenceParser, type ParserOptions } from './parser.js'
import { asFasta, RECORDS_NAME, type SequenceRecord, type SequenceRecords } from './records.js'

/** The path of a FASTA or FASTQ file, plain or gzip; `-` for stdin; or records in memory. */
export type SequenceSource = string | SequenceRecords

/** Paths of FASTA or FASTQ files (`-` is stdin), or sequences in memory. */
export type SequenceSources = string | readonly (string | SequenceRecord)[] | SequenceRecords

export interface ReadOptions extends ParserOptions, Pick<InputOptions, 'signal' | 'onWarning'> {}

const MIN_RECORD_LIMIT = 1 << 20

/** The `maxRecordBytes` that suit this much memory. A record is copied as it grows, and again for a worker. */
export function recordLimit(memory: number): number {
  return Math.max(MIN_RECORD_LIMIT, memory / 16)
}

/** Reads a source once, in order. A fault in it is a `LEARNED_BAD_INPUT` error that names the file and the record. */
export async function* readSequences(source: SequenceSource, options: ReadOptions = {}): AsyncGenerator<SequenceBlock> {
  const { signal } = options
  // An input warns only that it may be cut short, which the parser may yet prove.
  let doubt: string | undefined
  const chunks =
    typeof source === 'string'
      ? new Input(source, { reuseChunks: true, signal, onWarning: (message) => (doubt = message) })
      : untilAborted(asFasta(source, signal), signal)
  const file = chunks instanceof Input ? chunks : undefined
  const name = sourceName(source)
  const parser = new SequenceParser(name, options)
  let parsed = 0
  const withProgress = (block: SequenceBlock): SequenceBlock =>
    Object.assign(block, { isFastq: parser.isFastq, consumed: file?.consumed ?? parsed, size: file?.size })
  try {
    for await (const chunk of chunks) {
      if (signal?.aborted) throw aborted()
      parsed += chunk.length
      for (const block of parser.push(chunk)) yield withProgress(block)
      await turnIfDue()
    }
  } catch (error) {
    throw error instanceof DamagedInput ? parser.error(error.problem, error) : error
  }
  const last = parser.finish(doubt !== undefined)
  if (doubt !== undefined) warn(options, doubt)
  if (last) yield withProgress(last)
  else warn(options, `${name} has no FASTA or FASTQ records`)
}

/** What messages call a source. */
export function sourceName(source: SequenceSource): string {
  return typeof source === 'string' ? new Input(source).name : RECORDS_NAME
}

export function listSources(sources: SequenceSources): SequenceSource[] {
  if (typeof sources === 'string') return [sources]
  const isIterable = Symbol.iterator in Object(sources) || Symbol.asyncIterator in Object(sources)
  if (!isIterable) throw badOption('sequences come as a path, or a list of paths or of { name, sequence } records')
  if (!Array.isArray(sources)) return [sources as SequenceRecords]
  const files = sources.filter((source) => typeof source === 'string')
  checkStdinOnce(files)
  const records = sources.filter((source) => typeof source !== 'string') as SequenceRecord[]
  return records.length > 0 ? [...files, records] : files
}

export function checkStdinOnce(sources: readonly SequenceSource[]): void {
  if (sources.indexOf('-') !== sources.lastIndexOf('-')) throw badOption('stdin can be read only once')
}
