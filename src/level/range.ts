import { ByteBuffer } from '../codec/bytes.js'
import { type KeyRange, successor } from '../engine/index.js'
import type { Codec, DataFormat } from './codec.js'
import type { ClassOption } from './options.js'
import type { ExplicitSnapshot } from './snapshot.js'

/** The options of a read, as abstract-level hands them down. */
export interface EncodedReadOptions extends ClassOption {
  keyEncoding: DataFormat
  valueEncoding: DataFormat
  snapshot?: ExplicitSnapshot | null
}

export interface RangeOptions extends EncodedReadOptions {
  gt?: unknown
  gte?: unknown
  lt?: unknown
  lte?: unknown
  reverse: boolean
  /** -1 for none. */
  limit: number
}

const scratch = new ByteBuffer()

export function boundOf(codec: Codec, key: unknown): Buffer {
  scratch.length = 0
  codec.writeBound(key, scratch)
  return scratch.copy()
}

/** `gte` beats `gt`, and `lte` beats `lt`, as in LevelDB. */
export function rangeOf(codec: Codec, { gt, gte, lt, lte }: Pick<RangeOptions, 'gt' | 'gte' | 'lt' | 'lte'>): KeyRange {
  const range: KeyRange = { from: undefined, to: undefined }
  if (isGiven(gte)) range.from = boundOf(codec, gte)
  else if (isGiven(gt)) range.from = successor(boundOf(codec, gt))
  if (isGiven(lte)) range.to = successor(boundOf(codec, lte))
  else if (isGiven(lt)) range.to = boundOf(codec, lt)
  return range
}

export function isGiven(bound: unknown): boolean {
  return bound !== undefined && bound !== null
}
