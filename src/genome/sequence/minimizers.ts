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
  /** The hash of each m-mer, from that at `hashedFrom`. */
  private hashes: Int32Array = new Int32Array(64)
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
    this.hashes = withRoom(this.hashes, places)
    this.hashedFrom = from + this.nearest
    this.hash(places)
    this.select(from, to - from, width)
  }

  /** Each strand gives its last 16 bases, which between them cover the m-mer. Their sum is the same either way round. */
  private hash(places: number): void {
    const { hashes, mers, hashedFrom } = this
    const span = Math.min(mers.k, HASHED_BASES)
    const unused = 2 * (HASHED_BASES - span)
    const lag = mers.k - span
    const forward = hashedFrom + lag
    const reverse = mers.opposite(hashedFrom) + lag
    for (let place = 0; place < places; place++) {
      const sum = (mers.wordAt(forward + place) >>> unused) + (mers.wordAt(reverse - place) >>> unused)
      hashes[place] = Math.imul(sum ^ 0x5bd1e995, 0x9e3779b1)
    }
  }

  private select(firstWindow: number, windows: number, width: number): void {
    const { hashes } = this
    const first = this.count
    let least = this.addLeast(0, width, firstWindow)
    let leastHash = hashes[least]
    for (let window = 1; window < windows; window++) {
      const newest = window + width - 1
      if (least < window) {
        least = this.addLeast(window, newest + 1, firstWindow + window)
        leastHash = hashes[least]
      } else if (hashes[newest] <= leastHash && (hashes[newest] < leastHash || this.compareMers(newest, least) <= 0)) {
        this.add(newest, firstWindow + window)
        least = newest
        leastHash = hashes[newest]
      }
    }
    const { firstWindows, endWindows, count } = this
    for (let seed = first + 1; seed < count; seed++) endWindows[seed - 1] = firstWindows[seed]
    endWindows[count - 1] = firstWindow + windows
  }

  /** Adds every place of the least m-mer in a range of `hashes`, and returns the last. */
  private addLeast(from: number, to: number, window: number): number {
    const { hashes } = this
    // Without a branch: which hash is less is a coin toss. Halved, their difference cannot overflow.
    let leastHalf = hashes[from] >> 1
    for (let place = from + 1; place < to; place++) {
      const lead = (hashes[place] >> 1) - leastHalf
      leastHalf += lead & (lead >> 31)
    }
    const first = this.count
    let least = -1
    for (let place = from; place < to; place++) {
      if (hashes[place] >> 1 !== leastHalf) continue
      const order = least < 0 ? -1 : hashes[place] - hashes[least] || this.compareMers(place, least)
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
