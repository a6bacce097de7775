// The lock of an empty LevelDB database, for systems that have no descriptor locks. It is a POSIX record lock, which
// the process loses when it closes any descriptor for the file.
//
// LevelDB closes one when it refuses a second open in the same process, so that must never be tried. Instead all
// threads share one handle, keyed by the real path, and the first to claim this opening of it holds the lock.
import { closeSync, openSync } from 'node:fs'
import { join } from 'node:path'
import { ClassicLevel } from 'classic-level'
import { hasCode, StoreError } from '../../errors.js'
import { disk, ioError } from './disk.js'
import type { HeldLock } from './folder-lock.js'

const CLAIM = 'claimed-'

/** LevelDB calls every failure to lock a held lock. These are its words for one that is. */
const HELD = /LockFile |(already held by process|Resource temporarily unavailable|Permission denied)$/

/** Undefined if someone else holds it. `path` is a real path. */
export async function takeLevelDbLock(path: string): Promise<HeldLock | undefined> {
  const claims = claimsIn(path)
  // Without `CURRENT`, LevelDB numbers its descriptors from the start again.
  if (disk.size(join(path, 'CURRENT')) === undefined) claims.forEach(disk.remove)
  const level = new ClassicLevel(path, { multithreading: true })
  const opened = await openUnlessHeld(level).catch(async (error: unknown) => {
    // It holds no data, so damage is mended by starting afresh. Destroying it takes the lock too.
    await ClassicLevel.destroy(path).catch(() => Promise.reject(error))
    claims.forEach(disk.remove)
    return openUnlessHeld(level)
  })
  let claimed = false
  try {
    claimed = opened && claim(path)
  } finally {
    if (!claimed) await level.close()
  }
  const release = (): Promise<void> => level.close()
  return claimed ? { release, remove: () => release().then(() => disk.remove(path)) } : undefined
}

/** Opens a LevelDB database, and returns false if someone else has it open. */
export async function openUnlessHeld(level: ClassicLevel): Promise<boolean> {
  try {
    await level.open()
    return true
  } catch (error) {
    const cause = ((error as Error).cause ?? error) as Error
    if (!hasCode(cause, 'LEVEL_LOCKED')) throw ioError(level.location, cause)
    if (HELD.test(cause.message)) return false
    // As a cause, LevelDB's error would pass its code on.
    const reason = cause.message.split(': ').at(-1)!
    const problem = `${level.location} cannot be locked (${reason}): its file system may have no locks`
    throw new StoreError('LEVEL_IO_ERROR', problem)
  }
}

/** Each real opening makes LevelDB write a new descriptor, so its name tells openings apart. */
function claim(path: string): boolean {
  const descriptor = disk.readFile(join(path, 'CURRENT'))?.toString().trim()
  if (descriptor === undefined) return false
  const ours = join(path, `${CLAIM}${process.pid}-${descriptor}`)
  try {
    closeSync(openSync(ours, 'wx'))
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false
    throw ioError(path, error)
  }
  for (const other of claimsIn(path)) if (other !== ours) disk.remove(other)
  return true
}

function claimsIn(path: string): string[] {
  return (disk.list(path) ?? []).filter((name) => name.startsWith(CLAIM)).map((name) => join(path, name))
}
