import { disk, type FileSpace, type OpenFile, scratchFile } from '../../../engine/index.js'
import { BIN_BITS, BINS } from '../../index/records.js'
import { distribute } from './distribute.js'

/** Each file takes a range of bins, so that its disk is free again as soon as that range is in tables. */
const SPILL_FILES = 16
export const BINS_PER_FILE = BINS / SPILL_FILES

/** Scratch files of records, which threads fill in any order. */
export interface SharedFiles {
  files: OpenFile[]
  /** How many bytes of each file are taken. */
  sizes: BigInt64Array
  /** The words in a record. */
  stride: number
}

/** The files in which records wait between the two passes of a load. */
export type Spill = SharedFiles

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

/** Writes a block's records by bin. `spare` must be as long. `finish` may change them just before they are written. */
export function spillRecords(
  spill: Spill,
  records: Int32Array,
  spare: Int32Array,
  finish?: (records: Int32Array) => void,
): SpilledBlock {
  const { stride } = spill
  const binStarts = distribute(records, stride, { word: 0, depth: 0, bits: BIN_BITS }, spare)
  const bases = new Float64Array(SPILL_FILES)
  for (let file = 0; file < SPILL_FILES; file++) {
    const from = binStarts[file * BINS_PER_FILE]
    const share = spare.subarray(stride * from, stride * binStarts[(file + 1) * BINS_PER_FILE])
    finish?.(share)
    const position = appendWords(spill, file, share)
    bases[file] = position - 4 * stride * from
  }
  return { binStarts, bases }
}

/** Adds to one of the files. Returns the offset at which the words went. */
export function appendWords({ files, sizes }: SharedFiles, file: number, words: Int32Array): number {
  const { buffer, byteOffset, byteLength } = words
  const position = Number(Atomics.add(sizes, file, BigInt(byteLength)))
  disk.write(files[file], new Uint8Array(buffer, byteOffset, byteLength), position)
  return position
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
