import type { StoreOptions } from '../engine/index.js'
import type { JobOptions } from '../runtime/job.js'
import { ignore, Serial } from '../runtime/serial.js'
import { notOpen } from './checks.js'
import { Classifier } from './classifier.js'
import { filterBytes, type SavedFilters } from './model/saved-filters.js'
import type { Knowledge } from './store/knowledge.js'
import { TopicStore } from './store/topic-store.js'
import { wordsByTerm } from './text/prepare.js'

/** A run of small changes is published no more often than this. */
const PUBLISH_MILLISECONDS = 1000

export interface WordWeight {
  /** Which word it is, where several were looked up at once. */
  word?: string
  topic: string
  /** At most 1. It is 0 where the word says too little about the topic, and negative where it speaks against it. */
  weight: number
}

/** An open topic store. It publishes the filters as they change, and a reader loads the counts only if it must. */
export class Session {
  closed = false
  private knowledge: Knowledge | undefined
  private latest: Classifier | undefined
  private publishedAt = -Infinity
  private published: Pick<SavedFilters, 'generation' | 'filters'> | undefined
  private timer: NodeJS.Timeout | undefined
  private readonly changes = new Serial()

  private constructor(
    readonly source: TopicStore,
    private readonly opening: SavedFilters | undefined,
  ) {
    this.published = opening && { ...opening }
  }

  /** A reader that follows on from `earlier` takes what was last published, though the counts may have moved on. */
  static async open(
    location: string,
    options: StoreOptions & { language?: string },
    earlier?: Session,
  ): Promise<Session> {
    const source = await TopicStore.open(location, options)
    try {
      const saved = source.readFilters()
      const { generation } = source.readCatalog()
      const isUsable =
        saved && (saved.generation === generation || saved.generation >= (earlier?.saved.generation ?? Infinity))
      const session = new Session(source, isUsable ? saved : undefined)
      session.latest = earlier?.latest
      if (!isUsable || !source.store.readOnly) await session.loadKnowledge()
      return session
    } catch (error) {
      await source.store.close()
      throw error
    }
  }

  get classifier(): Classifier {
    const { filters } = this.saved
    if (this.latest?.filters !== filters) this.latest = new Classifier(filters, this.source.language, this.latest)
    return this.latest
  }

  get filterBytes(): number {
    return filterBytes(this.saved.filters)
  }

  get saved(): SavedFilters {
    return this.knowledge?.saved ?? this.opening!
  }

  lookup(text: string): WordWeight[] {
    const { classifier, source } = this
    const words = wordsByTerm(text, source.language)
    return [...words].flatMap(([term, word]) => {
      const weights = classifier.weighTerm(term)
      return classifier.filters.topics
        .map((topic, lane) => ({ topic, weight: weights[lane], count: source.countOf(topic, term) }))
        .filter(({ count }) => count > 0)
        .sort((a, b) => b.weight - a.weight || b.count - a.count)
        .map(({ topic, weight }) => ({ ...(words.size > 1 && { word }), topic, weight }))
    })
  }

  /** Runs changes one at a time, in the order asked for. */
  change<T>(work: (knowledge: Knowledge) => Promise<T>): Promise<T> {
    if (this.closed) return Promise.reject(notOpen())
    return this.changes.run(async () => {
      this.source.store.checkWritable()
      if (this.knowledge!.isSpoiled) await this.loadKnowledge()
      const result = await work(this.knowledge!)
      if (!this.isPublished) await this.publishSoon()
      return result
    })
  }

  /** Publishes the filters of all earlier changes. */
  flush(): Promise<void> {
    return this.changes.run(() => this.publish())
  }

  /** Filters that are patched, or older than the counts, are replaced too, since they may hold what was removed. */
  compact(options: JobOptions): Promise<void> {
    return this.changes.run(async () => {
      await this.publishTidily()
      await this.source.store.compact(options)
    })
  }

  async close(): Promise<void> {
    this.closed = true
    this.source.store.beginClosing()
    try {
      await this.changes.run(() => this.publishTidily())
    } finally {
      await this.source.store.close()
    }
  }

  private get isPublished(): boolean {
    const { generation, filters } = this.saved
    if (generation === 0 || this.source.store.readOnly) return true
    return generation === this.published?.generation && filters === this.published.filters
  }

  /** Patched filters wait for a timer, so that learning one document does not wait for the disk. */
  private async publishSoon(): Promise<void> {
    const wait = this.publishedAt + PUBLISH_MILLISECONDS - performance.now()
    // The change is committed, so it must not be reported as failed. `close` publishes again, and reports that.
    if (wait <= 0 && this.saved.filters.recent.bytes === 0) await this.publish().catch(ignore)
    else
      this.timer ??= setTimeout(
        () => void this.flush().catch(ignore),
        Math.max(wait, PUBLISH_MILLISECONDS / 10),
      ).unref()
  }

  private async publishTidily(): Promise<void> {
    await this.knowledge?.tidy()
    await this.publish()
  }

  private async publish(): Promise<void> {
    clearTimeout(this.timer)
    this.timer = undefined
    if (this.isPublished) return
    await this.source.publish(this.saved)
    this.published = { ...this.saved }
    this.publishedAt = performance.now()
  }

  private async loadKnowledge(): Promise<void> {
    const { Knowledge } = await import('./store/knowledge.js')
    this.knowledge = await Knowledge.read(this.source, this.knowledge ? undefined : this.opening)
  }
}
