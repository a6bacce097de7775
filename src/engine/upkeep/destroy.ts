import { join } from 'node:path'
import { checkLocation } from '../../errors.js'
import { turnIfDue } from '../../runtime/turns.js'
import { disk } from '../fs/disk.js'
import { isAside, isDraft, journalsIn, LOCK_FOLDER, MANIFEST, MANIFEST_COPY, parseName } from '../fs/file-names.js'
import { removeIfEmpty } from '../fs/folder-lock.js'
import { type Lock, withLock } from '../fs/lock.js'
import { existingManifest } from '../version/manifest.js'

export interface DestroyOptions {
  /** Leave the store if anything has ever been written to it. Default: false. */
  onlyIfUnused?: boolean
  /** Leave the folder even if it is then empty. Default: false. */
  keepFolder?: boolean
}

export async function destroy(folder: string, { onlyIfUnused, keepFolder }: DestroyOptions): Promise<void> {
  if (!disk.list(checkLocation(folder))?.some((name) => [MANIFEST, MANIFEST_COPY, LOCK_FOLDER].includes(name))) return
  await withLock(folder, async (lock) => {
    if (!onlyIfUnused || isUnused(folder)) await removeStore(folder, lock, !keepFolder)
  })
}

function isUnused(folder: string): boolean {
  const { runs, classes, flushedSequence } = existingManifest(folder)
  return runs.length + classes.length + flushedSequence + journalsIn(folder).length === 0
}

/** Removes a locked store, its lock and, if asked, the folder that they leave empty. */
export async function removeStore(folder: string, lock: Lock, withFolder: boolean): Promise<void> {
  await removeFiles(folder)
  await lock.remove()
  if (withFolder) removeIfEmpty(folder)
}

/** Removes all of a locked store but its lock. */
async function removeFiles(folder: string): Promise<void> {
  const rest = disk.list(folder)!.filter((name) => parseName(name) || isDraft(name) || isAside(name))
  // The manifest goes first, so that what an interruption leaves is never taken for a sound store.
  for (const name of [MANIFEST, ...rest, MANIFEST_COPY]) {
    disk.remove(join(folder, name))
    await turnIfDue()
  }
}
