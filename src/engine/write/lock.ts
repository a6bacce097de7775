import { closeSync, openSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { ClassicLevel } from 'classic-level'
import { hasCode, StoreError } from '../../errors.js'
import { disk, ioError } from '../disk.js'
import { LOCK_FOLDER } from '../layout.js'

const CLAIM = 'claimed-'

/**
 * The writer's lock: that of an empty LevelDB database, which the system frees when the process ends.
 *
 * LevelDB drops its lock when it refuses a second open in the same process, so that must never be tried. Instead all
 * threads share one handle, keyed by the real path, and the first to claim this opening of it is the writer.
 */
export class Lock {
  private readonly level: ClassicLevel

  private constructor(level: ClassicLevel) {
    this.level = level
  }

  static async acquire(folder: string): Promise<Lock> {
    const path = join(realpathSync(folder), LOCK_FOLDER)
    // Without `CURRENT`, LevelDB numbers its descriptors from the start again.
    if (disk.size(join(path, 'CURRENT')) === undefined) removeClaims(path)
    const level = await openLevel(path, folder).catch(async (error: unknown) => {
      if (hasCode(error, 'LEVEL_LOCKED')) throw error
      // It holds no data, so damage is mended by starting afresh. Destroying it takes the lock too.
      await ClassicLevel.destroy(path).catch(() => Promise.reject(error))
      removeClaims(path)
      return openLevel(path, folder)
    })
    try {
      claim(path)
    } catch (error) {
      await level.close()
      throw hasCode(error, 'EEXIST') ? locked(folder) : ioError(path, error)
    }
    return new Lock(level)
  }

  release(): Promise<void> {
    return this.level.close()
  }
}

async function openLevel(path: string, folder: string): Promise<ClassicLevel> {
  const level = new ClassicLevel(path, { multithreading: true })
  try {
    await level.open()
    return level
  } catch (error) {
    throw hasCode(error, 'LEVEL_LOCKED') ? locked(folder) : ioError(path, (error as Error).cause ?? error)
  }
}

/** Each real opening makes LevelDB write a new descriptor, so its name tells openings apart. */
function claim(path: string): void {
  const name = CLAIM + disk.readFile(join(path, 'CURRENT'))!.toString().trim()
  closeSync(openSync(join(path, name), 'wx'))
  removeClaims(path, name)
}

function removeClaims(path: string, except?: string): void {
  for (const name of disk.list(path) ?? []) if (name.startsWith(CLAIM) && name !== except) disk.remove(join(path, name))
}

function locked(folder: string): StoreError {
  return new StoreError('LEVEL_LOCKED', `${folder} is locked: another writer has it open`)
}
