import { type IndexOptions, KmerLevel, storeKind } from '../../../src/index.js'
import { runJob } from '../job.js'
import { withStore } from '../open.js'
import type { ResourceFlags } from '../options.js'
import { warn } from '../output.js'

interface IndexFlags extends ResourceFlags, IndexOptions {
  k?: number
  canonical: boolean
  counts?: boolean
}

export async function index(location: string, files: string[], flags: IndexFlags): Promise<void> {
  const { k, counts, threads, memory } = flags
  // Canonical is the default for a new store. An existing one keeps its setting unless a flag contradicts it.
  const canonical = flags.canonical && storeKind(location) ? undefined : flags.canonical
  const warnings: string[] = []
  await runJob((job) =>
    withStore(
      location,
      'create',
      (access) => new KmerLevel(location, { ...access, k, canonical, counts, threads, memory }),
      (db) => db.index(files, { ...flags, ...job, onWarning: (message) => warnings.push(message) }),
    ),
  )
  warnings.forEach(warn)
}

export function merge(location: string, shards: string[], { threads, memory }: ResourceFlags): Promise<void> {
  return runJob((job) =>
    withStore(
      location,
      'create',
      (access) => new KmerLevel(location, { ...access, threads, memory }),
      (db) => db.merge(shards, job),
    ),
  )
}
