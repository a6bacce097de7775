import { existsSync, statSync } from 'node:fs'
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

/** So much text is indexed on this thread in the time that workers would take to start and warm up. */
const SMALL_BYTES = 6 << 20
const GZIP_RATIO = 4

export async function index(location: string, files: string[], flags: IndexFlags): Promise<void> {
  const { k, counts, memory } = flags
  const exists = Boolean(storeKind(location))
  const threads = !exists && isSmall(files, flags) ? 0 : flags.threads
  // Canonical is the default for a new store. An existing one keeps its setting unless a flag contradicts it.
  const canonical = flags.canonical && exists ? undefined : flags.canonical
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

function isSmall(files: string[], { counts, layout }: IndexFlags): boolean {
  // A row for each k-mer is several times the work.
  const most = counts || layout === 'rows' ? SMALL_BYTES / 2 : SMALL_BYTES
  return files.reduce((bytes, file) => bytes + textBytesOf(file), 0) < most
}

/** An estimate, which is infinite for a pipe, and for a file that `index` will say is unreadable. */
function textBytesOf(file: string): number {
  const stats = file !== '-' && existsSync(file) ? statSync(file) : undefined
  return stats?.isFile() ? stats.size * (/gzf?$/i.test(file) ? GZIP_RATIO : 1) : Infinity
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
