import { TopicCatalog, TopicSettings, TopicTotals as StoredTotals } from '#proto/topics'
import { ByteBuffer } from '../../codec/bytes.js'
import { sumVarints } from '../../codec/varint.js'
import { manifestStamp, type Rows, Store, type StoreOptions } from '../../engine/index.js'
import { badOption, hasCode, StoreError } from '../../errors.js'
import { turnIfDue } from '../../runtime/turns.js'
import { decodeFilters, encodeFilters, type SavedFilters } from '../model/saved-filters.js'
import { GUESSED, LABELLED } from '../model/term-table.js'
import { type Language, languageCode, loadLanguage } from '../text/language.js'
import { CATALOG_KEY, FIELD_KINDS, fromZigzag, keyOf, TOTALS_KIND } from './layout.js'
import type { Catalog, TopicTotals } from './topic.js'

const LAYER = 'topics'
const FILTERS = 'filters'

const NEW_CATALOG = { generation: 0, keep: 5000, fittedGeneration: 0, fittedError: 0, calibrated: true, trials: 0 }

type RowVisitor = (rows: Rows, row: number) => void

/** An open store that holds topics: its language, its single rows, and its saved filters. */
export class TopicStore {
  private constructor(
    readonly store: Store,
    readonly language: Language,
    private stamp: string | undefined,
  ) {}

  static async open(location: string, options: StoreOptions & { language?: string }): Promise<TopicStore> {
    const wanted = options.language === undefined ? undefined : languageCode(options.language)
    const settings = (): Uint8Array => TopicSettings.encode({ language: wanted ?? 'en', keepsCodes: true }).finish()
    const stamp = manifestStamp(location)
    const store = await Store.open(location, options, () => ({ layer: LAYER, settings: settings(), operator: 0 }))
    try {
      const { schema } = store.latest
      if (schema.layer !== LAYER) throw new StoreError('LEARNED_NOT_A_STORE', `${location} is not a store of topics`)
      const { language, keepsCodes } = TopicSettings.decode(schema.settings)
      if (wanted !== undefined && wanted !== language) {
        throw badOption(`the language of ${location} is ${language}, not ${wanted}`)
      }
      return new TopicStore(store, await loadLanguage(languageCode(language), keepsCodes), stamp)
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

  /** `listed` are the topics that are still in the catalog's own row, where 0.1.0 kept them. */
  readCatalog(): Catalog & { listed: TopicTotals[] } {
    const value = this.read(CATALOG_KEY)
    if (!value) return { ...NEW_CATALOG, listed: [] }
    const { generation, topics, keep, fittedGeneration, fittedError, calibrated, trials } = TopicCatalog.decode(value)
    return { generation, keep, fittedGeneration, fittedError, calibrated, trials, listed: topics as TopicTotals[] }
  }

  /** In the order of their names. */
  readTopics(): TopicTotals[] {
    const { listed } = this.readCatalog()
    this.forEachRow(Buffer.from(TOTALS_KIND), ({ values }, row) => listed.push(StoredTotals.decode(values.copy(row))))
    return listed
      .map(({ name, documents, selfTrained, fittedDocuments }) => ({ name, documents, selfTrained, fittedDocuments }))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
  }

  forEachRow(prefix: Buffer, visit: RowVisitor): void {
    for (const _ of this.visitRows(prefix, visit));
  }

  /** The same for many rows, giving the event loop turns. They must not be changed meanwhile. */
  async forEachRowInTurns(prefix: Buffer, visit: RowVisitor): Promise<void> {
    for (const _ of this.visitRows(prefix, visit)) await turnIfDue()
  }

  /** Exactly, where the filters are only probably right. */
  countOf(topic: string, term: string): number {
    let count = 0
    for (const kind of [FIELD_KINDS[LABELLED], FIELD_KINDS[GUESSED]]) {
      const value = this.read(keyOf(kind, topic, term))
      if (value) count += fromZigzag(sumVarints(value, 0, value.length))
    }
    return count
  }

  /** Undefined if they are missing or damaged. They may be older than the counts, which can make them again. */
  readFilters(): SavedFilters | undefined {
    try {
      const page = this.store.latest.attachments.find(({ entry }) => entry.name === FILTERS)?.readPage(0)
      return page && decodeFilters(page)
    } catch (error) {
      if (hasCode(error, 'LEVEL_CORRUPTION')) return undefined
      throw error
    }
  }

  async publish(saved: SavedFilters): Promise<void> {
    // With no filters stored, an erasure may have been cut short.
    if (this.store.latest.attachments.length === 0) await this.store.compact({})
    const page = encodeFilters(saved)
    await turnIfDue()
    await this.store.ingest({}, async (ingest) => {
      const pages = ingest.attach(FILTERS)
      pages.addPage(page)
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

  read(key: Buffer): Buffer | undefined {
    return this.store.latest.find(ByteBuffer.from(key))?.values.data.copy()
  }

  /** Pauses after each few rows. */
  private *visitRows(prefix: Buffer, visit: RowVisitor): Generator<void> {
    const snapshot = this.store.latest.hold()
    const scan = snapshot.scan({ range: { from: prefix, to: prefix.with(-1, prefix.at(-1)! + 1) }, mayPause: true })
    try {
      while (scan.next()) {
        for (let row = scan.from; row < scan.to; row++) visit(scan.rows, row)
        yield
      }
    } finally {
      scan.close()
      snapshot.release()
    }
  }
}
