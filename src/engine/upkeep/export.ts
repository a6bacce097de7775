import { randomBytes } from 'node:crypto'
import { chmodSync, realpathSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { ClassicLevel } from 'classic-level'
import { badOption, checkLocation, StoreError } from '../../errors.js'
import { isInside } from '../../io/output-paths.js'
import { type Job, throwIfStopped } from '../../runtime/job.js'
import { ignore } from '../../runtime/serial.js'
import { disk, ioError, makeDurableFolder, removeGarbage, syncFile } from '../fs/disk.js'
import { removeIfEmpty } from '../fs/folder-lock.js'
import type { RowStream } from '../read/reader.js'
import type { Snapshot } from '../read/snapshot.js'

/** A batch ends at either bound. Filling one holds the event loop for a few milliseconds. */
const BATCH_ENTRIES = 2048
const BATCH_BYTES = 1 << 20

type Target = ClassicLevel<Buffer, Buffer>
type Batch = ReturnType<Target['batch']>

/**
 * Writes a held snapshot out as a LevelDB database, and returns how many entries it had. The database is made beside its
 * place and takes its name last, since `level` would open a partial one without a word.
 */
export async function exportLevel(source: string, snapshot: Snapshot, location: string, job: Job): Promise<number> {
  const folder = checkTarget(source, resolve(checkLocation(location)))
  const draft = `${folder}.${randomBytes(4).toString('hex')}.draft`
  try {
    await makeDurableFolder(draft)
    const emptyFolder = statSync(folder, { throwIfNoEntry: false })
    if (emptyFolder) chmodSync(draft, emptyFolder.mode)
    const entries = await writeDatabase(draft, snapshot, job)
    for (const name of disk.list(draft)!) await syncFile(join(draft, name))
    await disk.syncFolder(draft)
    throwIfStopped(job.stop)
    checkEmpty(folder)
    // Windows renames nothing onto a folder. No system renames onto one that has been filled meanwhile.
    removeIfEmpty(folder)
    disk.rename(draft, folder)
    await makeDurableFolder(folder)
    return entries
  } catch (error) {
    removeGarbage(draft)
    throw error instanceof StoreError ? error : ioError(folder, (error as Error).cause ?? error)
  }
}

/** Returns where the path really leads. */
function checkTarget(source: string, folder: string): string {
  if (isInside(source, folder)) throw badOption(`${folder} is inside the store ${source}; export it somewhere else`)
  if (disk.list(folder) === undefined) return folder
  checkEmpty(folder)
  const real = realpathSync.native(folder)
  if (statSync(real).dev === statSync(dirname(real)).dev) return real
  throw badOption(`${folder} is a mount point, which cannot be replaced: export to a new folder inside it`)
}

function checkEmpty(folder: string): void {
  const [name] = disk.list(folder) ?? []
  if (name === undefined) return
  throw new StoreError('LEARNED_STORE_EXISTS', `${folder} already holds ${name}: export to a new or empty folder`)
}

/** Each batch is filled while LevelDB's thread writes the one before. */
async function writeDatabase(folder: string, snapshot: Snapshot, job: Job): Promise<number> {
  const level: Target = new ClassicLevel(folder, { keyEncoding: 'buffer', valueEncoding: 'buffer' })
  await level.open()
  const scan = snapshot.scan({ values: 'whole' })
  try {
    let done = 0
    for (let writing: Promise<void> | undefined; ;) {
      throwIfStopped(job.stop)
      const batch = level.batch()
      fill(batch, scan)
      await writing
      if (batch.length === 0) return done
      done += batch.length
      // If filling the next one fails, nothing awaits this.
      ;(writing = batch.write()).catch(ignore)
      job.onProgress?.({ stage: 'exporting', done })
    }
  } finally {
    scan.close()
    await level.close()
  }
}

/** A batch copies what it is given, so it can be given views. */
function fill(batch: Batch, scan: RowStream): void {
  for (let bytes = 0; bytes < BATCH_BYTES && batch.length < BATCH_ENTRIES;) {
    if (scan.from === scan.to && !scan.next()) return
    const { rows, from } = scan
    scan.from = rows.keyEnd(from, scan.to)
    const key = rows.keys.data.bytes.subarray(rows.keys.starts[from], rows.keys.starts[from + 1])
    const value = rows.values.data.bytes.subarray(rows.values.starts[from], rows.values.starts[scan.from])
    batch.put(key, value)
    bytes += key.length + value.length
  }
}
