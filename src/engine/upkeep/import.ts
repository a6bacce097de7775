import { ClassicLevel } from 'classic-level'
import { unlessAborted } from '../../codec/abortable.js'
import { aborted, corruption, hasCode, StoreError } from '../../errors.js'
import { disk } from '../disk.js'
import { checkLocation } from '../layout.js'
import { PLAIN_CODEC } from '../level/codec.js'
import { mapConcurrently, SMALL_TASK_BYTES } from '../pool.js'
import { PUT } from '../rows.js'
import type { Store } from '../store.js'
import { Run } from '../table/run.js'
import type { Job } from '../task.js'
import { openUnlessHeld } from '../write/leveldb-lock.js'
import { flushTask } from '../write/rewrite.js'
import { WriteBatch } from '../write-batch.js'
import { checkFolder, checkOpenDatabase } from './leveldb/check.js'

/** Each table is made from a sixteenth of the store's memory in rows, within these bounds. */
const MIN_CHUNK_BYTES = 4 << 20
const MAX_CHUNK_BYTES = 32 << 20
const PAGE_ENTRIES = 4096
/** A scan of everything would only flush LevelDB's cache. */
const SCAN = { keyEncoding: 'buffer', valueEncoding: 'buffer', highWaterMarkBytes: 1 << 20, fillCache: false }

type Entry = [key: Buffer, value: Buffer]

/** What `import` needs of an abstract-level database. */
export interface ImportSource {
  iterator(options: object): { nextv(size: number): Promise<unknown[]>; close(): Promise<void> }
}

type SourceIterator = ReturnType<ImportSource['iterator']>

/** Puts every entry of a database into a plain store, all of them or none. Returns how many there were. */
export async function importLevel(store: Store, source: string | ImportSource, job: Job): Promise<number> {
  const { writer, view } = store
  const { layer } = view.schema
  if (layer !== '') {
    throw new StoreError(
      'LEVEL_NOT_SUPPORTED',
      `${store.folder} holds ${layer}, and import needs a store of plain keys`,
    )
  }
  writer.health.check()
  if (typeof source === 'object') {
    // Made first, the iterator fixes what is imported and keeps its tables on disk for the check.
    const iterator = source.iterator(SCAN)
    return checkOpenDatabase(source as object, job)
      .then(() => load(store, iterator, job))
      .finally(() => iterator.close())
  }
  const level = await openChecked(checkLocation(source), job)
  return load(store, level.iterator(SCAN), job).finally(() => level.close())
}

/** The entries arrive in key order, so each chunk becomes a table of one run, and none passes through the journal. */
function load({ writer, view, pool, memory }: Store, iterator: SourceIterator, job: Job): Promise<number> {
  const chunkBytes = Math.max(MIN_CHUNK_BYTES, Math.min(MAX_CHUNK_BYTES, memory / 16))
  const { schema } = view
  return writer.publisher.withDraft(async (draft) => {
    const spare: WriteBatch[] = []
    const written = await mapConcurrently(chunksOf(iterator, chunkBytes, spare, job), 2, async (chunk) => {
      const { view, length } = chunk.rows
      const input = { space: draft.space, log: view.buffer, length, schema, classes: [], keepDeletes: false }
      const tables = draft.adopt(await pool.run(flushTask, input, length < SMALL_TASK_BYTES))
      chunk.clear()
      spare.push(chunk)
      return tables
    })
    const tables = written.flat()
    if (job.signal.aborted) throw aborted()
    await writer.compactor.roomForRun()
    await draft.sync()
    await writer.publisher.publish(({ runs }) => ({ runs: [...runs, ...Run.of(tables)] }))
    return tables.reduce((sum, { entry }) => sum + entry.rows, 0)
  })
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
    let done = 0, page: Entry[];
    (page = (await unlessAborted(iterator.nextv(PAGE_ENTRIES), job.signal)) as Entry[]).length > 0;
  ) {
    for (const [key, value] of page) {
      if (previous && previous.compare(key) >= 0)
        throw corruption('the database to import', 'its keys are out of order')
      chunk.add(PLAIN_CODEC, PUT, (previous = key), value)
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
    throw new StoreError('LEARNED_BAD_INPUT', `${folder} is not a LevelDB database: it has no CURRENT file`)
  }
  await checkFolder(folder, job)
  if (job.signal.aborted) throw aborted()
  const level = new ClassicLevel(folder, { createIfMissing: false })
  const opened = await openUnlessHeld(level).catch((error: Error) => {
    throw hasCode(error, 'LEVEL_CORRUPTION') ? corruption(folder, (error.cause as Error).message) : error
  })
  if (!opened) throw new StoreError('LEVEL_LOCKED', `${folder} is locked: close it first`)
  return level
}
