import type { ByteBuffer } from '../../codec/bytes.js'

/** What a layer's values mean to the engine. A key's parts are always valid when laid end to end. */
export interface MergeOperator {
  /** What the parts in this range amount to. Weights add up, so they can stand for parts that a read leaves out. */
  weigh(source: ByteBuffer, start: number, end: number): number
  /** May replace the parts from `start` to the end of the buffer with fewer bytes that mean the same. */
  join?(values: ByteBuffer, start: number): void
}

export const CONCATENATION: MergeOperator = { weigh: (_source, start, end) => end - start }
