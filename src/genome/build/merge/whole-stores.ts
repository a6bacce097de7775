// Whole stores are laid end to end: the coordinates of each begin where those of the one before it end.
// Their rows are sorted already, so they are moved and merged, a group of stores at a time.
import {
  type Attachment,
  type AttachmentWriter,
  type Ingest,
  type Snapshot,
  Store,
  TABLE_ROWS,
} from '../../../engine/index.js'
import { mapStage } from '../../../runtime/concurrency.js'
import { type Job, throwIfStopped } from '../../../runtime/job.js'
import { CATALOG } from '../../index/catalog.js'
import { CatalogWriter } from '../../index/catalog-writer.js'
import { paddedWidth } from '../../index/positions.js'
import { rowsIn } from '../../index/row-count.js'
import { type KmerOptions, settingsOf, withSettings } from '../../index/settings.js'
import { mergeBases, summaryOf } from '../../packed/bases-writer.js'
import { type Extent, extentsIn } from '../../packed/extents.js'
import { BASES } from '../../packed/page.js'
import { HEAVY_KEYSPACE, PLACE_SHIFT, SEED_KEYSPACE } from '../../packed/seed-rows.js'
import { SMALL_LOAD_RECORDS } from '../sort/plan.js'
import { type Move, movingTask } from './moved-rows.js'
import { SourceChecker } from './sources.js'

const KEYSPACES = [0, SEED_KEYSPACE, HEAVY_KEYSPACE]
/** A group ends once it has so many runs. That bounds the open files, and each thread's indexes and buffers. */
const GROUP_RUNS = 24

interface Member extends Move {
  source: Store
}

export async function mergeWholeStores(
  store: Store,
  ingest: Ingest,
  locations: readonly string[],
  asked: KmerOptions,
  job: Job,
): Promise<void> {
  await store.requireEmpty('a merge')
  // A fault in the last store should show before the first is copied.
  const early = new SourceChecker(asked)
  for (const location of locations) await (await openChecked(location, early)).close()
  await new Merger(store, ingest, job).run(locations, new SourceChecker(asked))
}

async function openChecked(location: string, checker: SourceChecker): Promise<Store> {
  const source = await Store.open(location, { readOnly: true, threads: 0, memory: 1 << 20 })
  try {
    checker.check(source)
    return source
  } catch (error) {
    await source.close()
    throw error
  }
}

class Merger {
  private readonly threads: number
  private readonly group: Member[] = []
  private nextPosition = 0
  private packed = false
  private catalog: CatalogWriter | undefined
  private bases: AttachmentWriter | undefined
  private readonly extents: Extent[] = []
  private readonly classIds: number[] = []

  constructor(
    private readonly store: Store,
    private readonly ingest: Ingest,
    private readonly job: Job,
  ) {
    this.threads = store.memory.lease(job, { threads: store.pool.width }).threads
  }

  async run(locations: readonly string[], checker: SourceChecker): Promise<void> {
    const { group, ingest } = this
    try {
      for (const [place, location] of locations.entries()) {
        throwIfStopped(this.job.stop)
        await this.admit(await openChecked(location, checker))
        const runs = group.reduce((sum, { source }) => sum + runsIn(source.latest), 0)
        if (runs < GROUP_RUNS && place + 1 < locations.length) continue
        const stage = group.length === locations.length ? 'merging' : `merging ${place + 1} of ${locations.length}`
        await this.mergeGroup(stage)
        await this.closeGroup()
      }
    } finally {
      await this.closeGroup()
    }
    const { catalog, bases, extents } = this
    if (catalog) ingest.finishAttachment(catalog.pages, catalog.finish(), this.classIds)
    if (bases) ingest.finishAttachment(bases, summaryOf(extents), [...new Set(extents.map(({ classId }) => classId))])
  }

  /** Gives a store its coordinates and class ids, and copies its names and bases. */
  private async admit(source: Store): Promise<void> {
    const { ingest } = this
    const { schema, classes, attachments } = source.latest
    const member: Member = { source, shift: this.nextPosition, newIds: new Map() }
    this.group.push(member)
    for (const { id, name } of classes.entries) {
      const claimed = ingest.claimClass(name, false)
      member.newIds.set(id, claimed.id)
      this.classIds.push(claimed.id)
    }
    const { k, canonical, nextPosition, packed } = settingsOf(schema)
    this.nextPosition += nextPosition
    this.packed ||= packed
    // The store keeps whatever else it was given, and takes nothing else from any one source.
    const changes = { k, canonical, nextPosition: this.nextPosition, packed: this.packed, clearedBelow: 0 }
    ingest.schema = withSettings({ ...ingest.schema, operator: schema.operator }, changes)
    for (const attachment of attachments) {
      if (attachment.entry.name === BASES) await this.copyBases(attachment, member)
      if (attachment.entry.name !== CATALOG) continue
      this.catalog ??= new CatalogWriter(ingest.attach(CATALOG), 0)
      await this.catalog.copy(attachment, (id) => member.newIds.get(id), member.shift)
    }
  }

  private async copyBases(attachment: Attachment, { source, shift, newIds }: Member): Promise<void> {
    await mergeBases([attachment], source.latest.classes, (this.bases ??= this.ingest.attach(BASES)))
    for (const extent of extentsIn(attachment)) {
      const classId = newIds.get(extent.classId)
      if (classId !== undefined) this.extents.push({ ...extent, start: extent.start + shift, classId })
    }
  }

  /** Writes one run for each keyspace. */
  private async mergeGroup(stage: string): Promise<void> {
    const { group, ingest, job, threads } = this
    const stores = group.map(({ source, shift, newIds }) => ({ handle: source.latest.handle, shift, newIds }))
    const positionBytes = settingsOf(ingest.schema).counts ? 0 : paddedWidth(this.nextPosition + PLACE_SHIFT)
    const move = this.store.pool.bind(movingTask, { space: ingest.space, stores, positionBytes, stop: job.stop }, job)
    const pieces = KEYSPACES.flatMap((keyspace) => {
      const snapshots = group.map(({ source }) => source.latest.keyspace(keyspace))
      const sizes = snapshots.map(rowsIn)
      const rows = sizes.reduce((sum, size) => sum + size)
      const most = Math.max(...sizes)
      const shares = Math.min(threads * Math.ceil(rows / TABLE_ROWS / threads), Math.ceil(rows / SMALL_LOAD_RECORDS))
      const ranges = snapshots[sizes.indexOf(most)].divide(Math.ceil(most / shares))
      const run = ingest.newRun()
      const small = rows < SMALL_LOAD_RECORDS
      return ranges.map((range) => ({ run, small, keyspace, range, expectedRows: Math.ceil(rows / ranges.length) }))
    })
    await mapStage(job, stage, pieces, threads, async ({ run, small, ...piece }) => run.add(await move(piece, small)))
  }

  private async closeGroup(): Promise<void> {
    for (const { source } of this.group.splice(0)) await source.close()
  }
}

/** In the keyspace that has the most. An empty store counts for one. */
function runsIn(snapshot: Snapshot): number {
  return 1 + Math.max(...KEYSPACES.map((keyspace) => snapshot.keyspace(keyspace).tables.at(-1)?.run ?? 0))
}
