import { StoredCorrection, StoredDocument, StoredTrial, TopicCatalog, TopicTotals } from '#proto/topics'
import { ByteBuffer } from '../../codec/bytes.js'
import { withRoom } from '../../codec/column.js'
import { appendVarint } from '../../codec/varint.js'
import { BYTES_ENCODER, DELETE, type Encoder, PUT, WriteBatch } from '../../engine/index.js'
import type { Correction } from '../model/corrections.js'
import type { Evidence } from '../model/evidence.js'
import { FIELDS, FITTED } from '../model/term-table.js'
import { MAX_TRIALS, type Trial } from '../model/trials.js'
import type { TermVector } from '../model/vectors.js'
import type { Bag } from '../text/bag.js'
import { appendBag } from './bags.js'
import type { Contents, Lesson } from './contents.js'
import {
  CATALOG_KEY,
  CORRECTION_KIND,
  DOCUMENT_KIND,
  FIELD_KINDS,
  HASH_BYTES,
  ID_KIND,
  keyOf,
  toZigzag,
  TOTALS_KIND,
  TRIAL_KIND,
} from './layout.js'

/** One atomic change. It alters the contents in memory, and gathers the rows that do the same to the store. */
export class Edit {
  /** The terms whose rows have changed, with repeats, and the topics. */
  readonly terms: number[] = []
  readonly topics = new Set<number>()
  /** How many documents came or went, and how many terms they had. */
  documents = 0
  work = 0
  /** Whether the change reaches beyond its terms' weights. */
  isSweeping = false
  /** For each term that `weigh` has met: the place in `contents.rows` of its row's length, which the row follows. */
  readonly weighed = new Map<number, number>()
  /** Terms that some topic no longer has. */
  private readonly lost: number[] = []
  private rowsUsed = 0
  private readonly corrections = new Map<number, Correction>()
  private readonly batch = new WriteBatch()
  /** Of the rows being written: a kind and a topic. */
  private readonly prefix = new ByteBuffer()
  private prefixOf = { kind: '', topic: -1 }

  private readonly termRows: Encoder = {
    writeKey: (term: number, out) => {
      const { data, starts } = this.contents.vocabulary.terms
      out.append(this.prefix, 0, this.prefix.length)
      out.append(data, starts[term], starts[term + 1])
    },
    writeValue: (value: number, out) => appendVarint(out, toZigzag(value)),
  }

  private readonly keptRows: Encoder = {
    writeKey: (hash: number, out) => {
      out.append(this.prefix, 0, this.prefix.length)
      out.reserve(HASH_BYTES)
      out.length = out.bytes.writeUIntBE(hash, out.length, HASH_BYTES)
    },
    writeValue: (bag: Bag, out) => appendBag(out, bag, this.contents.vocabulary),
  }

  constructor(readonly contents: Contents) {}

  add(term: number, topic: number, field: number, amount: number): void {
    const value = this.contents.table.add(term, topic, field, amount)
    this.usePrefix(FIELD_KINDS[field], topic)
    if (value === 0) this.batch.add(this.termRows, DELETE, term)
    else this.batch.add(this.termRows, PUT, term, value)
    this.terms.push(term)
    if (value === 0 && field !== FITTED) this.lost.push(term)
  }

  addVector(topic: number, field: number, { terms, values }: TermVector, scale = 1): void {
    for (let i = 0; i < terms.length; i++) if (values[i] !== 0) this.add(terms[i], topic, field, scale * values[i])
    this.topics.add(topic)
  }

  clear(topic: number, field: number): void {
    this.addVector(topic, field, this.contents.table.vectorOf(topic, field), -1)
  }

  /** The learner sets a topic's words against the others, so they hold weights for words that may now be gone. */
  dropUnusedFits(): void {
    const { table } = this.contents
    for (const term of this.lost) {
      if (table.countOf(term) > 0) continue
      for (let entry = table.starts[term]; entry < table.starts[term] + table.lengths[term]; entry++) {
        const weight = table.values[FIELDS * entry + FITTED]
        if (weight !== 0) this.add(term, table.topics[entry], FITTED, -weight)
      }
    }
  }

  /** Keeps, of the topic's documents and those `offered`, the `limit` with the lowest hashes. */
  keep(topic: number, limit: number, offered = new Map<number, Bag>()): void {
    const { kept } = this.contents.topics[topic]
    this.usePrefix(DOCUMENT_KIND, topic)
    for (const hash of Float64Array.from(offered.keys()).sort()) {
      const at = placeOf(hash, kept)
      if (at >= limit || kept[at] === hash) continue
      kept.splice(at, 0, hash)
      this.batch.add(this.keptRows, PUT, hash, offered.get(hash))
    }
    for (const hash of kept.splice(limit)) this.batch.add(this.keptRows, DELETE, hash)
  }

  dropKept(topic: number, hash: number): void {
    const { kept } = this.contents.topics[topic]
    const at = placeOf(hash, kept)
    if (kept[at] !== hash) return
    kept.splice(at, 1)
    this.usePrefix(DOCUMENT_KIND, topic)
    this.batch.add(this.keptRows, DELETE, hash)
  }

  /** For when the counts are final. It keeps the rows, which the filters will need. */
  weigh(bag: Bag): Evidence {
    const { weigher } = this.contents
    return weigher.weighBag(bag, (term, length) => {
      if (this.weighed.has(term)) return
      const rows = (this.contents.rows = withRoom(this.contents.rows, this.rowsUsed + 1 + length))
      const { row } = weigher
      const place = this.rowsUsed
      this.weighed.set(term, place)
      rows[place] = length
      for (let i = 0; i < length; i++) rows[place + 1 + i] = row[i]
      this.rowsUsed += 1 + length
    })
  }

  /** A document with no topics is deleted. */
  putLesson({ id, bag, topics }: Lesson): void {
    const key = keyOf(ID_KIND, '', id)
    if (topics.length === 0) return this.putRow(key, false)
    const words = new ByteBuffer(12 * bag.size)
    appendBag(words, bag, this.contents.vocabulary)
    this.putRow(key, StoredDocument.encode({ words: words.contents(), topics }).finish())
  }

  /** So is a correction. */
  putCorrection(correction: Correction): void {
    const key = keyOf(CORRECTION_KIND, '', String(correction.hash))
    this.putRow(key, correction.topics.length > 0 && StoredCorrection.encode(correction).finish())
    this.corrections.set(correction.hash, correction)
  }

  dropCorrections(name: string): void {
    for (const [hash, committed] of this.contents.corrections.byHash) {
      const correction = this.corrections.get(hash) ?? committed
      const topics = correction.topics.filter((other) => other !== name)
      if (topics.length < correction.topics.length) this.putCorrection({ ...correction, topics })
    }
  }

  addTrials(trials: Trial[]): void {
    const { documents } = this.contents
    for (const trial of trials) {
      const key = keyOf(TRIAL_KIND, '', String(this.contents.catalog.trials++ % MAX_TRIALS))
      this.putRow(key, StoredTrial.encode({ ...trial, documents }).finish())
    }
  }

  clearTrials(): void {
    const { catalog } = this.contents
    for (let number = 0; number < Math.min(catalog.trials, MAX_TRIALS); number++) {
      this.putRow(keyOf(TRIAL_KIND, '', String(number)), false)
    }
    catalog.trials = 0
  }

  /** A topic with no documents is no more. */
  async commit(): Promise<void> {
    const { catalog, topics, source, hasTotalsRows } = this.contents
    for (const topic of hasTotalsRows ? this.topics : topics.keys()) {
      const totals = topics[topic]
      this.putRow(keyOf(TOTALS_KIND, totals.name), totals.documents > 0 && TopicTotals.encode(totals).finish())
    }
    this.contents.hasTotalsRows = true
    catalog.generation++
    this.putRow(CATALOG_KEY, TopicCatalog.encode(catalog).finish())
    await source.store.write(this.batch, false)
    for (const correction of this.corrections.values()) this.contents.corrections.set(correction)
  }

  private putRow(key: Buffer, value: Uint8Array | false): void {
    this.batch.add(BYTES_ENCODER, value ? PUT : DELETE, key, value || undefined)
  }

  private usePrefix(kind: string, topic: number): void {
    if (kind === this.prefixOf.kind && topic === this.prefixOf.topic) return
    this.prefixOf = { kind, topic }
    this.prefix.length = 0
    this.prefix.appendArray(keyOf(kind, this.contents.topics[topic].name))
  }
}

/** The first place in a rising list that holds this number or a higher one. */
function placeOf(number: number, list: number[]): number {
  let low = 0
  for (let high = list.length; low < high;) {
    const middle = (low + high) >> 1
    if (list[middle] < number) low = middle + 1
    else high = middle
  }
  return low
}
