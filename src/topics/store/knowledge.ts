import { StoreError } from '../../errors.js'
import type { Job } from '../../runtime/job.js'
import { ignore } from '../../runtime/serial.js'
import { checkedId, type Documents, topicName } from '../document.js'
import { packExamples } from '../model/examples.js'
import type { SavedFilters } from '../model/saved-filters.js'
import { FITTED, GUESSED, LABELLED } from '../model/term-table.js'
import { VectorSum } from '../model/vectors.js'
import { type BagsByTopic, Contents } from './contents.js'
import { Edit } from './edit.js'
import { checkTakesIds, type Learned, type LearnOptions, Lessons } from './lessons.js'
import { LiveFilters } from './live-filters.js'
import { addGuess, dropGuesses, dropTopic, teach, unteach } from './teaching.js'
import type { TopicStore } from './topic-store.js'

export type { Learned, LearnOptions }

export interface Unlearned {
  documents: number
  /** The ids that no document has. */
  unknown: string[]
}

export interface TopicRetraining {
  backend: 'linear'
  device: 'cpu'
  /** The error on held-out documents, from 0 to 1, without the new weights and with them. */
  before: number
  after: number
  adopted: boolean
}

/** Documents with this many terms in all are worth a table of their own. */
const EARLY_FLUSH_TERMS = 20_000

/** A store's counts and filters, and every change to them. Changes must not overlap. */
export class Knowledge {
  /** Whether a change failed part-way, so that the counts in memory are not the store's. */
  isSpoiled = false
  private readonly sum = new VectorSum()

  private constructor(
    private readonly source: TopicStore,
    private contents: Contents,
    private live: LiveFilters,
  ) {}

  /** `saved` are filters that answer for the store as it is, if there are any. */
  static async read(source: TopicStore, saved?: SavedFilters): Promise<Knowledge> {
    const contents = await Contents.read(source)
    return new Knowledge(
      source,
      contents,
      await (saved ? LiveFilters.resume(contents, saved) : LiveFilters.build(contents)),
    )
  }

  /** They take up a change only once it is committed. */
  get saved(): SavedFilters {
    return this.live.saved
  }

  get takesIds(): boolean {
    return this.contents.catalog.keep > 0
  }

  async learn(documents: Documents, keep = this.contents.catalog.keep, options: LearnOptions): Promise<Learned> {
    const { catalog, topics } = this.contents
    const lessons = await new Lessons(this.contents, this.sum, keep).read(documents, options)
    if (lessons.documents > 0 || lessons.withIds.size > 0 || keep !== catalog.keep) {
      const change = (): Promise<void> => this.change((edit) => teach(edit, lessons))
      await (topics.some(({ kept }) => kept.length > keep) ? this.source.erase(change) : change())
    }
    return { documents: lessons.documents, skipped: lessons.skipped }
  }

  async unlearn(given: unknown[]): Promise<Unlearned> {
    checkTakesIds(this.contents.catalog.keep)
    const ids = given.map((id, n) => checkedId(id, `id ${n + 1}`))
    const found = new Map(ids.map((id) => [id, this.contents.readLesson(id)]))
    const lessons = [...found.values()].filter((lesson) => lesson !== undefined)
    if (lessons.length > 0) await this.change((edit) => unteach(edit, lessons))
    return { documents: lessons.length, unknown: [...found.keys()].filter((id) => !found.get(id)) }
  }

  async learnGuess(name: string, text: string, weight: number, minWeight = 0): Promise<void> {
    const topic = this.contents.numberOf(name)
    const bag = this.contents.tokenizer.readText(text).select(minWeight)
    if (topic !== undefined) await this.change((edit) => addGuess(edit, topic, bag, weight))
  }

  async forgetGuesses(): Promise<void> {
    await this.erase(dropGuesses)
  }

  async remove(name: string): Promise<void> {
    const topic = this.contents.numberOf(topicName(name))
    if (topic === undefined) throw new StoreError('LEARNED_UNKNOWN_CLASS', `there is no topic called "${name}"`)
    await this.erase((edit) => dropTopic(edit, topic))
  }

  async retrain({ stop, onProgress }: Job): Promise<TopicRetraining> {
    await this.tidy()
    const { contents } = this
    const { topics, catalog, table, copies } = contents
    const report = { backend: 'linear', device: 'cpu', adopted: false } as const
    if (!topics.some(({ kept }) => kept.length > 1)) {
      const cause = catalog.keep === 0 ? 'this store keeps none' : 'no topic has two different ones'
      throw new StoreError('LEVEL_NOT_SUPPORTED', `retraining needs documents, and ${cause}`)
    }
    if (catalog.fittedGeneration === catalog.generation && catalog.calibrated) {
      return { ...report, before: catalog.fittedError, after: catalog.fittedError }
    }
    onProgress?.({ stage: 'fitting', done: 0 })
    const counts = topics.map((_, topic) => table.vectorOf(topic, LABELLED, GUESSED))
    const input = { counts, copies, examples: packExamples(await contents.readExamples()), stop }
    const { retrainTask } = await import('../model/retrain.js')
    const { before, after, trials, fitted } = await this.source.store.pool.run(retrainTask, input)
    if (!fitted && catalog.calibrated) return { ...report, before, after }
    await this.change((edit) => {
      edit.sweep()
      fitted?.forEach((weights, topic) => {
        edit.clear(topic, FITTED)
        edit.addVector(topic, FITTED, weights)
        topics[topic].fittedDocuments = topics[topic].documents
        contents.update(topic)
      })
      if (fitted) Object.assign(catalog, { fittedGeneration: catalog.generation + 1, fittedError: after })
      catalog.calibrated = true
      edit.clearTrials()
      if (contents.storesTrials) edit.addTrials(trials)
    })
    return { ...report, before, after, adopted: fitted !== undefined }
  }

  /** Builds patched filters afresh. They are then smaller, and owe nothing to the order of learning. */
  async tidy(): Promise<void> {
    if (this.live.isPatched && !this.isSpoiled) await this.rebuild(this.saved)
  }

  private erase(make: (edit: Edit) => void): Promise<void> {
    return this.source.erase(() =>
      this.change((edit) => {
        edit.sweep()
        make(edit)
      }),
    )
  }

  private async change(make: (edit: Edit) => void | Promise<void>): Promise<void> {
    const edit = new Edit(this.contents, this.live.patch)
    this.isSpoiled = true
    await make(edit)
    await edit.commit()
    const stale = this.live.follow(edit)
    // Publishing will need the rows in tables, and a worker can put them there meanwhile. It also reports any failure.
    if (edit.work > EARLY_FLUSH_TERMS) this.source.store.flush().catch(ignore)
    if (stale !== 'patched') await this.rebuild(stale === 'banks' ? this.saved : undefined, edit.offered)
    // Until now the old filters were answering, and a correction may name a topic that they lack.
    for (const correction of edit.corrections.values()) this.contents.corrections.set(correction)
    this.isSpoiled = false
  }

  /** The old filters go on answering until the new ones are whole. */
  private async rebuild(earlier: SavedFilters | undefined, atHand?: BagsByTopic): Promise<void> {
    const { topics } = this.contents
    // Lanes are in the order of the names, so that the filters do not depend on the order of learning.
    const isInOrder = topics.every(({ name, documents }, n) => documents > 0 && (n === 0 || topics[n - 1].name < name))
    const contents = isInOrder ? this.contents : await Contents.read(this.source)
    this.live = await LiveFilters.build(contents, earlier, isInOrder ? atHand : undefined)
    this.contents = contents
  }
}
