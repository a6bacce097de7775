// Verifies the checksums of a LevelDB database. classic-level never verifies those of tables, and on opening it drops
// a damaged log without a word, and may compact damage into a new table whose checksums are good.
import { type FileHandle, open } from 'node:fs/promises'
import { join } from 'node:path'
import { corruption, hasCode, StoreError } from '../../../errors.js'
import { mapConcurrently } from '../../../runtime/concurrency.js'
import type { Job } from '../../../runtime/job.js'
import { disk, ioError } from '../../fs/disk.js'
import { readLog } from './log.js'
import { liveFiles } from './manifest.js'
import { checkTable } from './table.js'

/** What classic-level adds to abstract-level. A sublevel has its root in `db`. */
interface MaybeLevelDb {
  db?: MaybeLevelDb
  location?: unknown
  open?(options: { passive: true }): Promise<void>
  getProperty?(name: string): unknown
}

/** Checks the manifest, the logs and the tables that opening this folder would read. It changes nothing. */
export async function checkFolder(folder: string, job: Job): Promise<void> {
  const current = join(folder, 'CURRENT')
  const name = /^(MANIFEST-\d+)\n$/.exec(disk.readFile(current)?.toString() ?? '')?.[1]
  const live =
    name &&
    (await withFile(join(folder, name), async (path, file) => liveFiles(path, await file.readFile(), job.signal)))
  if (!live) throw corruption(current, 'it names no manifest that is there')
  for (const log of pathsIn(folder, /^\d+\.log$/, (number) => number >= live.firstLog || number === live.previousLog)) {
    await withFile(log, async (path, file) => readLog(path, await file.readFile(), job.signal)).catch(
      (error: Error) => {
        if (hasCode(error, 'LEVEL_CORRUPTION'))
          error.message += '. Opening the folder with `level` drops what is damaged'
        throw error
      },
    )
  }
  await checkTables(folder, live.tables, job)
}

/** Checks the tables of an open database, if it is LevelDB's. Its log is in memory already. */
export async function checkOpenDatabase(source: MaybeLevelDb, job: Job): Promise<void> {
  const root = source.db ?? source
  if (typeof root.location !== 'string' || !root.getProperty) return
  await root.open?.({ passive: true })
  // Each table has a line that starts with its number and its size.
  const lines = String(root.getProperty('leveldb.sstables')).matchAll(/^ (\d+):\d+\[/gm)
  await checkTables(root.location, new Set(Array.from(lines, ([, number]) => Number(number))), job)
}

async function checkTables(folder: string, numbers: Set<number>, { signal, onProgress }: Job): Promise<void> {
  const paths = pathsIn(folder, /^\d+\.(ldb|sst)$/, (number) => numbers.has(number))
  let done = 0
  await mapConcurrently(paths, 2, async (table) => {
    await withFile(table, (path, file) => checkTable(path, file, signal))
    onProgress?.({ stage: 'checking', done: ++done, total: paths.length })
  })
}

function pathsIn(folder: string, pattern: RegExp, isLive: (number: number) => boolean): string[] {
  const names = (disk.list(folder) ?? []).filter((name) => pattern.test(name) && isLive(parseInt(name, 10)))
  return names.map((name) => join(folder, name))
}

/** Passes over a file that is gone: a live database has done with it, and otherwise LevelDB reports its loss. */
async function withFile<T>(path: string, use: (path: string, file: FileHandle) => Promise<T>): Promise<T | undefined> {
  try {
    const file = await open(path)
    return await use(path, file).finally(() => file.close())
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined
    throw error instanceof StoreError ? error : ioError(path, error)
  }
}
