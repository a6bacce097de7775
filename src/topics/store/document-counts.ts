import { withRoom } from '../../codec/column.js'
import { EMPTY, type TermVector, type VectorSum } from '../model/vectors.js'
import { countsOf } from '../model/weights.js'
import type { Bag } from '../text/bag.js'
import type { Vocabulary } from '../text/vocabulary.js'

/** Counts wait in a list until it is this long, and longer than their sum so far. */
const MIN_PENDING = 1 << 15

/** What a run of documents teaches about one topic. Its memory is bounded by their vocabulary and by `keep`. */
export class DocumentCounts {
  documents = 0
  /** How many terms they had. */
  work = 0
  /** The documents with the lowest hashes: a random sample that does not depend on their order. */
  readonly sample = new Map<number, Bag>()
  private highestHash = Infinity
  private summed = EMPTY
  /** Terms and counts, alternately. */
  private pending: Int32Array = new Int32Array()
  private used = 0

  constructor(
    private readonly vocabulary: Vocabulary,
    private readonly sum: VectorSum,
    private readonly keep: number,
  ) {}

  add(bag: Bag): void {
    const pending = (this.pending = withRoom(this.pending, this.used + 2 * bag.size))
    const { terms, size } = bag
    const counts = countsOf(bag)
    for (let i = 0, at = this.used; i < size; i++) {
      pending[at++] = terms[i]
      pending[at++] = counts[i]
    }
    this.used += 2 * size
    if (this.used > MIN_PENDING + 2 * this.summed.terms.length) this.summed = this.take()
    this.documents++
    this.work += bag.size
    this.offer(bag)
  }

  /** Returns the counts so far, and forgets them. */
  take(): TermVector {
    const { pending, used, sum } = this
    sum.reserve(this.vocabulary.size)
    sum.addVector(this.summed)
    for (let at = 0; at < used; at += 2) sum.add(pending[at], pending[at + 1])
    this.used = 0
    this.summed = EMPTY
    return sum.take()
  }

  private offer(bag: Bag): void {
    const { sample, keep } = this
    const hash = bag.hash(this.vocabulary.hashes)
    if (hash < this.highestHash) sample.set(hash, bag.copy())
    if (sample.size < 2 * keep) return
    const hashes = Float64Array.from(sample.keys()).sort()
    for (const dropped of hashes.subarray(keep)) sample.delete(dropped)
    this.highestHash = hashes[keep]
  }
}
