import { join } from 'node:path'
import { ClassicLevel } from 'classic-level'
import { badInput, checkLocation, corruption, hasCode, StoreError } from '../../errors.js'
import { unlessAborted } from '../../runtime/abortable.js'
import { mapConcurrently } from '../../runtime/concurrency.js'
import { type Job, throwIfStopped } from '../../runtime/job.js'
import { type Pool, SMALL_TASK_BYTES } from '../../runtime/pool.js'
import { flushTask } from '../compaction/tasks.js'
import { DescriptorLock } from '../fs/descriptor-lock.js'
import { disk } from '../fs/disk.js'
import { openUnlessHeld } from '../fs/leveldb-lock.js'
import { PUT } from '../rows/rows.js'
import { BYTES_ENCODER, WriteBatch } from '../rows/write-batch.js'
import type { Version } from '../version/version.js'
import type { Ingest } from '../write/ingest.js'
import { checkFolder, checkOpenDatabase } from './leveldb/check.js'

/** Each table is made from a chunk of rows within these bounds. */
const MIN_CHUNK_BYTES = 4 << 20
const MAX_CHUNK_BYTES = 32 << 20
/** One is being filled while two are written, each with its sorted order and its copy in a worker. */
const CHUNKS_IN_MEMORY = 16
const PAGE_ENTRIES = 4096
/** A scan of everything would only flush LevelDB's cache. */
const SCAN = { keyEncoding: 'buffer', valueEncoding: 'buffer', highWaterMarkBytes: 1 << 20, fillCache: false }

type SourceEntry = [key: Buffer, value: Buffer]

/** What `import` needs of an abstract-level database. */
export interface ImportSource {
  iterator(options: object): { nextv(size: number): Promise<unknown[]>; close(): Promise<void> }
}

type SourceIterator = ReturnType<ImportSource['iterator']>

/** Puts every entry of a database into a plain store, all of them or none. Returns how many there were. */
export async function importLevel(
  ingest: Ingest,
  version: Version,
  source: string | ImportSource,
  pool: Pool,
  job: Job,
): Promise<number> {
  if (typeof source === 'object' && source !== null) {
    // Made first, the iterator fixes what is imported and keeps its tables on disk for the check.
    const iterator = source.iterator(SCAN)
    return checkOpenDatabase(source as object, job)
      .then(() => load(ingest, version, iterator, pool, job))
      .finally(() => iterator.close())
  }
  const level = await openChecked(checkLocation(source), job)
  return load(ingest, version, level.iterator(SCAN), pool, job).finally(() => level.close())
}

/** The entries arrive in key order, so each chunk becomes a table of one run, and none passes through the journal. */
async function load(ingest: Ingest, version: Version, iterator: SourceIterator, pool: Pool, job: Job): Promise<number> {
  const { bytesEach } = version.cache.memory.lease(job, { threads: 1, mostEach: CHUNKS_IN_MEMORY * MAX_CHUNK_BYTES })
  const chunkBytes = Math.max(MIN_CHUNK_BYTES, bytesEach / CHUNKS_IN_MEMORY)
  const run = ingest.newRun()
  const spare: WriteBatch[] = []
  let entries = 0
  await mapConcurrently(chunksOf(iterator, chunkBytes, spare, job), 2, async (chunk) => {
    const input = { space: ingest.space, version: version.handle([], [chunk.rows]), keepDeletes: false }
    const tables = await pool.run(flushTask, input, chunk.rows.length < SMALL_TASK_BYTES)
    run.add(tables)
    for (const { rows } of tables) entries += rows
    chunk.clear()
    spare.push(chunk)
  })
  return entries
}

async function* chunksOf(
  iterator: SourceIterator,
  bytes: number,
  spare: WriteBatch[],
  job: Job,
): AsyncGenerator<WriteBatch> {
  let chunk = new WriteBatch()
  let previous: Buffer | undefined
  for (
    let done = 0, page: SourceEntry[];
    (page = (await unlessAborted(iterator.nextv(PAGE_ENTRIES), job.signal)) as SourceEntry[]).length > 0;
  ) {
    for (const [key, value] of page) {
      if (previous && previous.compare(key) >= 0)
        throw corruption('the database to import', 'its keys are out of order')
      chunk.add(BYTES_ENCODER, PUT, (previous = key), value)
    }
    job.onProgress?.({ stage: 'importing', done: (done += page.length) })
    if (chunk.rows.length < bytes) continue
    yield chunk
    chunk = spare.pop() ?? new WriteBatch()
  }
  if (chunk.rows.length > 0) yield chunk
}

async function openChecked(folder: string, job: Job): Promise<ClassicLevel> {
  // LevelDB would leave files of its own in any folder that it was asked to open.
  if (!disk.list(folder)?.includes('CURRENT')) {
    throw badInput(`${folder} is not a LevelDB database: it has no CURRENT file`)
  }
  await checkFolder(folder, job)
  throwIfStopped(job.stop)
  const locked = new StoreError('LEVEL_LOCKED', `${folder} is locked: close it first`)
  // LevelDB's own lock would not show us the application's copy of classic-level, if that is another than ours.
  const probe = await DescriptorLock.take(join(folder, 'LOCK'), true)
  if (probe === 'busy') throw locked
  if (typeof probe === 'object') await probe.release()
  const level = new ClassicLevel(folder, { createIfMissing: false })
  const opened = await openUnlessHeld(level).catch((error: Error) => {
    throw hasCode(error, 'LEVEL_CORRUPTION') ? corruption(folder, (error.cause as Error).message) : error
  })
  if (!opened) throw locked
  return level
}
