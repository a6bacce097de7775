import { withRoom } from '../../codec/column.js'
import type { RecentRows } from '../model/recent-rows.js'
import type { Contents } from './contents.js'

/**
 * Weighing a term takes time in proportion to the topics that have it. Once they are this many, the term says little
 * about any of them, and its row is left as it is while the changes are slight.
 */
const MANY_TOPICS = 64

/** Slight changes to a term add up to no more than this share of its count. */
const MAX_SLIGHT_SHARE = 1 / 32

/** The rows that one edit after another changes in a set of filters. They wait here until their edit is committed. */
export class Patch {
  /** By term. A row is missing until it is needed. */
  private readonly waiting = new Map<number, Int32Array | undefined>()
  private room: Int32Array = new Int32Array()
  private used = 0
  /** By term: how much its counts may yet change slightly. It is 0 unless the term has many topics, and a recent row. */
  private slack: Int32Array = new Int32Array()

  constructor(
    private readonly contents: Contents,
    private readonly recent: RecentRows,
  ) {}

  /** One of the term's numbers for some topic has changed by `amount`, and is now `value`. */
  note(term: number, amount: number, value: number): void {
    const size = Math.abs(amount)
    // Doubling a count moves its weight by half a tier.
    if (term < this.slack.length && size < this.slack[term] && value >= 2 * size) this.slack[term] -= size
    else this.waiting.set(term, undefined)
  }

  /** The topic's total has changed much. Terms of many topics are soon weighed again in any case. */
  noteTopic(topic: number): void {
    const { termsOf, lengths } = this.contents.table
    for (const term of termsOf[topic]) {
      if (lengths[term] < MANY_TOPICS && !this.waiting.has(term)) this.waiting.set(term, undefined)
    }
  }

  /** As the filters will have it. For when the edit's counts are final. */
  rowOf(term: number): Int32Array {
    const { waiting } = this
    const { weigher, vocabulary } = this.contents
    if (waiting.has(term)) return waiting.get(term) ?? this.hold(term, weigher.rowOf(term))
    return this.recent.get(vocabulary.hashes[2 * term], vocabulary.hashes[2 * term + 1]) ?? weigher.rowOf(term)
  }

  apply(): void {
    const { table, weigher, vocabulary } = this.contents
    for (const [term, row] of this.waiting) {
      this.recent.set(vocabulary.hashes[2 * term], vocabulary.hashes[2 * term + 1], row ?? weigher.rowOf(term))
      if (table.lengths[term] < MANY_TOPICS) continue
      this.slack = withRoom(this.slack, term + 1)
      this.slack[term] = Math.min(2 ** 30, MAX_SLIGHT_SHARE * table.countOf(term))
    }
    this.waiting.clear()
    this.used = 0
  }

  private hold(term: number, row: Int32Array): Int32Array {
    this.room = withRoom(this.room, this.used + row.length)
    const held = this.room.subarray(this.used, (this.used += row.length))
    held.set(row)
    this.waiting.set(term, held)
    return held
  }
}
