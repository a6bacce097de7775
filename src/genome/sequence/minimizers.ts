// A k-mer's minimizer is the least of its m-mers, in an order that looks random and is the same on both strands.
// Neighbouring k-mers mostly share one. The order, and the choice of m, are part of the format.
import { withRoom } from '../../codec/column.js'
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
/** Enough to tell apart the places of one window. */
const PLACE_BITS = 4
const PLACE_MASK = (1 << PLACE_BITS) - 1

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
  /** For each m-mer from that at `hashedFrom`: 27 bits of its hash, and then the low bits of its place. */
  private ranks: Int32Array = new Int32Array(64)
  private hashedFrom = 0

  constructor(readonly strands: Strands) {
    const { k } = strands
    this.mers = new Strands(seedLength(k), true)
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
    const places = to - from + width - 1
    if (this.count + places > this.offsets.length) {
      this.offsets = withRoom(this.offsets, this.count + places)
      this.firstWindows = withRoom(this.firstWindows, this.offsets.length)
      this.endWindows = withRoom(this.endWindows, this.offsets.length)
    }
    this.ranks = withRoom(this.ranks, places)
    this.hashedFrom = from + this.nearest
    this.hash(places)
    this.select(from, to - from, width)
  }

  /** Each strand gives its last 16 bases, which between them cover the m-mer. Their sum is the same either way round. */
  private hash(places: number): void {
    const { ranks, mers, hashedFrom } = this
    const span = Math.min(mers.k, HASHED_BASES)
    const unused = 2 * (HASHED_BASES - span)
    const lag = mers.k - span
    const forwardOrigin = hashedFrom + lag
    const reverseOrigin = mers.opposite(hashedFrom) + lag
    for (let place = 0; place < places;) {
      // Both strands roll along, each fed by the word that comes next on it.
      let forward = mers.wordAt(forwardOrigin + place)
      let reverse = mers.wordAt(reverseOrigin - place)
      let ahead = mers.wordAt(forwardOrigin + place + HASHED_BASES)
      let behind = mers.wordAt(reverseOrigin - place - HASHED_BASES)
      for (const end = Math.min(places, place + HASHED_BASES); place < end; place++) {
        const hash = Math.imul(((forward >>> unused) + (reverse >>> unused)) ^ 0x5bd1e995, 0x9e3779b1)
        ranks[place] = ((hash >> 1) & ~PLACE_MASK) | (place & PLACE_MASK)
        forward = (forward << 2) | (ahead >>> 30)
        reverse = (reverse >>> 2) | (behind << 30)
        ahead <<= 2
        behind >>>= 2
      }
    }
  }

  private select(firstWindow: number, windows: number, width: number): void {
    const { ranks } = this
    const first = this.count
    for (let window = 0; window < windows;) {
      let least = this.addLeast(window, window + width, firstWindow + window)
      // It serves until a lesser one comes, or it leaves the window.
      for (window++; window <= least && window < windows; window++) {
        const newest = window + width - 1
        const lead = (ranks[newest] >> PLACE_BITS) - (ranks[least] >> PLACE_BITS)
        if (lead > 0 || (lead === 0 && this.compareMers(newest, least) > 0)) continue
        this.add((least = newest), firstWindow + window)
      }
    }
    const { firstWindows, endWindows, count } = this
    for (let seed = first + 1; seed < count; seed++) endWindows[seed - 1] = firstWindows[seed]
    endWindows[count - 1] = firstWindow + windows
  }

  /** Adds every place of the least m-mer in a range of `ranks`, and returns the last. */
  private addLeast(from: number, to: number, window: number): number {
    const { ranks } = this
    // Without a branch: which is less is a coin toss.
    let least = ranks[from]
    let tied = 0
    for (let place = from + 1; place < to; place++) {
      const rank = ranks[place]
      tied |= ((rank ^ least) >>> PLACE_BITS) - 1
      least += (rank - least) & ((rank - least) >> 31)
    }
    if (tied < 0) return this.addTied(from, to, window, least >> PLACE_BITS)
    const place = from + ((least - from) & PLACE_MASK)
    this.add(place, window)
    return place
  }

  private addTied(from: number, to: number, window: number, leastHash: number): number {
    const first = this.count
    let least = -1
    for (let place = from; place < to; place++) {
      if (this.ranks[place] >> PLACE_BITS !== leastHash) continue
      const order = least < 0 ? -1 : this.compareMers(place, least)
      if (order < 0) this.count = first
      if (order <= 0) this.add((least = place), window)
    }
    return least
  }

  private add(place: number, window: number): void {
    this.offsets[this.count] = this.hashedFrom + place
    this.firstWindows[this.count++] = window
  }

  /** Settles equal hashes, so that only equal m-mers tie. */
  private compareMers(a: number, b: number): number {
    const { mers, hashedFrom } = this
    const first = mers.originOf(hashedFrom + a)
    const second = mers.originOf(hashedFrom + b)
    for (let word = 0; word < mers.keyWords; word++) {
      const order = (mers.keyWord(first, word) >>> 0) - (mers.keyWord(second, word) >>> 0)
      if (order !== 0) return order
    }
    return 0
  }
}
