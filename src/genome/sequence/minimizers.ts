// A k-mer's minimizer is the least of its m-mers, in an order that looks random and is the same on both strands.
// Neighbouring k-mers mostly share one. The order, and the choice of m, are part of the format.
import { withRoom } from '../../codec/column.js'
import { lesser } from '../../codec/integers.js'
import { Strands } from './strands.js'

/** Longer seeds are rarer by chance, and shorter ones serve more k-mers each. */
const MAX_SEED_BASES = 19
/** Up to this length, a k-mer is its own seed. Shorter seeds would occur everywhere. */
const MIN_SEED_BASES = 11
/** A seed leaves at least this many bases of its k-mer over, if it can, and so serves about four k-mers. */
const MIN_SPARE_BASES = 6
/** Only the middle of a longer k-mer is searched, so that seeds stay dense enough to classify short reads. */
const MAX_CORE_BASES = 32

const HASHED_BASES = 16
/** How the two strands of an m-mer are joined for hashing. */
const SUM = 0
const PRODUCT = 1
/** M-mers are ordered by so many bits of their hash, and then by their bases. */
const HASH_BITS = 27
/** Enough to tell apart the places of one window. */
const PLACE_BITS = 5
const PLACE_MASK = (1 << PLACE_BITS) - 1

/** Windows are taken so many at a time, which keeps their ranks in the L1 cache. */
const SEGMENT_WINDOWS = 2048
/** For each m-mer of a segment: the first bits of its hash, and then the low bits of its place. */
const ranks = new Int32Array(SEGMENT_WINDOWS + 2 * MAX_CORE_BASES)

// These are constants because V8 checks, at each inlined call, that a declared function has not been replaced.

/** It is the same either way round. A sum takes few values for short m-mers, and would make them tie often. */
const hashOf = (forward: number, reverse: number, unused: number, mixing: number): number => {
  const a = forward >>> unused
  const b = reverse >>> unused
  return Math.imul((mixing === SUM ? (a + b) | 0 : Math.imul(a, b)) ^ 0x5bd1e995, 0x9e3779b1)
}

const rankOf = (hash: number, place: number): number => ((hash >> 1) & ~PLACE_MASK) | place

const mayTie = (a: number, b: number): boolean => ((a ^ b) & ~PLACE_MASK) === 0

/** The length of the seeds. It is odd, so that none is its own reverse complement. */
export function seedLength(k: number): number {
  const odd = (length: number): number => (length - 1) | 1
  return Math.max(odd(Math.min(k, MIN_SEED_BASES)), Math.min(MAX_SEED_BASES, odd(k - MIN_SPARE_BASES)))
}

/**
 * Finds the seeds of a sequence: each place where a minimizer lies. A k-mer that has its minimizer at several places
 * makes a seed of each, since the other strand would meet them in the other order. Its last is the one that serves it.
 */
export class Minimizers {
  /** Seed `i` lies at `offsets[i]`, and serves the windows from `firstWindows[i]` up to `endWindows[i]`, if any. */
  count = 0
  offsets: Int32Array = new Int32Array(16)
  firstWindows: Int32Array = new Int32Array(16)
  endWindows: Int32Array = new Int32Array(16)
  /** The same bases as `strands`, as canonical m-mers. */
  readonly mers: Strands
  /** A window's seed lies from `nearest` to `farthest` bases into it. */
  readonly nearest: number
  readonly farthest: number
  private readonly mixing: number
  /** The offset of the segment's first m-mer. */
  private hashedFrom = 0
  /** The offset of the last seed of this scan. */
  private lastOffset = -1

  /** Given a `length` of at most 16, the seeds are not those that stores keep, and their order is not either. */
  constructor(
    readonly strands: Strands,
    length?: number,
  ) {
    const { k } = strands
    this.mixing = length === undefined ? SUM : PRODUCT
    this.mers = new Strands(length ?? seedLength(k), true)
    this.nearest = Math.max(0, (k - MAX_CORE_BASES + 1) >> 1)
    this.farthest = k - this.mers.k - this.nearest
  }

  /** Call it after `strands` has loaded other bases. */
  clear(): void {
    this.mers.share(this.strands)
    this.count = 0
  }

  /** Adds the seeds of the windows from `from` up to `to`, none of which may have a break. */
  scan(from: number, to: number): void {
    if (from >= to) return
    const width = this.farthest - this.nearest + 1
    const first = this.count
    this.lastOffset = -1
    for (let window = from; window < to; window += SEGMENT_WINDOWS) {
      const windows = lesser(SEGMENT_WINDOWS, to - window)
      const places = windows + width - 1
      if (this.count + places > this.offsets.length) this.makeRoom(this.count + places)
      this.hashedFrom = window + this.nearest
      this.hash(places)
      this.select(window, windows, width)
    }
    const { firstWindows, endWindows, count } = this
    for (let seed = first + 1; seed < count; seed++) endWindows[seed - 1] = firstWindows[seed]
    endWindows[count - 1] = to
  }

  /** Adds only the seed of the middle window, as if all the others shared it. A match of theirs is then sure, but not a miss. */
  scanMiddle(from: number, to: number): void {
    const middle = (from + to) >> 1
    this.scan(middle, middle + 1)
    this.firstWindows[this.count - 1] = from
    this.endWindows[this.count - 1] = to
  }

  private makeRoom(seeds: number): void {
    this.offsets = withRoom(this.offsets, seeds)
    this.firstWindows = withRoom(this.firstWindows, this.offsets.length)
    this.endWindows = withRoom(this.endWindows, this.offsets.length)
  }

  /** Each strand gives its last 16 bases, which between them cover the m-mer. */
  private hash(places: number): void {
    const { mers, hashedFrom } = this
    const mixing = this.mixing | 0
    const span = lesser(mers.k, HASHED_BASES)
    const unused = 2 * (HASHED_BASES - span)
    const lag = mers.k - span
    const forwardOrigin = hashedFrom + lag
    const reverseOrigin = mers.opposite(hashedFrom) + lag
    let forward = mers.wordAt(forwardOrigin)
    let reverse = mers.wordAt(reverseOrigin)
    for (let place = 0, ahead = 0, behind = 0; place < places; place = (place + 4) | 0) {
      // Both strands roll along, each fed by the word that comes next on it.
      if ((place & (HASHED_BASES - 1)) === 0) {
        ahead = mers.wordAt(forwardOrigin + place + HASHED_BASES)
        behind = mers.wordAt(reverseOrigin - place - HASHED_BASES)
      }
      // Four at a time, since V8 checks an array afresh on each turn of a loop.
      const first = hashOf(forward, reverse, unused, mixing)
      const second = hashOf((forward << 2) | (ahead >>> 30), (reverse >>> 2) | (behind << 30), unused, mixing)
      const third = hashOf((forward << 4) | (ahead >>> 28), (reverse >>> 4) | (behind << 28), unused, mixing)
      const fourth = hashOf((forward << 6) | (ahead >>> 26), (reverse >>> 6) | (behind << 26), unused, mixing)
      const low = place & PLACE_MASK
      ranks[place] = rankOf(first, low)
      ranks[place | 1] = rankOf(second, low | 1)
      ranks[place | 2] = rankOf(third, low | 2)
      ranks[place | 3] = rankOf(fourth, low | 3)
      forward = (forward << 8) | (ahead >>> 24)
      reverse = (reverse >>> 8) | (behind << 24)
      ahead <<= 8
      behind = (behind >>> 8) | 0
    }
  }

  private select(firstWindow: number, windows: number, width: number): void {
    const lag = (width - 1) | 0
    const places = (windows + lag) | 0
    for (let window = 0; window < windows;) {
      let least = leastIn(window, (window + width) | 0)
      if (least < 0) least = this.addTied(window, window + width, firstWindow + window)
      else this.add(least, firstWindow + window)
      // It serves until a lesser one comes, or it leaves the window.
      let bound = ranks[least] | PLACE_MASK
      let end = lesser(places, (least + width) | 0)
      for (let newest = (window + width) | 0; newest < end; newest++) {
        const rank = ranks[newest]
        if (rank > bound) continue
        if (mayTie(rank, bound) && this.compareMers(newest, least) > 0) continue
        this.add((least = newest), firstWindow + newest - lag)
        bound = rank | PLACE_MASK
        end = lesser(places, (least + width) | 0)
      }
      window = (least + 1) | 0
    }
  }

  /** Adds every place of the least m-mer in a range of `ranks`, and returns the last. */
  private addTied(from: number, to: number, window: number): number {
    let rank = ranks[from]
    for (let place = from + 1; place < to; place++) rank = lesser(rank, ranks[place])
    const { count, lastOffset } = this
    let least = -1
    for (let place = from; place < to; place++) {
      if (!mayTie(ranks[place], rank)) continue
      const order = least < 0 ? -1 : this.compareMers(place, least)
      if (order < 0) {
        this.count = count
        this.lastOffset = lastOffset
      }
      if (order <= 0) this.add((least = place), window)
    }
    return least
  }

  private add(place: number, window: number): void {
    const offset = this.hashedFrom + place
    if (offset <= this.lastOffset) return
    this.offsets[this.count] = this.lastOffset = offset
    this.firstWindows[this.count++] = window
  }

  /** Settles ranks that may tie, so that only equal m-mers do. */
  private compareMers(a: number, b: number): number {
    const { mers, hashedFrom } = this
    if (mers.isRepeated(hashedFrom + a, hashedFrom + b)) return 0
    const first = mers.originOf(hashedFrom + a)
    const second = mers.originOf(hashedFrom + b)
    let order = 0
    for (let word = 0; word < mers.keyWords && order === 0; word++)
      order = (mers.keyWord(first, word) >>> 0) - (mers.keyWord(second, word) >>> 0)
    return order === 0 ? 0 : this.hashAt(first) - this.hashAt(second) || order
  }

  private hashAt(origin: number): number {
    const { mers } = this
    const lag = Math.max(0, mers.k - HASHED_BASES)
    const unused = 2 * (HASHED_BASES + lag - mers.k)
    const forward = mers.wordAt(origin + lag)
    const reverse = mers.wordAt(mers.opposite(origin) + lag)
    return hashOf(forward, reverse, unused, this.mixing) >> (32 - HASH_BITS)
  }
}

/** The place of the least rank in a range, or -1 if it may be tied. */
function leastIn(from: number, to: number): number {
  let least = ranks[from]
  let place = (from + 1) | 0
  for (; place + 3 < to; place = (place + 4) | 0) {
    const a = ranks[place],
      b = ranks[(place + 1) | 0],
      c = ranks[(place + 2) | 0],
      d = ranks[(place + 3) | 0]
    const first = lesser(a, b)
    const second = lesser(c, d)
    const rank = lesser(first, second)
    if (mayTie(a, b) || mayTie(c, d) || mayTie(first, second) || mayTie(least, rank)) return -1
    least = lesser(least, rank)
  }
  for (; place < to; place++) {
    if (mayTie(least, ranks[place])) return -1
    least = lesser(least, ranks[place])
  }
  return (from + ((least - from) & PLACE_MASK)) | 0
}
