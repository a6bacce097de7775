import type { StoreOptions } from '../engine/index.js'
import { aborted, checkLocation, wholeNumber } from '../errors.js'
import { untilAborted } from '../runtime/abortable.js'
import type { JobOptions } from '../runtime/job.js'
import { ignore, Serial } from '../runtime/serial.js'
import { checked, checkShare, checkText, notOpen } from './checks.js'
import type { Classification, ClassifyOptions } from './classifier.js'
import type { ServeOptions } from './consumer.js'
import type { Document, Documents } from './document.js'
import type { Evaluation } from './evaluate.js'
import type { LabelledOptions } from './input/labelled.js'
import type { TextSource } from './input/lines.js'
import type { SelfTraining } from './self-training.js'
import type { Session, WordWeight } from './session.js'
import type { Knowledge, Learned, LearnOptions, TopicRetraining } from './store/knowledge.js'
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

  /** Learns all of the documents or, if anything fails, none. */
  async learn(documents: Documents, options: LearnOptions = {}): Promise<Learned> {
    checkShare('minWeight', options.minWeight)
    // Only a source that can keep `close` waiting is cut off by it.
    const isAsync = Symbol.asyncIterator in Object(documents)
    const source = isAsync ? untilAborted(documents, this.orClosing(options.signal)) : documents
    return this.change((knowledge) => knowledge.learn(source, this.options.keep, options))
  }

  classify(text: string, options: ClassifyOptions = {}): Classification {
    return this.current.classifier.classify(checkText(text), checked(options))
  }

  /** The topics whose documents have the word, strongest first. */
  lookup(word: string): WordWeight[] {
    return this.current.lookup(checkText(word))
  }

  stats(): TopicStats {
    const { source, filterBytes } = this.current
    const { keep, topics } = source.readCatalog()
    return { language: source.language.code, keep, filterBytes, topics }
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
    const source = untilAborted(documents, this.orClosing(options.signal))
    await this.opened()
    const { evaluate } = await import('./evaluate.js')
    return evaluate(source, (text) => this.classify(text, options).topic)
  }

  /**
   * For each line of a file (`-` is stdin) or a stream, a line of `topic<TAB>score` or of JSON, yielded as soon as that line has arrived. With
   * `textColumn`, the source's records with their answers added.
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

  /** Returns a classifier that learns from its own confident answers. Call its `finish` after the last text. */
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
    const classifier = async (): Promise<Session['classifier']> => {
      const warn = ({ message }: Error): void => options.onWarning?.(`${message}; keeping the filters in use`)
      if (!signal.aborted) await this.refresh().catch(warn)
      session = this.session ?? session
      return session.classifier
    }
    await serve(classifier, { ...checked(options), signal })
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
      this.session = await this.openSession()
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

  private async openSession(): Promise<Session> {
    return (await import('./session.js')).Session.open(this.location, this.options)
  }
}

/** The documents of TSV, CSV, JSON or fastText files, gzipped or not, or of folders with a folder a topic. */
export async function* readLabelled(paths: string | string[], options?: LabelledOptions): AsyncGenerator<Document> {
  const { readBatches } = await import('./input/labelled.js')
  for await (const documents of readBatches([paths].flat(), options)) for (const document of documents) yield document
}
