// The spectrum of packed sequence needs no order. Suppose that every window is a unique k-mer. Only seeds with several
// places, heavy k-mers and written rows can say otherwise, and each is a change to be added.
import { APPEND, type Snapshot, type Store } from '../../engine/index.js'
import { mapStage } from '../../runtime/concurrency.js'
import type { Job } from '../../runtime/job.js'
import { KmerCodec } from '../index/kmer-codec.js'
import { rowsIn } from '../index/row-count.js'
import { settingsOf } from '../index/settings.js'
import type { Spectrum } from '../index/spectrum-counter.js'
import { type Extent, Extents, pagesIn, totalOf } from '../packed/extents.js'
import { HEAVY_KEYSPACE, SEED_KEYSPACE } from '../packed/seed-rows.js'
import { ClassWeights, MAX_REQUIRED_CLASSES } from './class-weights.js'
import type { Criteria } from './criteria.js'
import { isSmallReport } from './pieces.js'
import { changesTask } from './spectrum-changes.js'

const ROWS_PER_TASK = 1 << 18
/** A written k-mer takes two lookups, which cost about as much as sorting this many. */
const KMERS_PER_WRITTEN_ROW = 32
/** So many are looked up in a few milliseconds. */
const FEW_WRITTEN_ROWS = 4096
/** What a decoded page takes beyond its stored bytes. */
const PAGE_OVERHEAD = 512
/** A thread's cache gives pages half its memory, or this much if that is more. */
const ALWAYS_CACHED_BYTES = 8 << 20

/** Parts that add up to the spectrum. Undefined where sorting every k-mer is the faster way. */
export async function packedSpectra(
  store: Store,
  snapshot: Snapshot,
  criteria: Criteria,
  job: Job,
): Promise<Spectrum[] | undefined> {
  const { indexed } = Extents.of(snapshot)
  if (criteria.required.length > MAX_REQUIRED_CLASSES) return undefined
  if (rowsIn(snapshot) > FEW_WRITTEN_ROWS + totalOf(indexed, 'kmers') / KMERS_PER_WRITTEN_ROW) return undefined
  // Places come in no order, so each thread must have room for all the pages.
  const pageBytes = indexed.reduce((sum, extent) => sum + bytesOf(extent), 0)
  const leastEach = 2 * Math.max(pageBytes, ALWAYS_CACHED_BYTES)
  const { threads, bytesEach } = store.memory.lease(job, { threads: store.pool.width, leastEach })
  if (pageBytes > ALWAYS_CACHED_BYTES && bytesEach < leastEach) return undefined

  const weights = new ClassWeights(criteria, new KmerCodec(settingsOf(snapshot.schema)))
  const covered = indexed.filter(({ classId }) => weights.coversAlone(APPEND + classId))
  const windows = totalOf(covered, 'kmers')
  const pieces = [0, SEED_KEYSPACE, HEAVY_KEYSPACE].flatMap((keyspace) =>
    snapshot
      .keyspace(keyspace)
      .divide(ROWS_PER_TASK)
      .map((range) => ({ keyspace, range })),
  )
  const small = isSmallReport(snapshot, ROWS_PER_TASK, totalOf(indexed, 'kmers'))
  const changesIn = store.pool.bind(changesTask, { handle: snapshot.handle, criteria, memory: bytesEach }, job)
  return [[[1, windows]], ...(await mapStage(job, 'counting', pieces, threads, (piece) => changesIn(piece, small)))]
}

function bytesOf(extent: Extent): number {
  const { pageEnds } = extent.attachment.entry
  const pages = pagesIn(extent)
  return pageEnds[extent.firstPage + pages - 1] - (pageEnds[extent.firstPage - 1] ?? 0) + pages * PAGE_OVERHEAD
}
