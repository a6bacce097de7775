import { resolve } from 'node:path'
import { checkLocation, hasCode, StoreError } from '../../errors.js'
import { journalsIn } from '../fs/file-names.js'
import { unlessLocked, withLock, withRecoveryLock } from '../fs/lock.js'
import { readManifest } from '../version/manifest.js'
import { recoverLocked } from './recovery.js'

/**
 * Moves the writes that a crash left in the journal into tables, which spares read-only openers replaying them. It does nothing to
 * a store that was closed, or whose writer is alive, and waits for anyone who is recovering it already.
 */
export async function recover(location: string): Promise<void> {
  const folder = resolve(checkLocation(location))
  if (!hasUnflushedJournal(folder)) return
  try {
    await withRecoveryLock(folder, async () => {
      if (hasUnflushedJournal(folder)) await withLock(folder, () => recoverLocked(folder)).catch(unlessLocked)
    })
  } catch (error) {
    if (!hasCode(error, 'LEVEL_IO_ERROR')) throw error
    const problem = `${folder} has writes in its journal, which cannot be recovered from here`
    throw new StoreError('LEVEL_IO_ERROR', `${problem}: ${(error as Error).message}`, error)
  }
}

function hasUnflushedJournal(folder: string): boolean {
  const newest = journalsIn(folder).at(-1)
  return newest !== undefined && newest > (readManifest(folder)?.flushedSequence ?? Infinity)
}
