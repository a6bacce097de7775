// Which of the packed sequence a report has to sort. That is most of its time, so it takes no more than it must.
import { APPEND, classOf, type Snapshot, type Store } from '../../engine/index.js'
import type { Job } from '../../runtime/job.js'
import { settingsOf } from '../index/settings.js'
import { type Extent, Extents, totalOf } from '../packed/extents.js'
import type { PageWindows } from '../packed/page-pass.js'
import { SortedKmers } from '../packed/slabs.js'
import type { Criteria } from './criteria.js'
import { sift } from './sieve.js'

/** Each of them looks up the same rivals, so many are better sorted with those. */
const MAX_SIFTED_CLASSES = 16
/** Sorting a window costs about as much as sifting this many. */
const SIFTED_PER_SORTED = 2

/** It can go to a worker. */
export interface Scope {
  classIds: number[]
  /** Where the excluded classes' k-mers have been sifted out: what is left of each page of the others. */
  windows?: PageWindows
}

export async function scopeOf(store: Store, snapshot: Snapshot, criteria: Criteria, job: Job): Promise<Scope> {
  const { required, excluded } = criteria
  const { indexed } = Extents.of(snapshot)
  const rivalIds = new Set(excluded.map(classOf))
  const isCounted = ({ classId }: Extent): boolean =>
    !rivalIds.has(classId) && (required.length === 0 || required.includes(APPEND + classId))
  const counted = indexed.filter(isCounted)
  const rivals = indexed.filter(({ classId }) => rivalIds.has(classId))
  const classIds = [...new Set(counted.map(({ classId }) => classId))]
  const kmers = totalOf(counted, 'kmers')
  const isWorthSifting = classIds.length <= MAX_SIFTED_CLASSES && kmers < SIFTED_PER_SORTED * totalOf(rivals, 'kmers')
  // A write may hide a rival's k-mers, and each thread has a copy of what is left.
  const canSift = snapshot.isEmpty && kmers * store.pool.width <= store.memory.total
  if (!isWorthSifting || !canSift) return { classIds: [...classIds, ...rivalIds] }
  return { classIds, windows: await sift(store, snapshot, counted, [...rivalIds], job) }
}

export function kmersIn(snapshot: Snapshot, { classIds, windows }: Scope): SortedKmers {
  const { indexed } = Extents.of(snapshot).only(classIds)
  return new SortedKmers(indexed, settingsOf(snapshot.schema), windows)
}
