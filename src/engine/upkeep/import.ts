import { join } from 'node:path'
import { ClassicLevel } from 'classic-level'
import { aborted, corruption, hasCode, StoreError } from '../../errors.js'
import { disk, ioError } from '../disk.js'
import { checkLocation } from '../layout.js'
import { PLAIN_CODEC } from '../level/codec.js'
import { mapConcurrently, SMALL_TASK_BYTES } from '../pool.js'
import { PUT } from '../rows.js'
import type { Store } from '../store.js'
import { Run } from '../table/run.js'
import type { Job } from '../task.js'
import { flushTask } from '../write/rewrite.js'
import { WriteBatch } from '../write-batch.js'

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
  if (typeof source === 'object') return load(store, source, job)
  const level = await openLevel(checkLocation(source))
  return load(store, level, job).finally(() => level.close())
}

/** The entries arrive in key order, so each chunk becomes a table of one run, and none passes through the journal. */
function load({ writer, view, pool, memory }: Store, source: ImportSource, job: Job): Promise<number> {
  const chunkBytes = Math.max(MIN_CHUNK_BYTES, Math.min(MAX_CHUNK_BYTES, memory / 16))
  const { schema } = view
  return writer.publisher.withDraft(async (draft) => {
    const spare: WriteBatch[] = []
    const written = await mapConcurrently(chunksOf(source, chunkBytes, spare, job), 2, async (chunk) => {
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
    await writer.amend(({ runs }) => ({ runs: [...runs, ...Run.of(tables)] }), draft)
    return tables.reduce((sum, { entry }) => sum + entry.rows, 0)
  })
}

async function* chunksOf(
  source: ImportSource,
  bytes: number,
  spare: WriteBatch[],
  job: Job,
): AsyncGenerator<WriteBatch> {
  const iterator = source.iterator(SCAN)
  let chunk = new WriteBatch()
  let previous: Buffer | undefined
  try {
    for (let done = 0, page: Entry[]; (page = (await iterator.nextv(PAGE_ENTRIES)) as Entry[]).length > 0;) {
      if (job.signal.aborted) throw aborted()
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
  } finally {
    await iterator.close()
  }
}

async function openLevel(folder: string): Promise<ClassicLevel> {
  // LevelDB would leave files of its own in any folder that it was asked to open.
  if (!disk.list(folder)?.includes('CURRENT')) {
    throw new StoreError('LEARNED_BAD_INPUT', `${folder} is not a LevelDB database: it has no CURRENT file`)
  }
  const level = new ClassicLevel(folder, { createIfMissing: false })
  await level.open().catch((error: Error) => {
    const cause = (error.cause ?? error) as Error
    if (hasCode(cause, 'LEVEL_LOCKED')) throw new StoreError('LEVEL_LOCKED', `${folder} is locked: close it first`)
    throw hasCode(cause, 'LEVEL_CORRUPTION') ? corruption(folder, cause.message) : ioError(folder, cause)
  })
  // LevelDB opens a database with a damaged log as if all were well, and tells only its own diary.
  if (!disk.readFile(join(folder, 'LOG'))?.includes('dropping')) return level
  await level.close()
  throw corruption(folder, 'LevelDB dropped part of its log on opening it; import it again to take what is left')
}
