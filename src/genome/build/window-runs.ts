import { BREAK, nextBreak } from '../sequence/bases.js'
import { type Chunk, joinedCodes } from '../sequence/chunks.js'
import type { Strands } from '../sequence/strands.js'

/** So many windows, and what is made of them, stay in the cache. */
const MAX_RUN_WINDOWS = 1 << 13

/** The loaded windows from `from` up to `to` have no break. The first lies `offset` bases after the block's first. */
export type RunVisitor = (from: number, to: number, offset: number) => void

/** Loads a block into `strands` a piece at a time, and visits every whole window. */
export function visitRuns(chunk: Chunk, strands: Strands, visit: RunVisitor): void {
  const { overlap, codes, starts } = chunk
  const view = new DataView(codes.buffer, codes.byteOffset)
  const head = joinedCodes({ ...chunk, codes: codes.subarray(0, starts[1]) })
  visitSequence(new DataView(head.buffer, head.byteOffset), 0, head.length, overlap.length, strands, visit)
  // The break that closes each sequence is a code, but has no position.
  for (let sequence = 1; sequence + 1 < starts.length; sequence++)
    visitSequence(view, starts[sequence], starts[sequence + 1], sequence, strands, visit)
}

/** A code's offset is `surplus` less than its place in `codes`. */
function visitSequence(
  codes: DataView,
  from: number,
  to: number,
  surplus: number,
  strands: Strands,
  visit: RunVisitor,
): void {
  const { k } = strands
  if (to > from && codes.getUint8(to - 1) === BREAK) to--
  for (let start = from; start + k <= to; start += MAX_RUN_WINDOWS) {
    const end = Math.min(to, start + MAX_RUN_WINDOWS + k - 1)
    const isWhole = strands.pack(codes, start, end)
    for (let first = start, last = 0; first < end; first = last + 1) {
      last = isWhole ? end : nextBreak(codes, first, end)
      if (last - first >= k) visit(first - start, last - start - k + 1, first - surplus)
    }
  }
}
