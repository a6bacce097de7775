import { BasesPage } from '#proto/genome'
import { wordAt } from '../../codec/bytes.js'
import { lesser } from '../../codec/integers.js'
import { packFour, packSixteen, type Strands } from '../sequence/strands.js'

export const BASES = 'bases'

/** A cold lookup reads one page, and the manifest lists each: 16 KiB keeps both small. */
export const PAGE_BASES = 1 << 16
/** More than the longest k-mer and its neighbours that share a seed, so that no comparison needs two pages. */
export const PAGE_OVERLAP = 320

/** A load from a byte boundary has at least this many bases from any offset in that byte. */
export const SURE_BASES = 13
const SPARE_BYTES = 4
/** About what the objects of a page take. */
const PAGE_OVERHEAD = 300

/** A page of sequence at two bits a base. `proto/genome.proto` describes it. */
export class PackedPage {
  readonly view: DataView
  /** The start and the end of each stretch without a break. */
  readonly stretches: Int32Array
  /** Its bases, rounded up to whole bytes. */
  readonly length: number
  readonly bytes: number

  constructor(stored: Uint8Array) {
    const { bases, stretches } = BasesPage.decode(stored)
    this.view = new DataView(bases.buffer, bases.byteOffset, bases.length)
    this.length = 4 * (bases.length - SPARE_BYTES)
    this.stretches = Int32Array.from(stretches)
    this.bytes = stored.length + this.stretches.byteLength + PAGE_OVERHEAD
  }

  static decode(this: void, stored: Uint8Array): PackedPage {
    return new PackedPage(stored)
  }

  static encode(codes: DataView, length: number, stretches: number[]): Uint8Array {
    const bases = new Uint8Array(Math.ceil(length / 4) + SPARE_BYTES)
    const view = new DataView(bases.buffer)
    const whole = length & ~15
    for (let at = 0; at < whole; at += 16) view.setInt32(at >> 2, packSixteen(codes, at))
    for (let at = whole; at < length; at += 4) bases[at >> 2] = packFour(wordAt(codes, at, length))
    return BasesPage.encode({ bases, stretches }).finish()
  }

  /** A repair has dropped its own bases, and kept its overlap. */
  get isLost(): boolean {
    return this.stretches[1] === 0
  }

  /** The start and the end of each run of its own windows. A run may be empty. */
  windows(k: number): Int32Array {
    const { stretches } = this
    return stretches.map((bound, i) =>
      i % 2 === 0 ? bound : Math.max(stretches[i - 1], lesser(PAGE_BASES, bound - k + 1)),
    )
  }

  loadInto(strands: Strands): void {
    strands.loadPacked(this.view, 0, this.length)
  }

  /** The place in `stretches` of the start of the last one that begins at or before an offset. */
  stretchAt(offset: number): number {
    const { stretches } = this
    let low = 0
    for (let span = stretches.length >> 1; span > 1; span -= span >> 1) {
      if (stretches[2 * (low + (span >> 1))] <= offset) low += span >> 1
    }
    return 2 * low
  }

  /** How many of the `limit` bases from `offset` are those from `origin` of the strands, before the first that is not. */
  sharedAfter(offset: number, strands: Strands, origin: number, limit: number): number {
    for (let done = 0; done < limit; done += SURE_BASES) {
      const same = Math.clz32(this.wordAt(offset + done) ^ strands.wordAt(origin + done)) >> 1
      if (same < SURE_BASES) return lesser(limit, done + same)
    }
    return limit
  }

  /** The same for the bases before them, going backwards. */
  sharedBefore(offset: number, strands: Strands, origin: number, limit: number): number {
    for (let done = 0; done < limit; done += SURE_BASES) {
      const back = lesser(limit, done + SURE_BASES)
      const difference = (this.wordAt(offset - back) ^ strands.wordAt(origin - back)) >>> (32 - 2 * (back - done))
      if (difference !== 0) return done + ((31 - Math.clz32(difference & -difference)) >> 1)
    }
    return limit
  }

  /** The bases from an offset, the first highest. The first `SURE_BASES` are sure. */
  wordAt(offset: number): number {
    return this.view.getInt32(offset >> 2) << ((offset & 3) << 1)
  }
}
