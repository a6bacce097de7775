import { lastAtMost } from '../../../codec/search.js'
import type { ClassRanges } from '../../index/row-builder.js'
import { BREAK, nextBreak } from '../../sequence/bases.js'
import { type Chunk, joinedCodes } from '../../sequence/chunks.js'
import type { Strands } from '../../sequence/strands.js'

/** So many windows, and what is made of them, stay in the cache. */
const MAX_RUN_WINDOWS = 1 << 13

export interface ClassedChunk {
  chunk: Chunk
  /** The position, counted from the start of the load, of the block's first base. */
  position: number
  /** Those that the block meets. */
  classes: ClassRanges
}

export interface RunSink {
  readonly strands: Strands
  /** The windows of `strands` from `from` up to `to` have no break, and are of the class with this tag. */
  addRun(from: number, to: number, tag: number): void
}

/** Gives `sink` every whole window of a block. */
export function addRuns({ chunk, position, classes }: ClassedChunk, sink: RunSink): void {
  const { codes, starts } = chunk
  const view = new DataView(codes.buffer, codes.byteOffset)
  const head = joinedCodes({ ...chunk, codes: codes.subarray(0, starts[1]) })
  // The break that closes each sequence is a code, but has no position.
  const tagOf = (sequence: number): number =>
    classes.classTags[lastAtMost(classes.classStarts, 2 * (position + starts[sequence] - sequence))]
  addSequence(new DataView(head.buffer, head.byteOffset), 0, head.length, tagOf(0), sink)
  for (let sequence = 1; sequence + 1 < starts.length; sequence++)
    addSequence(view, starts[sequence], starts[sequence + 1], tagOf(sequence), sink)
}

function addSequence(codes: DataView, from: number, to: number, tag: number, sink: RunSink): void {
  const { strands } = sink
  const { k } = strands
  if (to > from && codes.getUint8(to - 1) === BREAK) to--
  for (let start = from; start + k <= to; start += MAX_RUN_WINDOWS) {
    const end = Math.min(to, start + MAX_RUN_WINDOWS + k - 1)
    const isWhole = strands.pack(codes, start, end)
    for (let first = start, last = 0; first < end; first = last + 1) {
      last = isWhole ? end : nextBreak(codes, first, end)
      if (last - first >= k) sink.addRun(first - start, last - start - k + 1, tag)
    }
  }
}
