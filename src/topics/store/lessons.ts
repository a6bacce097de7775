import { setImmediate } from 'node:timers/promises'
import { aborted, StoreError } from '../../errors.js'
import type { JobOptions } from '../../runtime/job.js'
import { checkedId, checkedTopics, type Document, type Documents } from '../document.js'
import { MAX_TRIALS } from '../model/trials.js'
import type { VectorSum } from '../model/vectors.js'
import type { Bag } from '../text/bag.js'
import type { Contents, Lesson } from './contents.js'
import { DocumentCounts } from './document-counts.js'

export interface LearnOptions extends JobOptions {
  /** Learn only the words that make up more than this share of a text. Default 0; the paper suggests 0.01. */
  minWeight?: number
}

export interface Learned {
  documents: number
  /** Documents with no words to learn. */
  skipped: number
}

/** A call that brings more documents than both of these is a corpus, which is only counted. */
const MAX_CORRECTED = { documents: 10, shareOfStore: 1 / 4 }

const PROGRESS_DOCUMENTS = 1000

/** The documents of one call, read and checked before anything is changed. */
export class Lessons implements Learned {
  documents = 0
  skipped = 0
  /** How many have been added to `counts`, once for each of their topics. */
  counted = 0
  /** By topic. Documents with ids are not in it until they are known to be new. */
  readonly counts = new Map<string, DocumentCounts>()
  /** The last document with each id. One with no words has no topics. */
  readonly withIds = new Map<string, Lesson>()
  private readonly withoutIds: Lesson[] = []
  private readonly names = new Map<Document['topic'], string[]>()
  private readonly maxCorrected: number

  constructor(
    private readonly contents: Contents,
    private readonly sum: VectorSum,
    readonly keep: number,
  ) {
    this.maxCorrected = Math.max(MAX_CORRECTED.documents, MAX_CORRECTED.shareOfStore * contents.documents)
  }

  /** The documents that must come out right afterwards. Of a corpus, only those that may overrule a correction. */
  get binding(): Lesson[] {
    const lessons = [...this.withoutIds, ...this.withIds.values()]
    return lessons.filter(({ bag, topics }) => topics.length > 0 && this.isBinding(bag))
  }

  async read(documents: Documents, { minWeight = 0, signal, onProgress }: LearnOptions): Promise<this> {
    let done = 0
    for await (const document of documents) {
      if (signal?.aborted) throw aborted()
      const topics = this.topicsOf(document, ++done)
      const bag = this.contents.tokenizer.readText(document.text).select(minWeight)
      if (bag.size === 0) this.skipped++
      else this.documents++
      if (document.id !== undefined) this.addWithId(checkedId(document.id, `document ${done}`), topics, bag)
      else if (bag.size > 0) {
        for (const topic of topics) this.count(topic, bag)
        if (this.isBinding(bag)) this.withoutIds.push({ bag: bag.copy(), topics })
      }
      if (done % PROGRESS_DOCUMENTS !== 0) continue
      onProgress?.({ stage: 'learning', done })
      // A source that never waits would keep timers and signals from running.
      await setImmediate()
    }
    return this
  }

  count(topic: string, bag: Bag): void {
    let counts = this.counts.get(topic)
    // A store that keeps no documents still tries some, before it lets them go.
    if (!counts)
      this.counts.set(topic, (counts = new DocumentCounts(this.contents.vocabulary, this.sum, this.keep || MAX_TRIALS)))
    counts.add(bag)
    this.counted++
  }

  /** A corpus has few labels, and checking one takes as long as reading a short text. */
  private topicsOf(document: Document, number: number): string[] {
    const known = typeof document?.text === 'string' && this.names.get(document.topic)
    if (known) return known
    const names = checkedTopics(document, number)
    if (typeof document.topic === 'string') this.names.set(document.topic, names)
    return names
  }

  private isBinding(bag: Bag): boolean {
    const { corrections, vocabulary } = this.contents
    if (this.documents <= this.maxCorrected) return true
    return corrections.byHash.size > 0 && corrections.byHash.has(bag.hash(vocabulary.hashes))
  }

  private addWithId(id: string, topics: string[], bag: Bag): void {
    checkTakesIds(this.keep)
    this.withIds.set(id, { id, bag: bag.copy(), topics: bag.size > 0 ? topics : [] })
  }
}

export function checkTakesIds(keep: number): void {
  if (keep > 0) return
  throw new StoreError(
    'LEVEL_NOT_SUPPORTED',
    'a document with an id must be kept, and this store keeps none (--keep 0)',
  )
}
