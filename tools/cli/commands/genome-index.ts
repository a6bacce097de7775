import { readManifest } from '../../../src/engine/manifest.js'
import type { ClassOptions } from '../../../src/genome/bulk/sources.js'
import { KmerLevel } from '../../../src/genome/kmer-level.js'
import type { Shard } from '../../../src/genome/shards/label.js'
import { runJob } from '../job.js'
import { withStore } from '../open.js'
import type { ResourceFlags } from '../options.js'
import { warn } from '../output.js'

interface IndexFlags extends ResourceFlags, ClassOptions {
  k?: number
  canonical: boolean
  counts?: boolean
  minQuality?: number
  shard?: Shard
}

export async function index(location: string, files: string[], flags: IndexFlags): Promise<void> {
  const { k, counts, threads, memory } = flags
  // Canonical is the default for a new store. An existing one keeps its setting unless a flag contradicts it.
  const canonical = flags.canonical && readManifest(location) ? undefined : flags.canonical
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
