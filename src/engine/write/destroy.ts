import { join } from 'node:path'
import { disk } from '../disk.js'
import {
  checkLocation,
  isAside,
  isDraft,
  journalsIn,
  LOCK_FOLDER,
  MANIFEST,
  MANIFEST_COPY,
  parseName,
} from '../layout.js'
import { existingManifest } from '../manifest.js'
import { removeIfEmpty } from './folder-lock.js'
import { type Lock, withLock } from './lock.js'

export async function destroy(folder: string): Promise<void> {
  if (!disk.list(checkLocation(folder))?.some((name) => [MANIFEST, MANIFEST_COPY, LOCK_FOLDER].includes(name))) return
  await withLock(folder, (lock) => removeStore(folder, lock, true))
}

/** Removes a store if nothing has ever been written to it. */
export async function unmake(folder: string, withFolder: boolean): Promise<void> {
  await withLock(folder, async (lock) => {
    const { runs, classes, flushedSequence } = existingManifest(folder)
    const unused = runs.length + classes.length + flushedSequence + journalsIn(folder).length === 0
    if (unused) await removeStore(folder, lock, withFolder)
  })
}

/** Removes a locked store, its lock and, if asked, the folder that they leave empty. */
export async function removeStore(folder: string, lock: Lock, withFolder: boolean): Promise<void> {
  removeFiles(folder)
  await lock.remove()
  if (withFolder) removeIfEmpty(folder)
}

/** Removes all of a locked store but its lock. */
function removeFiles(folder: string): void {
  const rest = disk.list(folder)!.filter((name) => parseName(name) || isDraft(name) || isAside(name))
  // The manifest goes first, so that what an interruption leaves is never taken for a sound store.
  for (const name of [MANIFEST, ...rest, MANIFEST_COPY]) disk.remove(join(folder, name))
}
