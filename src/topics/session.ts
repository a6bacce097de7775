import { ignore, Serial } from '../engine/serial.js'
import type { StoreOptions } from '../engine/store.js'
import type { JobOptions } from '../engine/task.js'
import { Classifier } from './classifier.js'
import { notOpen } from './checks.js'
import { filterBytes } from './model/filters.js'
import type { Snapshot } from './model/snapshot.js'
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
  readonly source: TopicStore
  closed = false
  private knowledge: Knowledge | undefined
  /** Undefined from a change until the filters are next needed. */
  private snapshot: Snapshot | undefined
  private latest: Classifier | undefined
  private published: boolean
  private publishedAt = -Infinity
  private timer: NodeJS.Timeout | undefined
  private readonly changes = new Serial()

  private constructor(source: TopicStore) {
    this.source = source
    this.snapshot = source.readSnapshot()
    this.published = this.snapshot !== undefined || source.store.readOnly || source.readCatalog().generation === 0
  }

  static async open(location: string, options: StoreOptions & { language?: string }): Promise<Session> {
    const source = await TopicStore.open(location, options)
    try {
      const session = new Session(source)
      if (!session.snapshot) await session.loadKnowledge()
      return session
    } catch (error) {
      await source.store.close()
      throw error
    }
  }

  get classifier(): Classifier {
    const { filters } = this.currentSnapshot()
    if (this.latest?.filters !== filters) this.latest = new Classifier(filters, this.source.language, this.latest)
    return this.latest
  }

  get filterBytes(): number {
    return filterBytes(this.currentSnapshot().filters)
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
      this.source.store.writer.health.check()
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
      await this.source.compact(options)
    })
  }

  async close(): Promise<void> {
    this.closed = true
    try {
      await this.flush()
    } finally {
      await this.source.store.close()
    }
  }

  private async noteChange(): Promise<void> {
    this.snapshot = undefined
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
    await this.source.publish(this.currentSnapshot())
    this.published = true
    this.publishedAt = performance.now()
  }

  private currentSnapshot(): Snapshot {
    return (this.snapshot ??= this.knowledge!.buildSnapshot())
  }

  private async loadKnowledge(): Promise<Knowledge> {
    return (this.knowledge ??= new (await import('./store/knowledge.js')).Knowledge(this.source))
  }
}
