import { ByteBuffer } from '../../codec/bytes.js'
import type { Snapshot, Store } from '../../engine/index.js'
import { badOption, StoreError } from '../../errors.js'
import type { InputOptions } from '../../io/input.js'
import type { ClassOption } from '../../level/options.js'
import type { JobOptions } from '../../runtime/job.js'
import { streamInTurns } from '../report/in-turns.js'
import { CHUNK_BYTES, NEWLINE, takeChunk, type TextOptions } from '../report/lines.js'
import { Regions } from './regions.js'
import { parseRegion, readBed, type Request } from './requests.js'

/** Regions as `samtools faidx` takes them, the path of a BED file, or both, in that order. */
export interface ExtractSource {
  regions?: readonly string[]
  bed?: string
}

export interface ExtractOptions
  extends JobOptions, ClassOption, Pick<TextOptions, 'reuseChunks'>, Pick<InputOptions, 'onWarning'> {}

const LINE_BASES = 60
const PIECE_BASES = LINE_BASES << 12

export function extract(store: Store, source: ExtractSource, options: ExtractOptions): AsyncGenerator<Uint8Array> {
  return streamInTurns(store, options, (snapshot, job) => fastaOf(snapshot, source, { ...options, ...job }))
}

async function* fastaOf(
  snapshot: Snapshot,
  source: ExtractSource,
  options: ExtractOptions,
): AsyncGenerator<Uint8Array> {
  const { regions: named = [], bed } = source
  if (source.regions === undefined && bed === undefined) throw badOption('extract needs regions or a BED file')
  const regions = new Regions(snapshot)
  const [letters, out] = [new ByteBuffer(), new ByteBuffer()]

  function* records(requests: Request[]): Generator<Uint8Array> {
    for (const request of requests) {
      const { start, end, reversed } = withPlace(request, () => regions.find(request.name, request))
      out.appendText(`>${request.title}\n`)
      for (let done = 0; done < end - start; done += PIECE_BASES) {
        const length = Math.min(PIECE_BASES, end - start - done)
        const from = reversed ? end - done - length : start + done
        letters.length = 0
        letters.appendArray(withPlace(request, () => regions.letters({ start: from, end: from + length, reversed })))
        wrap(letters, out)
        if (out.length >= CHUNK_BYTES) yield takeChunk(out, options)
      }
    }
    if (out.length > 0) yield takeChunk(out, options)
  }

  yield* records(named.map((text) => parseRegion(text, regions, options.class)))
  if (bed !== undefined) for await (const requests of readBed(bed, regions, options)) yield* records(requests)
}

function withPlace<T>({ place, name }: Request, work: () => T): T {
  try {
    return work()
  } catch (error) {
    throw error instanceof StoreError && place !== name
      ? new StoreError(error.code, `${place}: ${error.message}`)
      : error
  }
}

function wrap(letters: ByteBuffer, out: ByteBuffer): void {
  for (let at = 0; at < letters.length; at += LINE_BASES) {
    out.append(letters, at, Math.min(letters.length, at + LINE_BASES))
    out.appendByte(NEWLINE)
  }
}
