// A layer may derive every keyspace but 0 from one kind of attachment. Damage to either is mended by deriving them again.
import type { Job } from '../../runtime/job.js'
import type { MemoryBudget } from '../../runtime/memory-budget.js'
import type { Pool } from '../../runtime/pool.js'
import type { FileSpace } from '../fs/file-names.js'
import { Snapshot } from '../read/snapshot.js'
import { Cache } from '../table/cache.js'
import type { Attachment } from '../version/attachment.js'
import { ClassRegistry } from '../version/class-registry.js'
import { Health } from '../version/health.js'
import { layerOf, type Schema } from '../version/layer.js'
import { openVersion, type Stored } from '../version/manifest.js'
import { Publisher } from '../version/publisher.js'
import { VersionSet } from '../version/version-set.js'
import { Ingest } from '../write/ingest.js'
import type { LostRegion } from './report.js'

export interface Resources {
  pool: Pool
  memory: MemoryBudget
}

export interface MendedPages {
  summary: Uint8Array
  pages: Iterable<Uint8Array>
  /** What they lack, in the terms of the mended store. */
  lostIn(snapshot: Snapshot): LostRegion[]
}

export interface Derivation {
  /** The name of the attachments that the rows come from. */
  source: string
  /** What is to take the place of one of them, which has unsound pages. */
  mend(damaged: Attachment, isSound: boolean[], schema: Schema): MendedPages
  /** Gives an ingest all the derived rows of a store that has none. */
  derive(snapshot: Snapshot, ingest: Ingest, resources: Resources, job: Job): Promise<void>
}

export interface DerivingLayer {
  loadDerivation(): Promise<Derivation>
}

export async function derivationOf(schema: Schema): Promise<Derivation | undefined> {
  return (layerOf(schema) as Partial<DerivingLayer> | undefined)?.loadDerivation?.()
}

/** Publishes `stored` with, in place of its derived rows, those that `work` adds. If that fails, nothing is published. */
export async function publishDerived(
  space: FileSpace,
  stored: Stored,
  job: Job,
  work: (snapshot: Snapshot, ingest: Ingest) => Promise<void>,
): Promise<void> {
  const runs = stored.runs.filter(({ tables }) => tables[0].keyspace === 0)
  const versions = new VersionSet(openVersion(space.folder, { ...stored, runs }, new Cache()))
  const publisher = new Publisher(space, versions, new ClassRegistry(stored.nextClass, stored.classes), new Health())
  const snapshot = new Snapshot(versions.current, 0)
  await Ingest.run(
    publisher,
    job,
    (ingest) => work(snapshot, ingest),
    (publish) => publish(),
  ).finally(() => versions.close())
}
