import { resolve } from 'node:path'
import { hasCode, StoreError } from '../../errors.js'
import { checkLocation, journalsIn } from '../layout.js'
import { readManifest } from '../manifest.js'

/**
 * Moves the writes that a crash left in the journal into tables, which spares read-only openers replaying them. It does nothing to
 * a store that was closed, or whose writer is alive, and waits for anyone who is recovering it already.
 */
export async function recover(location: string): Promise<void> {
  const folder = resolve(checkLocation(location))
  if (!hasUnflushedJournal(folder)) return
  const { atGate, unlessLocked, withLock } = await import('../write/lock.js')
  const { recoverLocked } = await import('../write/recovery.js')
  try {
    await atGate(folder, async () => {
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
