import { type Ingest, Store } from '../../../engine/index.js'
import { badOption, checkLocation } from '../../../errors.js'
import type { Job } from '../../../runtime/job.js'
import type { KmerOptions } from '../../index/settings.js'
import { mergeShards } from './shard-set.js'
import { refuse } from './sources.js'
import { mergeWholeStores } from './whole-stores.js'

/** Fills an empty store from a set of shards, or from whole stores. */
export async function mergeStores(
  store: Store,
  ingest: Ingest,
  locations: readonly string[],
  asked: KmerOptions,
  job: Job,
): Promise<void> {
  if (!Array.isArray(locations)) throw badOption('merge takes an array of locations')
  if (locations.length === 0) refuse('there are no shards or stores to merge')
  const hasShard = locations.some((location) => Store.schemaAt(checkLocation(location))?.shard)
  await (hasShard ? mergeShards : mergeWholeStores)(store, ingest, locations, asked, job)
}
