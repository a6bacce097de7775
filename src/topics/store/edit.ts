import { StoredCorrection, StoredDocument, StoredTrial, TopicCatalog, TopicTotals } from '#proto/topics'
import { ByteBuffer } from '../../codec/bytes.js'
import { firstAtLeast } from '../../codec/search.js'
import { appendVarint } from '../../codec/varint.js'
import { BYTES_ENCODER, DELETE, type Encoder, PUT, WriteBatch } from '../../engine/index.js'
import type { Correction } from '../model/corrections.js'
import { FIELDS, FITTED } from '../model/term-table.js'
import { MAX_TRIALS, type Trial } from '../model/trials.js'
import type { TermVector } from '../model/vectors.js'
import type { Bag } from '../text/bag.js'
import { appendBag } from './bags.js'
import type { BagsByTopic, Contents, Lesson } from './contents.js'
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
import type { Patch } from './patch.js'

/** One atomic change. It alters the contents in memory, and gathers the rows that do the same to the store. */
export class Edit {
  /** The topics whose counts have changed. */
  readonly topics = new Set<number>()
  /** How many documents came or went, and how many terms they had. */
  documents = 0
  work = 0
  /** The documents that `keep` was offered. */
  readonly offered: BagsByTopic = new Map()
  /** The filters take these up with the rest of the edit. One with no topics is deleted. */
  readonly corrections = new Map<number, Correction>()
  /** Terms that some topic no longer has. */
  private readonly lost: number[] = []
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

  /** `patch` is told of each change to a term, until `sweep` drops it. */
  constructor(
    readonly contents: Contents,
    public patch: Patch | undefined,
  ) {}

  /** Says that the change reaches beyond its terms' weights, so that the filters and calibration are to be made again. */
  sweep(): void {
    this.patch = undefined
  }

  add(term: number, topic: number, field: number, amount: number): void {
    const value = this.contents.table.add(term, topic, field, amount)
    this.usePrefix(FIELD_KINDS[field], topic)
    if (value === 0) this.batch.add(this.termRows, DELETE, term)
    else this.batch.add(this.termRows, PUT, term, value)
    this.patch?.note(term, amount, value)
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
    if (offered.size > 0) this.offered.set(topic, offered)
    this.usePrefix(DOCUMENT_KIND, topic)
    for (const hash of Float64Array.from(offered.keys()).sort()) {
      const at = firstAtLeast(kept, hash)
      if (at >= limit || kept[at] === hash) continue
      kept.splice(at, 0, hash)
      this.batch.add(this.keptRows, PUT, hash, offered.get(hash))
    }
    for (const hash of kept.splice(limit)) this.batch.add(this.keptRows, DELETE, hash)
  }

  dropKept(topic: number, hash: number): void {
    const { kept } = this.contents.topics[topic]
    const at = firstAtLeast(kept, hash)
    if (kept[at] !== hash) return
    kept.splice(at, 1)
    this.usePrefix(DOCUMENT_KIND, topic)
    this.batch.add(this.keptRows, DELETE, hash)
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
