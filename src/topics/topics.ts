import type { StoreOptions } from '../engine/index.js'
import { aborted, checkLocation, wholeNumber } from '../errors.js'
import { untilAborted } from '../runtime/abortable.js'
import type { JobOptions } from '../runtime/job.js'
import { ignore, Serial } from '../runtime/serial.js'
import { checked, checkShare, checkText, notOpen } from './checks.js'
import type { Classification, ClassifyOptions, Explanation } from './classifier.js'
import type { ServeOptions } from './consumer.js'
import type { Document, DocumentId, Documents } from './document.js'
import type { Evaluation } from './evaluate.js'
import type { LabelledOptions } from './input/labelled.js'
import type { TextSource } from './input/lines.js'
import type { SelfTraining } from './self-training.js'
import type { Session, WordWeight } from './session.js'
import type { Knowledge, TopicRetraining, Unlearned } from './store/knowledge.js'
import type { Learned, LearnOptions } from './store/lessons.js'
import type { TopicTotals } from './store/topic.js'
import type { LineOptions } from './stream.js'

export interface TopicsOptions extends StoreOptions {
  /** An ISO 639-1 code, or `none` for no stemming or stop words. A new store defaults to `en`; it cannot change. */
  language?: string
  /** The most documents to keep of each topic, as bags of words, for `retrain`. Stored by `learn`. Default 5,000. */
  keep?: number
}

export interface TopicStats {
  language: string
  keep: number
  filterBytes: number
  topics: TopicTotals[]
}

/** Classifies text with per-topic Bloom filters. It loads the rest of its code as that is needed. */
export class Topics {
  private readonly options: TopicsOptions
  private session: Session | undefined
  /** Aborted from `close` until the next `open`. */
  private closing = new AbortController()
  private readonly lifecycle = new Serial()

  constructor(
    readonly location: string,
    options: TopicsOptions = {},
  ) {
    checkLocation(location)
    if (options.keep !== undefined) wholeNumber('keep', options.keep, 0, 2 ** 31)
    this.options = options
  }

  /** The calls that return a promise open the store themselves, unless it has been closed. */
  async open(): Promise<void> {
    if (this.closing.signal.aborted) this.closing = new AbortController()
    await this.opened()
  }

  /** Waits for the changes already asked for, but aborts calls that are reading an async source. */
  close(): Promise<void> {
    this.closing.abort()
    return this.lifecycle.run(async () => {
      const { session } = this
      this.session = undefined
      await session?.close()
    })
  }

  /** Learns all of the documents or, if anything fails, none. One with a known `id` replaces the earlier one. */
  async learn(given: Document | Documents, options: LearnOptions = {}): Promise<Learned> {
    checkShare('minWeight', options.minWeight)
    const documents = isMany(given) ? given : [given]
    // Only a source that can keep `close` waiting is cut off by it.
    const isAsync = Symbol.asyncIterator in Object(documents)
    const source = isAsync ? untilAborted(documents, this.orClosing(options.signal)) : documents
    return this.change((knowledge) => knowledge.learn(source, this.options.keep, options))
  }

  /** Takes back the documents that have these ids. */
  async unlearn(ids: DocumentId | Iterable<DocumentId>): Promise<Unlearned> {
    const list = typeof ids === 'object' && isMany(ids) ? [...ids] : [ids]
    return this.change((knowledge) => knowledge.unlearn(list))
  }

  classify(text: string, options: ClassifyOptions = {}): Classification {
    return this.current.classifier.classify(checkText(text), checked(options))
  }

  /** As `classify`, with the words that decided. */
  explain(text: string, options: ClassifyOptions = {}): Explanation {
    const { classifier } = this.current
    return classifier.decideText(checkText(text), { ...checked(options), json: false, explain: true }) as Explanation
  }

  /** The topics whose documents have the word, strongest first. Several words are answered for in turn. */
  lookup(word: string): WordWeight[] {
    return this.current.lookup(checkText(word))
  }

  stats(): TopicStats {
    const { source, filterBytes } = this.current
    const { keep } = source.readCatalog()
    return { language: source.language.code, keep, filterBytes, topics: source.readTopics() }
  }

  /** Forgets a topic, and erases its words and documents from the disk. */
  async remove(topic: string): Promise<void> {
    await this.change((knowledge) => knowledge.remove(topic))
  }

  /** Fits weights to the kept documents in a worker, and adopts them if they do better on some that are held out. */
  async retrain(options: JobOptions = {}): Promise<TopicRetraining> {
    return this.change((knowledge, { source }) => source.store.job(options, (job) => knowledge.retrain(job)))
  }

  async test(documents: Documents, options: ClassifyOptions & { signal?: AbortSignal } = {}): Promise<Evaluation> {
    const { minScore = 0, rule, minWeight } = checked(options)
    const unlimited = { rule, minWeight }
    const source = untilAborted(documents, this.orClosing(options.signal))
    await this.opened()
    const { evaluate } = await import('./evaluate.js')
    return evaluate(source, (text) => this.current.classifier.decideText(text, unlimited), minScore)
  }

  /**
   * For each line of a file (`-` is stdin) or a stream, a line of `topic<TAB>score` or of JSON, yielded as soon as that
   * line has arrived. With `textColumn`, the source's records with their answers added.
   */
  async *classifyLines(source: string | TextSource, options: LineOptions = {}): AsyncGenerator<string> {
    const signal = this.orClosing(options.signal)
    await this.opened()
    const { answerLines } = await import('./stream.js')
    try {
      yield* answerLines(source, () => this.current, { ...checked(options), signal })
    } catch (error) {
      // Closing also fails the work in hand, in ways of its own.
      throw signal.aborted ? aborted() : error
    }
  }

  /** Returns a classifier that learns from its own confident answers. */
  async selfTraining(options: ClassifyOptions = {}): Promise<SelfTraining> {
    const session = await this.opened()
    const { SelfTraining } = await import('./self-training.js')
    return new SelfTraining(session, checked(options))
  }

  /** Drops all that self-training has learned, and erases it from the disk. */
  async forgetSelfTraining(): Promise<void> {
    await this.change((knowledge) => knowledge.forgetGuesses())
  }

  /** Answers a Redis stream as a member of a consumer group, until `signal` aborts. */
  async serve(options: ServeOptions): Promise<void> {
    const signal = this.orClosing(options.signal)
    let session = await this.opened()
    const { serve } = await import('./serve.js')
    if (options.learn || options.selfTrain) session.source.store.checkWritable()
    const current = async (): Promise<Session> => {
      const warn = ({ message }: Error): void => options.onWarning?.(`${message}; keeping the filters in use`)
      if (!signal.aborted) await this.refresh().catch(warn)
      return (session = this.session ?? session)
    }
    await serve(current, { ...checked(options), signal })
    if (!options.signal?.aborted) throw aborted()
  }

  /** Merges the store's files, and drops from them all that was removed or forgotten. */
  async compact(options: JobOptions = {}): Promise<void> {
    await this.inTurn((session) => session.compact(options))
  }

  /** Publishes all earlier changes now, for readers to `refresh`. That happens anyway within a second, and at `close`. */
  async flush(): Promise<void> {
    await (await this.opened()).flush()
  }

  /** In a read-only instance, takes up whatever a writer has published since. */
  refresh(): Promise<void> {
    return this.lifecycle.run(async () => {
      const old = this.current
      if (!this.options.readOnly || !old.source.hasChanged()) return
      this.session = await this.openSession(old)
      await old.close().catch(ignore)
    })
  }

  private get current(): Session {
    if (this.session) return this.session
    throw notOpen()
  }

  /** `first` is called before any later `close` can begin. */
  private async opened(first?: (session: Session) => void): Promise<Session> {
    if (this.closing.signal.aborted) throw notOpen()
    return this.lifecycle.run(async () => {
      this.session ??= await this.openSession()
      first?.(this.session)
      return this.session
    })
  }

  private change<T>(work: (knowledge: Knowledge, session: Session) => Promise<T>): Promise<T> {
    return this.inTurn((session) => session.change((knowledge) => work(knowledge, session)))
  }

  private inTurn<T>(start: (session: Session) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => void this.opened((session) => resolve(start(session))).catch(reject))
  }

  /** Always a signal of its own: Node warns when one has many listeners. */
  private orClosing(signal: AbortSignal | undefined): AbortSignal {
    return AbortSignal.any(signal ? [signal, this.closing.signal] : [this.closing.signal])
  }

  private async openSession(earlier?: Session): Promise<Session> {
    return (await import('./session.js')).Session.open(this.location, this.options, earlier)
  }
}

function isMany(given: unknown): given is Iterable<unknown> | AsyncIterable<unknown> {
  return Symbol.iterator in Object(given) || Symbol.asyncIterator in Object(given)
}

/** The documents of TSV, CSV, JSON or fastText files, gzipped or not, or of folders with a folder a topic. */
export async function* readLabelled(paths: string | string[], options?: LabelledOptions): AsyncGenerator<Document> {
  const { readBatches } = await import('./input/labelled.js')
  for await (const documents of readBatches([paths].flat(), options)) for (const document of documents) yield document
}
