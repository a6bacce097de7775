import { disk, type FileSpace, type OpenFile, scratchFile } from '../../../engine/index.js'
import type { Chunk } from '../../sequence/chunks.js'
import { BINS } from '../../index/records.js'

/** Each file takes a range of bins, so that its disk is free again as soon as that range is in tables. */
const SPILL_FILES = 16
export const BINS_PER_FILE = BINS / SPILL_FILES

/** A block of a load's input. Its memory is used again after `release`. */
export interface Piece {
  chunk: Chunk
  /** The position, counted from the start of the load, of its first base. */
  position: number
  release: () => unknown
}

export type Pieces = AsyncGenerator<Piece> | Generator<Piece>

/** The scratch files in which records wait between the two passes of a load. Threads share them. */
export interface Spill {
  files: OpenFile[]
  /** How many bytes of each file are taken. */
  sizes: BigInt64Array
  /** The words in a record. */
  stride: number
}

/** Where the records of one block of sequence went. */
export interface SpilledBlock {
  /** Bin `b` has records `binStarts[b]` up to `binStarts[b + 1]` of the block. */
  binStarts: Int32Array
  /** For each file, the offset at which the block's record 0 would lie if the file held them all. */
  bases: Float64Array
}

export class SpillFiles {
  readonly spill: Spill
  private closed = 0

  constructor(stride: number) {
    this.spill = { files: [], sizes: new BigInt64Array(new SharedArrayBuffer(8 * SPILL_FILES)), stride }
  }

  create(space: FileSpace): void {
    const { files } = this.spill
    while (files.length < SPILL_FILES) files.push(scratchFile(space))
  }

  /** Frees the files that hold only bins below `bin`. */
  freeBelow(bin: number): void {
    const { files } = this.spill
    while (this.closed < Math.min(files.length, Math.floor(bin / BINS_PER_FILE))) disk.close(files[this.closed++])
  }
}

/** `make` gives the block's records from `from` up to `to`. One file's worth at a time stays in the L2 cache. */
export function writeBlock(
  { files, sizes, stride }: Spill,
  binStarts: Int32Array,
  make: (from: number, to: number) => Int32Array,
): SpilledBlock {
  const bases = new Float64Array(SPILL_FILES)
  for (let file = 0; file < SPILL_FILES; file++) {
    const from = binStarts[file * BINS_PER_FILE]
    const to = binStarts[(file + 1) * BINS_PER_FILE]
    const length = 4 * stride * (to - from)
    const position = Number(Atomics.add(sizes, file, BigInt(length)))
    const { buffer, byteOffset } = make(from, to)
    disk.write(files[file], new Uint8Array(buffer, byteOffset, length), position)
    bases[file] = position - 4 * stride * from
  }
  return { binStarts, bases }
}

/** Reads records `from` up to `to` of a block, all of which are in the file of `bin`, into `bytes` at `at`. */
export function readSpilled(
  { files, stride }: Spill,
  { bases }: SpilledBlock,
  bin: number,
  from: number,
  to: number,
  bytes: Uint8Array,
  at: number,
): void {
  const file = Math.floor(bin / BINS_PER_FILE)
  disk.read(files[file], bytes, at, 4 * stride * (to - from), bases[file] + 4 * stride * from)
}
