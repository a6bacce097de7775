import { withRoom } from '../../../codec/column.js'
import { nextBreak } from '../../sequence/bases.js'
import type { Strands } from '../../sequence/strands.js'
import { ClassSet } from '../class-set.js'

/** What the evidence says of a read. */
export class Finding {
  /** Those with the most evidence. It is empty if none has enough. */
  readonly classes: ClassSet
  /** Theirs, as a share of all that the read could give. */
  score = 0

  constructor(classLimit: number) {
    this.classes = new ClassSet(classLimit)
  }
}

/**
 * Reads that are looked up together, so that their cache misses overlap. Each is a list of pieces: the stretches of it,
 * and of its mate, that have no break and at least one k-mer.
 */
export class ReadGroup {
  count = 0
  /** Read `r` has the pieces from `firstPieces[r]` up to `firstPieces[r + 1]`. */
  firstPieces: Int32Array = new Int32Array(16)
  /** Offsets in `strands`. */
  starts: Int32Array = new Int32Array(16)
  ends: Int32Array = new Int32Array(16)
  readonly findings: Finding[] = []
  private codes: DataView = new DataView(new ArrayBuffer(0))
  private base = 0
  private at = 0

  constructor(
    readonly strands: Strands,
    private readonly classLimit: number,
  ) {}

  load(codes: DataView, start: number, end: number): void {
    this.strands.pack(codes, start, end)
    this.codes = codes
    this.base = this.at = start
    this.count = 0
  }

  /** Makes a read of the next so many codes. */
  addRead(length: number): void {
    const { codes, base } = this
    const end = this.at + length
    let piece = this.firstPieces[this.count]
    for (let start = this.at; start < end;) {
      const stop = nextBreak(codes, start, end)
      if (stop - start >= this.strands.k) {
        this.starts = withRoom(this.starts, piece + 1)
        this.ends = withRoom(this.ends, piece + 1)
        this.starts[piece] = start - base
        this.ends[piece++] = stop - base
      }
      start = stop + 1
    }
    this.at = end
    if (this.count === this.findings.length) this.findings.push(new Finding(this.classLimit))
    this.firstPieces = withRoom(this.firstPieces, this.count + 2)
    this.firstPieces[++this.count] = piece
  }

  /** How many bases the read's pieces have. */
  basesOf(read: number): number {
    let bases = 0
    for (let piece = this.firstPieces[read]; piece < this.firstPieces[read + 1]; piece++) {
      bases += this.ends[piece] - this.starts[piece]
    }
    return bases
  }
}
