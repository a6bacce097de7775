// A crowded row costs several times less in a pass over the tables than in a lookup. So once reads have met many, the
// threads share one pass, and then one table of all the crowds.
import { borrowSnapshot, type KeyRange, type Snapshot, type SnapshotHandle } from '../../engine/index.js'
import { mapConcurrently } from '../../runtime/concurrency.js'
import { type Job, type StopFlag, throwIfStopped } from '../../runtime/job.js'
import type { Pool } from '../../runtime/pool.js'
import { task } from '../../runtime/task.js'
import { rowsIn } from '../index/row-count.js'
import { Extents } from '../packed/extents.js'
import { SEED_KEYSPACE } from '../packed/seed-rows.js'
import { chosenSet, type ReadClassOptions } from './classifier.js'
import { ChosenPlaces } from './evidence/chosen-places.js'
import { CrowdFinder } from './evidence/crowd-finder.js'
import { Crowds, type CrowdTable } from './evidence/crowds.js'

/** The pass is worth making once a thread has looked up this share of the tables in crowds. */
export const CENSUS_SHARE = 1 / 64

interface CensusPart {
  handle: SnapshotHandle
  options: ReadClassOptions
  range: KeyRange
  maxBytes: number
  stop: StopFlag
}

/** Undefined if a thread's part of the crowds would take more than `maxBytes`. */
export async function takeCensus(
  pool: Pool,
  snapshot: Snapshot,
  { threads, maxBytes, ...options }: ReadClassOptions & { threads: number; maxBytes: number },
  { stop }: Job,
): Promise<CrowdTable | undefined> {
  const rows = snapshot.keyspace(SEED_KEYSPACE)
  const parts = await mapConcurrently(rows.divide(Math.ceil(rowsIn(rows) / threads)), threads, (range) =>
    pool.run(findingTask, { handle: snapshot.handle, options, range, maxBytes, stop }),
  )
  return parts.every((part) => part !== undefined) ? pool.run(joiningTask, parts) : undefined
}

async function findCrowds({ handle, options, range, maxBytes, stop }: CensusPart): Promise<CrowdTable | undefined> {
  const snapshot = await borrowSnapshot(handle)
  const crowds = new Crowds(maxBytes)
  const finder = new CrowdFinder(new ChosenPlaces(Extents.of(snapshot).indexed), chosenSet(snapshot, options), crowds)
  const scan = snapshot.keyspace(SEED_KEYSPACE).scan({ range })
  while (!crowds.isFull && scan.next()) {
    throwIfStopped(stop)
    finder.meetAll(scan)
  }
  scan.close()
  return crowds.isFull ? undefined : crowds.table
}

function joinCrowds(parts: CrowdTable[]): CrowdTable {
  return Crowds.join(parts)
}

const findingTask = task(import.meta.url, findCrowds)
const joiningTask = task(import.meta.url, joinCrowds)
