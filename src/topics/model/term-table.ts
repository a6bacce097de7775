import { withRoom } from '../../codec/column.js'
import { firstAtLeast } from '../../codec/search.js'
import { inSlices } from './slices.js'
import type { TermVector } from './vectors.js'

// The numbers that a term has for a topic.
/** Its count in labelled documents. */
export const LABELLED = 0
/** Its count from self-training, kept apart so that it can be dropped. */
export const GUESSED = 1
/** The learner's weight. */
export const FITTED = 2
export const FIELDS = 3

/** Rows have room to spare, and leave the places that they have outgrown. */
const ROOM_AN_ENTRY = 3

/** One entry more may move a long row, so this share of the table is kept free too. */
const SPARE_SHARE = 1 / 16

/** About a millisecond's worth of copying. */
const COPIED_ENTRIES = 1 << 15

type Entries = Pick<TermTable, 'topics' | 'values' | 'shapes'>

/**
 * What is known of each term: a row with an entry for each topic that has it, in the order of the topics' numbers.
 * A term's weights depend on its own row and the topics' totals alone, so a document changes only its own terms' rows.
 */
export class TermTable {
  /** By term. A row has room for a power of two of entries, and moves to the end when it outgrows that. */
  starts: Int32Array = new Int32Array(1024)
  lengths: Int32Array = new Int32Array(1024)
  /** By term: its count in all topics. */
  private counts = new Float64Array(1024)
  /** By entry: its topic, and its `FIELDS` numbers. */
  topics: Int32Array = new Int32Array(1024)
  values = new Float64Array(FIELDS * 1024)
  /** By entry: the square root of its count, and the logarithm or 0. Weighing reads these and little else. */
  shapes = new Float32Array(2 * 1024)
  /** By topic: the sum of its counts, and the terms that have an entry for it. */
  readonly totals: number[] = []
  readonly termsOf: number[][] = []
  entries = 0
  /** Every term from this number on has an empty row. */
  termLimit = 0
  private used = 0

  static ofCounts(counts: TermVector[]): TermTable {
    const table = new TermTable()
    for (const vector of counts) table.addVector(table.addTopic(), LABELLED, vector)
    return table
  }

  addTopic(): number {
    this.termsOf.push([])
    return this.totals.push(0) - 1
  }

  /** Makes room for about this many more entries, giving the event loop turns. Nothing may change the table meanwhile. */
  async reserve(entries: number): Promise<void> {
    const wanted = Math.ceil((1 + SPARE_SHARE) * this.used) + ROOM_AN_ENTRY * entries
    if (wanted <= this.topics.length) return
    const larger = this.largerThan(wanted)
    await inSlices(this.used, (from, to) => this.copyTo(larger, from, to), COPIED_ENTRIES)
    Object.assign(this, larger)
  }

  /** Returns the new value. */
  add(term: number, topic: number, field: number, amount: number): number {
    const entry = this.entryFor(term, topic)
    const value = (this.values[FIELDS * entry + field] += amount)
    if (field === FITTED) return value
    const count = this.countAt(entry)
    this.totals[topic] += amount
    this.counts[term] += amount
    this.shapes[2 * entry] = Math.sqrt(count)
    this.shapes[2 * entry + 1] = count > 0 ? Math.log(count) : 0
    return value
  }

  get(term: number, topic: number, field: number): number {
    const entry = this.entryFor(term, topic)
    return this.values[FIELDS * entry + field]
  }

  addVector(topic: number, field: number, { terms, values }: TermVector): void {
    for (let i = 0; i < terms.length; i++) this.add(terms[i], topic, field, values[i])
  }

  /** The labelled count and the guessed one together. */
  countAt(entry: number): number {
    return this.values[FIELDS * entry + LABELLED] + this.values[FIELDS * entry + GUESSED]
  }

  countOf(term: number): number {
    return term < this.termLimit ? this.counts[term] : 0
  }

  /** The sum of these fields, for each of a topic's terms where that is not 0. */
  vectorOf(topic: number, ...fields: number[]): TermVector {
    const all = this.termsOf[topic]
    const [terms, values] = [new Int32Array(all.length), new Float64Array(all.length)]
    let size = 0
    for (const term of all) {
      const entry = this.entryFor(term, topic)
      terms[size] = term
      for (const field of fields) values[size] += this.values[FIELDS * entry + field]
      size += +(values[size] !== 0)
    }
    return { terms: terms.subarray(0, size), values: values.subarray(0, size) }
  }

  /** It adds an empty one if need be. */
  entryFor(term: number, topic: number): number {
    if (term >= this.termLimit) {
      this.termLimit = term + 1
      this.starts = withRoom(this.starts, term + 1)
      this.lengths = withRoom(this.lengths, term + 1)
      if (this.counts.length < this.starts.length) {
        const counts = new Float64Array(this.starts.length)
        counts.set(this.counts)
        this.counts = counts
      }
    }
    const { topics } = this
    const start = this.starts[term]
    const end = start + this.lengths[term]
    const entry = firstAtLeast(topics, topic, start, end)
    return entry < end && topics[entry] === topic ? entry : this.insert(term, topic, entry - start)
  }

  private insert(term: number, topic: number, index: number): number {
    const length = this.lengths[term]++
    const from = this.starts[term]
    const isFull = (length & (length - 1)) === 0
    const start = isFull ? (this.starts[term] = this.allocate(2 * length || 1)) : from
    if (isFull) this.move(from, start, index)
    this.move(from + index, start + index + 1, length - index)
    const entry = start + index
    this.topics[entry] = topic
    for (let field = 0; field < FIELDS; field++) this.values[FIELDS * entry + field] = 0
    this.shapes[2 * entry] = this.shapes[2 * entry + 1] = 0
    this.termsOf[topic].push(term)
    this.entries++
    return entry
  }

  private move(from: number, to: number, entries: number): void {
    const { topics, values, shapes } = this
    // Most rows are too short to repay three native calls.
    for (let i = entries - 1; i >= 0; i--) {
      topics[to + i] = topics[from + i]
      shapes[2 * (to + i)] = shapes[2 * (from + i)]
      shapes[2 * (to + i) + 1] = shapes[2 * (from + i) + 1]
      for (let field = 0; field < FIELDS; field++)
        values[FIELDS * (to + i) + field] = values[FIELDS * (from + i) + field]
    }
  }

  private allocate(entries: number): number {
    if (this.used + entries > this.topics.length) {
      const larger = this.largerThan(this.used + entries)
      this.copyTo(larger, 0, this.used)
      Object.assign(this, larger)
    }
    this.used += entries
    return this.used - entries
  }

  private largerThan(entries: number): Entries {
    const room = Math.max(entries, 2 * this.topics.length)
    return { topics: new Int32Array(room), values: new Float64Array(FIELDS * room), shapes: new Float32Array(2 * room) }
  }

  private copyTo({ topics, values, shapes }: Entries, from: number, to: number): void {
    topics.set(this.topics.subarray(from, to), from)
    values.set(this.values.subarray(FIELDS * from, FIELDS * to), FIELDS * from)
    shapes.set(this.shapes.subarray(2 * from, 2 * to), 2 * from)
  }
}
