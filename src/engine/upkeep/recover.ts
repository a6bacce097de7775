import { resolve } from 'node:path'
import { hasCode, StoreError } from '../../errors.js'
import { journalsIn } from '../layout.js'
import { readManifest } from '../manifest.js'

/**
 * Moves the writes that a crash left in the journal into tables, where read-only openers see them. It does nothing to
 * a store that was closed, or whose writer is alive, and waits for anyone who is recovering it already.
 */
export async function recover(location: string): Promise<void> {
  const folder = resolve(location)
  const newest = journalsIn(folder).at(-1)
  if (newest === undefined || newest <= (readManifest(folder)?.flushedSequence ?? Infinity)) return
  const { Store } = await import('../store.js')
  try {
    const store = await Store.open(folder, { createIfMissing: false, threads: 0 })
    await store.close()
  } catch (error) {
    if (hasCode(error, 'LEVEL_LOCKED')) return
    if (!hasCode(error, 'LEVEL_IO_ERROR')) throw error
    const problem = `${folder} has writes in its journal, which cannot be recovered from here`
    throw new StoreError('LEVEL_IO_ERROR', `${problem}: ${(error as Error).message}`, error)
  }
}
