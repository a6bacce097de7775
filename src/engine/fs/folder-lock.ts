// A lock that is a folder of two empty files, each under a descriptor lock. `OWNER` decides among writers of this
// version. `LOCK` is LevelDB's file, whose record lock version 0.1.0 takes: the two kinds of lock exclude each other.
import { rmdirSync } from 'node:fs'
import { join } from 'node:path'
import { hasCode } from '../../errors.js'
import { DescriptorLock, type Refusal } from './descriptor-lock.js'
import { disk, ioError } from './disk.js'

const OWNER = 'OWNER'
const LEVELDB_LOCK = 'LOCK'

/** The last holder may remove the folder while we are making it. A dangling link looks the same, but for ever. */
const MAX_ATTEMPTS = 100

export interface HeldLock {
  release(): Promise<void>
  /** Releases the lock and removes its files. */
  remove(): Promise<void>
}

/** Undefined if someone else holds it. `path` is a real path. */
export async function takeFolderLock(path: string): Promise<HeldLock | undefined> {
  for (let attempt = 1; ; attempt++) {
    const outcome = await lockFiles(path)
    if (outcome === 'busy') return undefined
    if (outcome === 'unsupported') return (await import('./leveldb-lock.js')).takeLevelDbLock(path)
    if (outcome !== 'removed') return outcome
    if (attempt === MAX_ATTEMPTS) throw ioError(path, new Error('its files cannot be made'))
    try {
      disk.makeFolder(path)
    } catch (error) {
      if (!hasCode(error, 'ENOENT')) throw error
    }
  }
}

async function lockFiles(path: string): Promise<HeldLock | Refusal> {
  const owner = await DescriptorLock.take(join(path, OWNER))
  if (typeof owner === 'string') return owner
  let shared: DescriptorLock | Refusal | undefined
  try {
    // Only a record lock can refuse us now, and it may be that of a version 0.1.0 in this very process.
    shared = await DescriptorLock.take(join(path, LEVELDB_LOCK), true)
  } finally {
    if (typeof shared !== 'object') await owner.release()
  }
  return typeof shared === 'string' ? shared : heldLock(path, owner, shared)
}

function heldLock(path: string, owner: DescriptorLock, shared: DescriptorLock): HeldLock {
  const release = (): Promise<void> => shared.release().finally(() => owner.release())
  const remove = async (): Promise<void> => {
    try {
      // `OWNER` goes last and while it is held, so that nothing is removed from under the next holder.
      for (const name of disk.list(path) ?? []) if (name !== OWNER) disk.remove(join(path, name))
      disk.remove(join(path, OWNER))
    } finally {
      await release()
    }
    removeIfEmpty(path)
  }
  return { release, remove }
}

/** Removes a folder, unless someone has removed it or begun to use it. */
export function removeIfEmpty(path: string): void {
  try {
    rmdirSync(path)
  } catch (error) {
    if (!['ENOENT', 'ENOTEMPTY', 'EEXIST'].some((code) => hasCode(error, code))) throw ioError(path, error)
  }
}
