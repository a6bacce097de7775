// The blocks of a load's input, on their way to its tasks.
import { SLACK } from '../../codec/bytes.js'
import { firstAtLeast, lastAtMost } from '../../codec/search.js'
import type { Chunk } from '../sequence/chunks.js'

/** Its memory is used again after `release`. */
export interface Piece {
  chunk: Chunk
  /** The position, counted from the start of the load, of its first base. */
  position: number
  release: () => unknown
}

export type Pieces = AsyncGenerator<Piece> | Generator<Piece>

/** Each block costs a task, a pass over all bins and many system calls, which so many codes repay. */
const JOINED_CODES = 1 << 18

/** Joins neighbours that are small, as those of small files are, and cuts any piece of over twice `blockCodes`. */
export async function* evenPieces(pieces: Pieces, k: number, blockCodes: number): AsyncGenerator<Piece> {
  const room = Math.min(JOINED_CODES, blockCodes)
  const spare: SharedArrayBuffer[] = []
  let joined: JoinedPiece | undefined
  for await (const piece of pieces) {
    const { overlap, codes } = piece.chunk
    // A block that ends inside a sequence is full, so a small one without an overlap has whole sequences.
    const isSmall = codes.length <= room / 4 && overlap.length === 0
    if (joined && (!isSmall || joined.length + codes.length > room)) {
      yield joined.finish(spare)
      joined = undefined
    }
    if (isSmall)
      (joined ??= new JoinedPiece(piece.position, spare.pop() ?? new SharedArrayBuffer(room + SLACK))).add(piece)
    else if (codes.length > 2 * blockCodes) yield* cutUp(piece, k, blockCodes)
    else yield piece
  }
  if (joined) yield joined.finish(spare)
}

/** For a block of records that had to be read whole, and so has no overlap. */
function* cutUp(
  { chunk: { codes, starts }, position, release }: Piece,
  k: number,
  blockCodes: number,
): Generator<Piece> {
  for (let from = 0; from < codes.length; from += blockCodes) {
    const to = Math.min(codes.length, from + blockCodes)
    const first = lastAtMost(starts, from)
    const chunk = {
      overlap: codes.slice(Math.max(starts[first], from - k + 1), from),
      codes: codes.slice(from, to),
      starts: starts
        .slice(first, firstAtLeast(starts, to) + 1)
        .map((start) => Math.min(to, Math.max(from, start)) - from),
    }
    // The break that closes each sequence is a code, but has no position.
    yield { chunk, position: position + from - first, release: () => {} }
  }
  release()
}

class JoinedPiece {
  length = 0
  private readonly starts = [0]

  constructor(
    private readonly position: number,
    private readonly memory: SharedArrayBuffer,
  ) {}

  add({ chunk: { codes, starts }, release }: Piece): void {
    new Uint8Array(this.memory).set(codes, this.length)
    for (const end of starts.subarray(1)) this.starts.push(this.length + end)
    this.length += codes.length
    release()
  }

  finish(spare: SharedArrayBuffer[]): Piece {
    const { memory, position } = this
    const chunk = {
      overlap: new Uint8Array(0),
      codes: new Uint8Array(memory, 0, this.length),
      starts: Int32Array.from(this.starts),
    }
    return { chunk, position, release: () => spare.push(memory) }
  }
}
