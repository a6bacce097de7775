import { buildBanks } from '../model/filters.js'
import { fitCalibration } from '../model/fit-calibration.js'
import { RecentRows } from '../model/recent-rows.js'
import type { SavedFilters } from '../model/saved-filters.js'
import type { BagsByTopic, Contents } from './contents.js'
import type { Edit } from './edit.js'
import { Patch } from './patch.js'

/** Filters and calibration are made again when this share of the documents has changed, which spreads their cost. */
export const STALE_SHARE = 1 / 4

/** A table with fewer entries than this is as cheap to build from as to patch. */
const MIN_PATCHED_ENTRIES = 300

/** A topic's size is in all its weights, so they are all found again when it has changed by this factor. */
const MAX_DRIFT = 1.5

/** Filters that follow the counts. A change patches the rows of its own terms, until it is time to build afresh. */
export class LiveFilters {
  /** Undefined if the next change must build afresh. */
  patch: Patch | undefined
  /** Terms of the documents that have changed since the banks were built. */
  private work = 0
  /** By topic, its total when all its terms were last weighed. */
  private readonly weighedTotals: number[]

  private constructor(
    private readonly contents: Contents,
    public saved: SavedFilters,
  ) {
    this.weighedTotals = [...contents.table.totals]
    this.patch = new Patch(contents, saved.filters.recent)
  }

  /** `saved` must answer for the contents as they are. */
  static async resume(contents: Contents, saved: SavedFilters): Promise<LiveFilters> {
    const live = new LiveFilters(contents, saved)
    const { scale, recent } = saved.filters
    saved.filters.corrections = contents.corrections
    if (scale && recent.bytes === 0) contents.weigher.scale = scale
    else {
      // How stale another writer's patches are is not known, and it may have numbered its topics otherwise.
      await contents.weigher.rescale()
      live.patch = undefined
    }
    return live
  }

  /** With `earlier`, its calibration is used again. */
  static async build(contents: Contents, earlier?: SavedFilters, atHand?: BagsByTopic): Promise<LiveFilters> {
    const { weigher, vocabulary, catalog, source } = contents
    await weigher.rescale()
    let calibration = earlier?.filters.calibration
    if (catalog.calibrated) calibration ??= await fitCalibration(await contents.trials(atHand))
    const filters = {
      topics: contents.topics.map(({ name }) => name),
      banks: await buildBanks(weigher, vocabulary.hashes, source.language.keepsCodes),
      recent: new RecentRows(),
      corrections: contents.corrections,
      scale: weigher.scale,
      calibration,
    }
    const sinceCalibration = earlier?.sinceCalibration ?? 0
    return new LiveFilters(contents, { generation: catalog.generation, sinceCalibration, filters })
  }

  get isPatched(): boolean {
    return this.saved.filters.recent.bytes > 0
  }

  /** Follows a committed edit, or says what has to be made again instead. */
  follow(edit: Edit): 'patched' | 'banks' | 'all' {
    const { saved } = this
    const { table, catalog, texts } = this.contents
    saved.sinceCalibration += edit.documents
    this.work += edit.work
    if (!edit.patch || saved.sinceCalibration > STALE_SHARE * texts) return 'all'
    if (this.work > table.entries || table.entries < MIN_PATCHED_ENTRIES) return 'banks'
    this.applyPatch(edit.patch, edit.topics)
    saved.generation = catalog.generation
    return 'patched'
  }

  private applyPatch(patch: Patch, changed: Set<number>): void {
    const { table, weigher, topics } = this.contents
    const { filters } = this.saved
    for (const topic of changed) {
      const drift = table.totals[topic] / (this.weighedTotals[topic] ?? 0)
      if (drift < MAX_DRIFT && drift > 1 / MAX_DRIFT) continue
      patch.noteTopic(topic)
      this.weighedTotals[topic] = table.totals[topic]
      weigher.measureFamiliarity(topic)
    }
    patch.apply()
    if (topics.length > filters.topics.length)
      this.saved.filters = { ...filters, topics: topics.map(({ name }) => name) }
  }
}
