import { buildBanks } from '../model/filters.js'
import { fitCalibration } from '../model/fit-calibration.js'
import { RecentRows } from '../model/recent-rows.js'
import type { SavedFilters } from '../model/saved-filters.js'
import type { Contents } from './contents.js'
import type { Edit } from './edit.js'

/** Filters and calibration are made again when this share of the documents has changed, which spreads their cost. */
export const STALE_SHARE = 1 / 4

/** A table with fewer entries than this is as cheap to build from as to patch. */
const MIN_PATCHED_ENTRIES = 300

/** A topic's size is in all its weights, so they are all found again when it has changed by this factor. */
const MAX_DRIFT = 1.5

/** Filters that follow the counts. A change patches the rows of its own terms, until it is time to build afresh. */
export class LiveFilters {
  /** Terms of the documents that have changed since the banks were built. */
  private work = 0
  /** By topic, its total when all its terms were last weighed. */
  private readonly weighedTotals: number[]

  /** `saved` must answer for the contents as they are. */
  constructor(
    private readonly contents: Contents,
    public saved: SavedFilters,
  ) {
    const { scale, recent } = saved.filters
    saved.filters.corrections = contents.corrections
    this.weighedTotals = [...contents.table.totals]
    if (scale) contents.weigher.scale = { ...scale }
    else contents.weigher.rescale()
    // How stale another writer's patches are is not known.
    if (!scale || recent.bytes > 0) this.work = Infinity
  }

  /** With `earlier`, its calibration is used again. */
  static build(contents: Contents, earlier?: SavedFilters): LiveFilters {
    const { weigher, vocabulary, catalog, source } = contents
    weigher.rescale()
    const filters = {
      topics: contents.topics.map(({ name }) => name),
      banks: buildBanks(weigher, vocabulary.hashes, source.language.keepsCodes),
      recent: new RecentRows(),
      corrections: contents.corrections,
      scale: { ...weigher.scale },
      calibration: earlier?.filters.calibration ?? (catalog.calibrated ? fitCalibration(contents.trials()) : undefined),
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
    if (edit.isSweeping || saved.sinceCalibration > STALE_SHARE * texts) return 'all'
    if (this.work > table.entries || table.entries < MIN_PATCHED_ENTRIES) return 'banks'
    this.patch(edit)
    saved.generation = catalog.generation
    return 'patched'
  }

  private patch(edit: Edit): void {
    const { table, weigher, topics, vocabulary, rows } = this.contents
    const { filters } = this.saved
    const terms = new Set(edit.terms)
    for (const topic of edit.topics) {
      const drift = table.totals[topic] / (this.weighedTotals[topic] ?? 0)
      if (drift < MAX_DRIFT && drift > 1 / MAX_DRIFT) continue
      for (const term of table.termsOf[topic]) terms.add(term)
      this.weighedTotals[topic] = table.totals[topic]
    }
    for (const term of terms) {
      const [low, high] = [vocabulary.hashes[2 * term], vocabulary.hashes[2 * term + 1]]
      const place = edit.weighed.get(term)
      if (place === undefined) {
        const length = weigher.weighInTiers(term)
        filters.recent.set(low, high, weigher.row, 0, length)
      } else filters.recent.set(low, high, rows, place + 1, rows[place])
    }
    if (topics.length > filters.topics.length)
      this.saved.filters = { ...filters, topics: topics.map(({ name }) => name) }
  }
}
