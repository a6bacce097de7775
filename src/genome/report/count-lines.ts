import { ByteBuffer, copyBytes } from '../../codec/bytes.js'
import { LETTERS } from '../sequence/bases.js'
import { Strands } from '../sequence/strands.js'
import { CHUNK_BYTES, NEWLINE, SPACE, writeNumber } from './lines.js'
import type { RecordNames } from './record-names.js'

/** So many windows, with their letters on both strands, stay in the L1 cache. */
const SLICE_WINDOWS = 1 << 11

/** Writes `KMER COUNT` for each whole window of some codes. A k-mer is copied from the spelling of its strand. */
export class CountLines {
  private readonly strands: Strands
  /** The letter at each origin of `strands`. */
  private readonly letters = new ByteBuffer()

  constructor(
    k: number,
    canonical: boolean,
    private readonly out: ByteBuffer,
  ) {
    this.strands = new Strands(k, canonical)
  }

  /** Pauses whenever `out` has a chunk's worth, and at the end. */
  *write(codes: Uint8Array, counts: Float64Array, names: RecordNames | undefined): Generator<void> {
    const { strands, out } = this
    for (let start = 0; start + strands.k <= codes.length; start += SLICE_WINDOWS) {
      const slice = codes.subarray(start, start + SLICE_WINDOWS + strands.k - 1)
      const windows = strands.loadCodes(slice, slice.length)
      this.spell(slice)
      for (let window = 0; window < windows;) {
        window = this.writeLines(window, windows, start, counts, names)
        if (out.length >= CHUNK_BYTES) yield
      }
    }
    if (out.length > 0) yield
  }

  private spell(codes: Uint8Array): void {
    const last = this.strands.opposite(0) + this.strands.k - 1
    this.letters.reserve(last + 1)
    const { bytes } = this.letters
    for (let at = 0; at < codes.length; at++) {
      bytes[at] = LETTERS[codes[at] & 3]
      bytes[last - at] = LETTERS[~codes[at] & 3]
    }
  }

  /** Returns the window that it reached. The slice begins at `start` of the codes. */
  private writeLines(
    window: number,
    windows: number,
    start: number,
    counts: Float64Array,
    names?: RecordNames,
  ): number {
    const { strands, letters, out } = this
    const { k, origins } = strands
    for (; window < windows && out.length < CHUNK_BYTES; window++) {
      const origin = origins[window]
      const offset = start + strands.offsetOf(origin)
      out.reserve(k + 1)
      copyBytes(letters, origin, origin + k, out, out.length)
      out.bytes[out.length + k] = SPACE
      out.length += k + 1
      writeNumber(counts[offset], out)
      names?.write(offset, SPACE, out)
      out.appendByte(NEWLINE)
    }
    return window
  }
}
