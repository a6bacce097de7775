import { StoredCorrection, StoredDocument, StoredTrial } from '#proto/topics'
import { ByteBuffer } from '../../codec/bytes.js'
import { sumVarints } from '../../codec/varint.js'
import type { Rows } from '../../engine/index.js'
import { type Correction, Corrections } from '../model/corrections.js'
import { type Example, familiesOf } from '../model/examples.js'
import { TermTable } from '../model/term-table.js'
import { type Trial, tryUnseen } from '../model/trials.js'
import { Weigher } from '../model/weights.js'
import type { Bag } from '../text/bag.js'
import { Tokenizer } from '../text/tokenizer.js'
import type { Vocabulary } from '../text/vocabulary.js'
import { readBag } from './bags.js'
import {
  CORRECTION_KIND,
  DOCUMENT_KIND,
  FIELD_KINDS,
  fromZigzag,
  HASH_BYTES,
  ID_KIND,
  keyOf,
  TRIAL_KIND,
} from './layout.js'
import type { Catalog, Topic, TopicTotals } from './topic.js'
import type { TopicStore } from './topic-store.js'

/** A document, as words. */
export interface Lesson {
  id?: string
  bag: Bag
  topics: string[]
}

/** For some topics, documents by their hashes. */
export type BagsByTopic = Map<number, Map<number, Bag>>

/** Bounds the store, and the learner's memory and time, where there are many topics. */
const MAX_KEPT = 200_000

/** A model with less than this share of the documents did too much worse for its trials to count. */
const MIN_TRIED_SHARE = 0.4

/** A store's counts, held in memory, and the way to the rows that are not. An `Edit` changes both. */
export class Contents {
  readonly catalog: Catalog
  /** By their numbers in `table`: in the order of their names, and then any that have been added. */
  readonly topics: Topic[] = []
  readonly table = new TermTable()
  readonly weigher = new Weigher(this.table)
  /** The filters share these, so they change only as the filters take up an edit. */
  readonly corrections = new Corrections()
  readonly tokenizer: Tokenizer
  readonly vocabulary: Vocabulary
  /** False until a store of 0.1.0 is first changed. */
  hasTotalsRows: boolean
  private readonly numbers = new Map<string, number>()

  private constructor(readonly source: TopicStore) {
    this.tokenizer = new Tokenizer(source.language)
    this.vocabulary = this.tokenizer.vocabulary
    const { listed, ...catalog } = source.readCatalog()
    this.catalog = catalog
    this.hasTotalsRows = listed.length === 0
    this.source.forEachRow(keyOf(CORRECTION_KIND, ''), ({ values }, row) => {
      this.corrections.set(StoredCorrection.decode(values.copy(row)) as Correction)
    })
  }

  static async read(source: TopicStore): Promise<Contents> {
    const contents = new Contents(source)
    for (const totals of source.readTopics()) await contents.readTopic(totals)
    return contents
  }

  get documents(): number {
    return this.topics.reduce((sum, { documents }) => sum + documents, 0)
  }

  /** Labelled or self-trained. */
  get texts(): number {
    return this.topics.reduce((sum, { documents, selfTrained }) => sum + documents + selfTrained, 0)
  }

  get keptLimit(): number {
    return Math.min(this.catalog.keep, Math.ceil(MAX_KEPT / this.topics.length))
  }

  /** By topic, about how many times over its documents were learned. Only different ones are kept. */
  get copies(): number[] {
    const { keptLimit } = this
    return this.topics.map(
      ({ documents, kept }) => (kept.length < keptLimit && Math.round(documents / kept.length)) || 1,
    )
  }

  get isFitted(): boolean {
    return this.topics.some(({ fittedDocuments }) => fittedDocuments > 0)
  }

  /** Whether no kept document can stand for an unseen one, so that documents must be tried as they are learned. */
  get storesTrials(): boolean {
    return this.catalog.keep === 0 || this.isFitted
  }

  numberOf(name: string): number | undefined {
    return this.numbers.get(name)
  }

  addTopic(name: string): number {
    this.topics.push({ name, documents: 0, selfTrained: 0, fittedDocuments: 0, kept: [] })
    const topic = this.table.addTopic()
    this.numbers.set(name, topic)
    return topic
  }

  /** Tells the weigher of a change to a topic. */
  update(topic: number): void {
    const { fittedDocuments, documents } = this.topics[topic]
    this.weigher.update(topic)
    this.weigher.setFitted(topic, fittedDocuments && Math.min(1, fittedDocuments / documents))
  }

  readLesson(id: string): Lesson | undefined {
    const value = this.source.read(keyOf(ID_KIND, '', id))
    return value && this.lessonOf(id, value)
  }

  /** Every document that has an id. */
  forEachLesson(visit: (lesson: Lesson) => void): void {
    const prefix = keyOf(ID_KIND, '')
    this.source.forEachRow(prefix, ({ keys, values }, row) => {
      visit(this.lessonOf(keys.copy(row).toString('utf8', prefix.length), values.copy(row)))
    })
  }

  /** The kept documents. A topic's are not read if all of them are `atHand`. */
  async readExamples(atHand?: BagsByTopic): Promise<Example[]> {
    const examples: Example[] = []
    for (const [topic, { name, kept }] of this.topics.entries()) {
      const bags = atHand?.get(topic)
      if (bags && kept.every((hash) => bags.has(hash))) {
        for (const hash of kept) examples.push({ topic, hash, bag: bags.get(hash)! })
        continue
      }
      await this.source.forEachRowInTurns(keyOf(DOCUMENT_KIND, name), (rows, row) => {
        const { data, starts } = rows.values
        const bag = readBag(data, starts[row], starts[row + 1], this.vocabulary)
        examples.push({ topic, hash: hashIn(rows, row), bag })
      })
    }
    return examples
  }

  /** How the model does on documents that it has not seen. */
  async trials(atHand?: BagsByTopic): Promise<Trial[]> {
    if (!this.storesTrials) {
      const families = await familiesOf(await this.readExamples(atHand))
      return tryUnseen(this.weigher, families, this.documents, this.copies)
    }
    const trials: Trial[] = []
    const least = MIN_TRIED_SHARE * this.documents
    await this.source.forEachRowInTurns(keyOf(TRIAL_KIND, ''), ({ values }, row) => {
      const trial = StoredTrial.decode(values.copy(row))
      if (trial.documents >= least) trials.push(trial as unknown as Trial)
    })
    return trials
  }

  private async readTopic(totals: TopicTotals): Promise<void> {
    const { table, vocabulary } = this
    const topic = this.addTopic(totals.name)
    const { name, kept } = Object.assign(this.topics[topic], totals)
    for (const [field, kind] of FIELD_KINDS.entries()) {
      const prefix = keyOf(kind, name)
      await this.source.forEachRowInTurns(prefix, ({ keys, values }, row) => {
        const term = vocabulary.numberOf(keys.data, keys.starts[row] + prefix.length, keys.starts[row + 1])
        table.add(
          term,
          topic,
          field,
          fromZigzag(sumVarints(values.data.bytes, values.starts[row], values.starts[row + 1])),
        )
      })
    }
    await this.source.forEachRowInTurns(keyOf(DOCUMENT_KIND, name), (rows, row) => kept.push(hashIn(rows, row)))
    this.update(topic)
  }

  private lessonOf(id: string, value: Buffer): Lesson {
    const { words, topics } = StoredDocument.decode(value)
    return { id, bag: readBag(ByteBuffer.from(words), 0, words.length, this.vocabulary), topics }
  }
}

function hashIn({ keys }: Rows, row: number): number {
  return keys.data.bytes.readUIntBE(keys.starts[row + 1] - HASH_BYTES, HASH_BYTES)
}
