import { rmdirSync } from 'node:fs'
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
import { withLock } from './lock.js'

export async function destroy(folder: string): Promise<void> {
  if (!disk.list(checkLocation(folder))?.some((name) => [MANIFEST, MANIFEST_COPY, LOCK_FOLDER].includes(name))) return
  await withLock(folder, async () => removeFiles(folder))
  removeLock(folder, true)
}

/** Removes a store if nothing has ever been written to it. */
export async function unmake(folder: string, withFolder: boolean): Promise<void> {
  const removed = await withLock(folder, async () => {
    const { runs, classes, flushedSequence } = existingManifest(folder)
    const unused = runs.length + classes.length + flushedSequence + journalsIn(folder).length === 0
    if (unused) removeFiles(folder)
    return unused
  })
  if (removed) removeLock(folder, withFolder)
}

/** Removes all of a locked store but its lock. */
export function removeFiles(folder: string): void {
  const rest = disk.list(folder)!.filter((name) => parseName(name) || isDraft(name) || isAside(name))
  // The manifest goes first, so that what an interruption leaves is never taken for a sound store.
  for (const name of [MANIFEST, ...rest, MANIFEST_COPY]) disk.remove(join(folder, name))
}

/** Removes a lock that has been released and, if asked, the folder that it leaves empty. */
export function removeLock(folder: string, withFolder: boolean): void {
  disk.remove(join(folder, LOCK_FOLDER))
  if (withFolder && disk.list(folder)?.length === 0) rmdirSync(folder)
}
