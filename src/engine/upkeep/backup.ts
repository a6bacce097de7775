import { resolve } from 'node:path'
import { badOption, checkLocation, StoreError } from '../../errors.js'
import { isInside } from '../../io/output-paths.js'
import { mapStage } from '../../runtime/concurrency.js'
import { type Job, throwIfStopped } from '../../runtime/job.js'
import type { Pool } from '../../runtime/pool.js'
import { disk, makeDurableFolder, syncFile } from '../fs/disk.js'
import { pathOf } from '../fs/file-names.js'
import { withLock } from '../fs/lock.js'
import { type AttachmentEntry, writeCopy } from '../version/attachment.js'
import { foreignName, storedForm, writeManifest } from '../version/manifest.js'
import type { Version } from '../version/version.js'
import { removeStore } from './destroy.js'
import { areFewBytes, copyTask } from './table-tasks.js'

/** Copies the tables of a held version to a new store. The manifest comes last, so a partial copy is never opened. */
export async function backup(source: string, version: Version, location: string, pool: Pool, job: Job): Promise<void> {
  const folder = resolve(checkLocation(location))
  checkEmpty(folder)
  if (isInside(source, folder)) throw badOption(`${folder} is inside the store ${source}; back it up somewhere else`)
  const isNew = disk.list(folder) === undefined
  await makeDurableFolder(folder)
  await withLock(folder, async (lock) => {
    checkEmpty(folder)
    await copy(version, folder, pool, job).catch(async (error: unknown) => {
      await removeStore(folder, lock, isNew)
      throw error
    })
  })
}

async function copy(version: Version, to: string, pool: Pool, job: Job): Promise<void> {
  const { tables, attachments } = version
  const copies: AttachmentEntry[] = []
  for (const attachment of attachments) copies.push(await writeCopy(to, attachment.entry, attachment.pages()))
  const isInline = areFewBytes(tables.map(({ entry }) => entry))
  await mapStage(job, 'copying', tables, pool.width + 1, async ({ handle, entry }) => {
    await pool.run(copyTask, { handle, to, stop: job.stop }, isInline)
    for (const kind of ['table', 'model'] as const) await syncFile(pathOf(to, entry.file, kind))
  })
  throwIfStopped(job.stop)
  const files = [...tables, ...attachments].map(({ entry }) => entry.file)
  await writeManifest(to, { ...storedForm(version, above(files), nextClassOf(version)), attachments: copies })
}

function checkEmpty(folder: string): void {
  const name = foreignName(disk.list(folder) ?? [])
  if (name === undefined) return
  throw new StoreError('LEARNED_STORE_EXISTS', `${folder} already holds ${name}: back up to a new or empty folder`)
}

/** The ids of removed classes live on in rows and pages, and must not be used again. */
export function nextClassOf({ classes, tables, attachments }: Version): number {
  return above([
    ...classes.entries.map(({ id }) => id),
    ...tables.flatMap(({ footer }) => footer.classIds),
    ...attachments.flatMap(({ entry }) => entry.owners),
  ])
}

function above(numbers: number[]): number {
  return numbers.reduce((highest, number) => Math.max(highest, number), 0) + 1
}
