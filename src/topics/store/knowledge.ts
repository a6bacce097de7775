import { setImmediate } from 'node:timers/promises'
import type { Store } from '../../engine/index.js'
import { aborted, StoreError } from '../../errors.js'
import type { Job, JobOptions } from '../../runtime/job.js'
import { checkedTopic, type Documents, topicName } from '../document.js'
import { buildFilters } from '../model/filters.js'
import type { SavedFilters } from '../model/saved-filters.js'
import { EMPTY, only, type TermVector, VectorSum } from '../model/vectors.js'
import { blendedWeights } from '../model/weights.js'
import { Tokenizer } from '../text/tokenizer.js'
import { Changes } from './changes.js'
import { DocumentCounts } from './document-counts.js'
import { readSample, readTopic } from './reading.js'
import { emptyTopic, type Topic, type TopicList } from './topic.js'
import type { TopicStore } from './topic-store.js'

export interface LearnOptions extends JobOptions {
  /** Learn only the words that make up more than this share of a text. Default 0; the paper suggests 0.01. */
  minWeight?: number
}

export interface Learned {
  documents: number
  /** Documents with no words to learn. */
  skipped: number
}

interface Gathered extends Learned {
  gathered: Map<string, DocumentCounts>
}

export interface TopicRetraining {
  backend: 'linear'
  device: 'cpu'
  /** The error on held-out documents, from 0 to 1, without the new weights and with them. */
  before: number
  after: number
  adopted: boolean
}

/** Bounds the store, and the learner's memory and time, where there are many topics. */
const MAX_KEPT = 200_000

const PROGRESS_DOCUMENTS = 1000

/** The store's counts, held in memory, and every change to them. Changes must not overlap. */
export class Knowledge {
  catalog: TopicList
  /** In the order of their names, so that the filters do not depend on the order of learning. */
  private topics: Topic[]
  private readonly store: Store
  private readonly tokenizer: Tokenizer
  private readonly sum = new VectorSum()

  constructor(private readonly source: TopicStore) {
    this.store = source.store
    this.tokenizer = new Tokenizer(source.language)
    this.catalog = source.readCatalog()
    this.topics = this.catalog.topics.map((totals) => readTopic(this.store, totals, this.tokenizer.vocabulary))
  }

  async learn(documents: Documents, keep = this.catalog.keep, options: LearnOptions): Promise<Learned> {
    const { gathered, ...learned } = await this.gather(documents, keep, options)
    if (learned.documents === 0 && keep === this.catalog.keep) return learned
    const erases = this.topics.some(({ kept }) => kept.length > keep)
    const known = new Set(this.topics.map(({ name }) => name))
    const added = [...gathered.keys()].filter((name) => !known.has(name)).map(emptyTopic)
    const limit = Math.min(keep, Math.ceil(MAX_KEPT / (known.size + added.length)))
    const topics = [...this.topics, ...added].map((topic) => {
      const counted = gathered.get(topic.name)
      if (!counted) return topic.kept.length > limit ? { ...topic, kept: topic.kept.slice(0, limit) } : topic
      const kept = [...new Set([...topic.kept, ...counted.sample.keys()])].sort((a, b) => a - b).slice(0, limit)
      return { ...topic, documents: topic.documents + counted.documents, counts: counted.addTo(topic.counts), kept }
    })
    const commit = (): Promise<void> => this.commit(topics, { keep }, gathered)
    await (erases ? this.source.erase(commit) : commit())
    return learned
  }

  async learnGuesses(documents: Documents, minWeight?: number): Promise<void> {
    const { gathered } = await this.gather(documents, 0, { minWeight })
    const topics = this.topics.map((topic) => {
      const counted = gathered.get(topic.name)
      if (!counted) return topic
      return { ...topic, selfTrained: topic.selfTrained + counted.documents, guesses: counted.addTo(topic.guesses) }
    })
    await this.commit(topics)
  }

  async forgetGuesses(): Promise<void> {
    const topics = this.topics.map((topic) => ({ ...topic, selfTrained: 0, guesses: EMPTY }))
    await this.source.erase(() => this.commit(this.withoutUnusedFits(topics)))
  }

  async remove(name: string): Promise<void> {
    const others = this.topics.filter((topic) => topic.name !== topicName(name))
    if (others.length === this.topics.length) {
      throw new StoreError('LEARNED_UNKNOWN_CLASS', `there is no topic called "${name}"`)
    }
    await this.source.erase(() => this.commit(this.withoutUnusedFits(others)))
  }

  async retrain({ stop, onProgress }: Job): Promise<TopicRetraining> {
    const { topics, catalog } = this
    const { vocabulary } = this.tokenizer
    const report = { backend: 'linear', device: 'cpu', adopted: false } as const
    if (!topics.some(({ kept }) => kept.length > 1)) {
      const cause = catalog.keep === 0 ? 'this store keeps none' : 'no topic has two different ones'
      throw new StoreError('LEVEL_NOT_SUPPORTED', `retraining needs documents, and ${cause}`)
    }
    if (catalog.fittedGeneration === catalog.generation) {
      return { ...report, before: catalog.fittedError, after: catalog.fittedError }
    }
    onProgress?.({ stage: 'fitting', done: 0 })
    const samples = topics.map(({ name }) => readSample(this.store, name, vocabulary))
    const counts = topics.map((topic) => this.allCounts(topic))
    const input = { samples, counts, hashes: vocabulary.hashes, vocabularySize: vocabulary.size }
    const { retrainTask } = await import('../model/retrain.js')
    const { before, after, fitted } = await this.store.pool.run(retrainTask, { ...input, stop })
    if (!fitted) return { ...report, before, after }
    const refitted = topics.map((topic, n) => ({ ...topic, fitted: fitted[n], fittedDocuments: topic.documents }))
    await this.commit(refitted, { fittedGeneration: catalog.generation + 1, fittedError: after })
    return { ...report, before, after, adopted: true }
  }

  buildSavedFilters(): SavedFilters {
    const { vocabulary } = this.tokenizer
    const evidence = this.topics.map((topic) => ({
      counts: this.allCounts(topic),
      fitted: topic.fitted,
      fittedShare: topic.fittedDocuments / topic.documents,
    }))
    const names = this.topics.map(({ name }) => name)
    const counts = evidence.map(({ counts }) => counts)
    const filters = buildFilters(names, counts, blendedWeights(evidence, vocabulary.size), vocabulary.hashes)
    return { generation: this.catalog.generation, filters }
  }

  /** Reads documents, and changes nothing. */
  private async gather(
    documents: Documents,
    keep: number,
    { minWeight = 0, signal, onProgress }: LearnOptions,
  ): Promise<Gathered> {
    const { tokenizer } = this
    const gathered = new Map<string, DocumentCounts>()
    let done = 0
    let skipped = 0
    for await (const document of documents) {
      if (signal?.aborted) throw aborted()
      const topic = checkedTopic(document, ++done)
      const bag = tokenizer.readText(document.text).select(minWeight)
      if (bag.size === 0) skipped++
      else {
        if (!gathered.has(topic)) gathered.set(topic, new DocumentCounts(tokenizer.vocabulary, this.sum, keep))
        gathered.get(topic)!.add(bag)
      }
      if (done % PROGRESS_DOCUMENTS !== 0) continue
      onProgress?.({ stage: 'learning', done })
      // A source that never waits would keep timers and signals from running.
      await setImmediate()
    }
    return { gathered, documents: done - skipped, skipped }
  }

  private allCounts({ counts, guesses }: Topic): TermVector {
    if (guesses.terms.length === 0) return counts
    return this.sum.reserve(this.tokenizer.vocabulary.size).addVector(counts).addVector(guesses).take()
  }

  /** The learner sets a topic's words against the others, so they hold weights for words that may now be gone. */
  private withoutUnusedFits(topics: Topic[]): Topic[] {
    const used = new VectorSum(this.tokenizer.vocabulary.size)
    for (const topic of topics) used.addVector(this.allCounts(topic))
    return topics.map((topic) => ({ ...topic, fitted: only(topic.fitted, (term) => used.at(term) > 0) }))
  }

  /** Writes what differs from the present topics in one atomic batch, and only then takes the new ones up. */
  private async commit(
    topics: Topic[],
    changes?: Partial<TopicList>,
    gathered?: Map<string, DocumentCounts>,
  ): Promise<void> {
    const { vocabulary } = this.tokenizer
    topics.sort((a, b) => (a.name < b.name ? -1 : 1))
    const catalog = { ...this.catalog, ...changes, topics, generation: this.catalog.generation + 1 }
    const batch = new Changes(vocabulary, this.sum)
    const earlier = new Map(this.topics.map((topic) => [topic.name, topic]))
    for (const topic of topics) {
      batch.replace(earlier.get(topic.name) ?? emptyTopic(topic.name), topic, gathered?.get(topic.name)?.sample)
      earlier.delete(topic.name)
    }
    for (const removed of earlier.values()) batch.replace(removed, emptyTopic(removed.name))
    await this.store.write(batch.finish(catalog), false)
    this.topics = topics
    this.catalog = catalog
  }
}
