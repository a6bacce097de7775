import { resolve } from 'node:path'
import { isInside } from '../../codec/output-paths.js'
import { aborted, badOption, StoreError } from '../../errors.js'
import { type AttachmentEntry, writeCopy } from '../attachment.js'
import { disk, makeDurableFolder, syncFile } from '../disk.js'
import { checkLocation, pathOf } from '../layout.js'
import { describe, foreignName, writeManifest } from '../manifest.js'
import { mapConcurrently, type Pool, SMALL_TASK_BYTES } from '../pool.js'
import { type Job, withStopFlag } from '../task.js'
import type { View } from '../view.js'
import { removeStore } from '../write/destroy.js'
import { withLock } from '../write/lock.js'
import { copyTask } from './table-tasks.js'

/** Copies the tables of a held view to a new store. The manifest comes last, so a partial copy is never opened. */
export async function backup(source: string, view: View, location: string, pool: Pool, job: Job): Promise<void> {
  const folder = resolve(checkLocation(location))
  checkEmpty(folder)
  if (isInside(source, folder)) throw badOption(`${folder} is inside the store ${source}; back it up somewhere else`)
  const isNew = disk.list(folder) === undefined
  await makeDurableFolder(folder)
  await withLock(folder, async (lock) => {
    checkEmpty(folder)
    await copy(view, folder, pool, job).catch(async (error: unknown) => {
      await removeStore(folder, lock, isNew)
      throw error
    })
  })
}

async function copy(view: View, to: string, pool: Pool, job: Job): Promise<void> {
  const { tables, attachments, classes } = view
  const copies: AttachmentEntry[] = []
  for (const attachment of attachments) copies.push(await writeCopy(to, attachment.entry, attachment.pages()))
  let done = 0
  await withStopFlag(job.signal, (stop) =>
    mapConcurrently(tables, pool.width + 1, async ({ handle, entry }) => {
      job.onProgress?.({ stage: 'copying', done: done++, total: tables.length })
      await pool.run(copyTask, { handle, to, stop }, entry.bytes < SMALL_TASK_BYTES)
      for (const kind of ['table', 'model'] as const) await syncFile(pathOf(to, entry.file, kind))
    }),
  )
  if (job.signal.aborted) throw aborted()
  // The ids of removed classes live on in rows and pages, and must not be used again.
  const classIds = [
    ...classes.entries.map(({ id }) => id),
    ...tables.flatMap(({ footer }) => footer.classIds),
    ...attachments.flatMap(({ entry }) => entry.owners),
  ]
  const files = [...tables, ...attachments].map(({ entry }) => entry.file)
  await writeManifest(to, { ...describe(view, above(files), above(classIds)), attachments: copies })
}

function checkEmpty(folder: string): void {
  const name = foreignName(disk.list(folder) ?? [])
  if (name === undefined) return
  throw new StoreError('LEARNED_STORE_EXISTS', `${folder} already holds ${name}: back up to a new or empty folder`)
}

function above(numbers: number[]): number {
  return numbers.reduce((highest, number) => Math.max(highest, number), 0) + 1
}
