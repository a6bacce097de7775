import { TopicCatalog, TopicSettings } from '#proto/topics'
import { ByteBuffer } from '../../codec/bytes.js'
import { sumVarints } from '../../codec/varint.js'
import { manifestStamp, Store, type StoreOptions } from '../../engine/index.js'
import { hasCode, StoreError } from '../../errors.js'
import { decodeFilters, encodeFilters, type SavedFilters } from '../model/saved-filters.js'
import { type Language, languageCode, loadLanguage } from '../text/language.js'
import { CATALOG_KEY, fromZigzag, keyPrefix, VECTOR_KINDS } from './layout.js'
import type { TopicList } from './topic.js'

const LAYER = 'topics'
const FILTERS = 'filters'

const NO_TOPICS: TopicList = { generation: 0, topics: [], keep: 5000, fittedGeneration: 0, fittedError: 0 }

/** An open store that holds topics: its language, its single rows, and the saved of its filters. */
export class TopicStore {
  private constructor(
    readonly store: Store,
    readonly language: Language,
    private stamp: string | undefined,
  ) {}

  static async open(location: string, options: StoreOptions & { language?: string }): Promise<TopicStore> {
    const wanted = options.language === undefined ? undefined : languageCode(options.language)
    const settings = (): Uint8Array => TopicSettings.encode({ language: wanted ?? 'en' }).finish()
    const stamp = manifestStamp(location)
    const store = await Store.open(location, options, () => ({ layer: LAYER, settings: settings(), operator: 0 }))
    try {
      const { schema } = store.latest
      if (schema.layer !== LAYER) throw new StoreError('LEARNED_NOT_A_STORE', `${location} is not a store of topics`)
      const { language } = TopicSettings.decode(schema.settings)
      if (wanted !== undefined && wanted !== language) {
        throw new StoreError('LEARNED_BAD_OPTION', `the language of ${location} is ${language}, not ${wanted}`)
      }
      return new TopicStore(store, await loadLanguage(languageCode(language)), stamp)
    } catch (error) {
      await store.close()
      throw error
    }
  }

  /** Whether a writer has published anything since the store was opened, or since this was last asked. */
  hasChanged(): boolean {
    const earlier = this.stamp
    this.stamp = manifestStamp(this.store.folder)
    return this.stamp !== earlier
  }

  readCatalog(): TopicList {
    const value = this.read(CATALOG_KEY)
    if (!value) return NO_TOPICS
    const { generation, topics, keep, fittedGeneration, fittedError } = TopicCatalog.decode(value) as TopicList
    const totals = topics.map(({ name, documents, selfTrained, fittedDocuments }) => {
      return { name, documents, selfTrained, fittedDocuments }
    })
    return { generation, topics: totals, keep, fittedGeneration, fittedError }
  }

  /** Exactly, where the filters are only probably right. */
  countOf(topic: string, term: string): number {
    let count = 0
    for (const kind of [VECTOR_KINDS.counts, VECTOR_KINDS.guesses]) {
      const value = this.read(Buffer.concat([keyPrefix(kind, topic), Buffer.from(term)]))
      if (value) count += fromZigzag(sumVarints(value, 0, value.length))
    }
    return count
  }

  /** Undefined if it is missing, damaged, or older than the counts. They can make it again. */
  readFilters(): SavedFilters | undefined {
    try {
      const page = this.store.latest.attachments.find(({ entry }) => entry.name === FILTERS)?.readPage(0)
      const saved = page && decodeFilters(page)
      return saved?.generation === this.readCatalog().generation ? saved : undefined
    } catch (error) {
      if (hasCode(error, 'LEVEL_CORRUPTION')) return undefined
      throw error
    }
  }

  async publish(saved: SavedFilters): Promise<void> {
    // With no filters stored, an erasure may have been cut short.
    if (this.store.latest.attachments.length === 0) await this.store.compact({})
    await this.store.ingest({}, async (ingest) => {
      const pages = ingest.attach(FILTERS)
      pages.addPage(encodeFilters(saved))
      ingest.dropAttachments()
      ingest.finishAttachment(pages)
    })
  }

  /**
   * Commits a change that deletes users' words, and wipes them from the files. The stored filters, which the counts can
   * make again, go first. So the commit is the whole removal: it leaves only dead rows, which any compaction drops.
   */
  async erase(commit: () => Promise<void>): Promise<void> {
    await this.store.ingest({}, async (ingest) => ingest.dropAttachments())
    await commit()
    await this.store.compact({})
  }

  private read(key: Buffer): Buffer | undefined {
    return this.store.latest.find(ByteBuffer.from(key))?.values.data.copy()
  }
}
