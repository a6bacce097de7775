import { lastAtMost } from '../../../codec/search.js'
import type { ClassRanges } from '../../index/row-builder.js'
import type { Chunk } from '../../sequence/chunks.js'

export interface ClassedChunk {
  chunk: Chunk
  /** The position, counted from the start of the load, of the block's first base. */
  position: number
  /** Those that the block meets. */
  classes: ClassRanges
}

/** The tag of the class that has the base at this offset in the block. */
export function tagAt({ position, classes }: ClassedChunk, offset: number): number {
  return classes.classTags[lastAtMost(classes.classStarts, 2 * (position + offset))]
}
