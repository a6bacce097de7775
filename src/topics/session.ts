import type { StoreOptions } from '../engine/index.js'
import type { JobOptions } from '../runtime/job.js'
import { ignore, Serial } from '../runtime/serial.js'
import { notOpen } from './checks.js'
import { Classifier } from './classifier.js'
import { filterBytes } from './model/filters.js'
import type { SavedFilters } from './model/saved-filters.js'
import type { Knowledge } from './store/knowledge.js'
import { TopicStore } from './store/topic-store.js'
import { prepare } from './text/prepare.js'

/** A run of small changes rebuilds and publishes the filters no more often than this. */
const PUBLISH_MILLISECONDS = 1000

export interface WordWeight {
  topic: string
  /** At most 1. It is 0 where the word says too little about the topic, and negative where it speaks against it. */
  weight: number
}

/** An open topic store. It keeps the filters in step with the counts, and loads the counts only to change them. */
export class Session {
  closed = false
  private knowledge: Knowledge | undefined
  /** Undefined from a change until the filters are next needed. */
  private saved: SavedFilters | undefined
  private latest: Classifier | undefined
  private published: boolean
  private publishedAt = -Infinity
  private timer: NodeJS.Timeout | undefined
  private readonly changes = new Serial()

  private constructor(readonly source: TopicStore) {
    this.saved = source.readFilters()
    this.published = this.saved !== undefined || source.store.readOnly || source.readCatalog().generation === 0
  }

  static async open(location: string, options: StoreOptions & { language?: string }): Promise<Session> {
    const source = await TopicStore.open(location, options)
    try {
      const session = new Session(source)
      if (!session.saved) await session.loadKnowledge()
      return session
    } catch (error) {
      await source.store.close()
      throw error
    }
  }

  get classifier(): Classifier {
    const { filters } = this.currentFilters()
    if (this.latest?.filters !== filters) this.latest = new Classifier(filters, this.source.language, this.latest)
    return this.latest
  }

  get filterBytes(): number {
    return filterBytes(this.currentFilters().filters)
  }

  lookup(word: string): WordWeight[] {
    const { classifier, source } = this
    const terms = prepare(word, source.language)
    const weights = classifier.weigh(word)
    return classifier.filters.topics
      .map((topic, lane) => {
        const count = terms.reduce((sum, term) => sum + source.countOf(topic, term), 0)
        return { topic, weight: weights[lane], count }
      })
      .filter(({ count }) => count > 0)
      .sort((a, b) => b.weight - a.weight || b.count - a.count)
      .map(({ topic, weight }) => ({ topic, weight }))
  }

  /** Runs changes one at a time, in the order asked for. */
  change<T>(work: (knowledge: Knowledge) => Promise<T>): Promise<T> {
    if (this.closed) return Promise.reject(notOpen())
    return this.changes.run(async () => {
      this.source.store.checkWritable()
      const knowledge = await this.loadKnowledge()
      const { generation } = knowledge.catalog
      const result = await work(knowledge)
      if (knowledge.catalog.generation !== generation) await this.noteChange()
      return result
    })
  }

  /** Publishes the filters of all earlier changes. */
  flush(): Promise<void> {
    return this.changes.run(() => this.publish())
  }

  /** Filters that are older than the counts are replaced too, since they may hold what was removed. */
  compact(options: JobOptions): Promise<void> {
    return this.changes.run(async () => {
      await this.publish()
      await this.source.store.compact(options)
    })
  }

  async close(): Promise<void> {
    this.closed = true
    this.source.store.beginClosing()
    try {
      await this.flush()
    } finally {
      await this.source.store.close()
    }
  }

  private async noteChange(): Promise<void> {
    this.saved = undefined
    this.published = false
    const wait = this.publishedAt + PUBLISH_MILLISECONDS - performance.now()
    // The change is committed, so it must not be reported as failed. `close` publishes again, and reports that.
    if (wait <= 0) await this.publish().catch(ignore)
    else this.timer ??= setTimeout(() => void this.flush().catch(ignore), wait).unref()
  }

  private async publish(): Promise<void> {
    clearTimeout(this.timer)
    this.timer = undefined
    if (this.published) return
    await this.source.publish(this.currentFilters())
    this.published = true
    this.publishedAt = performance.now()
  }

  private currentFilters(): SavedFilters {
    return (this.saved ??= this.knowledge!.buildSavedFilters())
  }

  private async loadKnowledge(): Promise<Knowledge> {
    return (this.knowledge ??= new (await import('./store/knowledge.js')).Knowledge(this.source))
  }
}
