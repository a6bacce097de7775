import { accessSync, closeSync, constants, openSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { ClassicLevel } from 'classic-level'
import { hasCode, StoreError } from '../../errors.js'
import { disk, ioError } from '../disk.js'
import { journalsIn, LOCK_FOLDER } from '../layout.js'

const CLAIM = 'claimed-'
const GATE_FOLDER = join(LOCK_FOLDER, 'recovery')
const MAX_RETRY_MILLISECONDS = 30

/**
 * The lock of an empty LevelDB database, which the system frees when the process ends.
 *
 * LevelDB drops its lock when it refuses a second open in the same process, so that must never be tried. Instead all
 * threads share one handle, keyed by the real path, and the first to claim this opening of it holds the lock.
 */
export class Lock {
  private readonly level: ClassicLevel

  private constructor(level: ClassicLevel) {
    this.level = level
  }

  /** Takes the writer's lock, or throws `LEVEL_LOCKED`. */
  static async acquire(folder: string, name = LOCK_FOLDER): Promise<Lock> {
    const path = join(writablePath(folder), name)
    const claims = claimsIn(path)
    // Without `CURRENT`, LevelDB numbers its descriptors from the start again.
    if (disk.size(join(path, 'CURRENT')) === undefined) claims.forEach(disk.remove)
    const level = await openLevel(path, folder).catch(async (error: unknown) => {
      if (hasCode(error, 'LEVEL_LOCKED')) throw error
      // It holds no data, so damage is mended by starting afresh. Destroying it takes the lock too.
      await ClassicLevel.destroy(path).catch(() => Promise.reject(error))
      claims.forEach(disk.remove)
      return openLevel(path, folder)
    })
    try {
      if (!claim(path)) throw locked(folder)
    } catch (error) {
      await level.close()
      throw error
    }
    return new Lock(level)
  }

  /** Says that `release` is on its way, so that openers in this process wait for it. */
  beginClosing(): void {}

  release(): Promise<void> {
    return this.level.close()
  }
}

/** Runs `work` under the writer's lock. */
export async function withLock<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const lock = await Lock.acquire(folder)
  return work().finally(() => lock.release())
}

/**
 * Runs `work` under a second lock, for which everyone waits. Recovery happens only behind this gate, so whoever is
 * refused the writer's lock there knows that its holder is a live writer, and that the journals are that writer's own.
 */
export async function atGate<T>(folder: string, work: () => Promise<T>): Promise<T> {
  for (;;) {
    const gate = await Lock.acquire(folder, GATE_FOLDER).catch(unlessLocked)
    if (gate) return work().finally(() => gate.release())
    // Threads that retried in step would keep the shared handle open for ever.
    await setTimeout(Math.random() * MAX_RETRY_MILLISECONDS)
  }
}

/** Runs `open`, which takes the writer's lock: at once if it can, and behind the gate if recovery may be involved. */
export async function pastGate<T extends object>(folder: string, open: () => Promise<T>): Promise<T> {
  const opened = journalsIn(folder).length === 0 ? await open().catch(unlessLocked) : undefined
  return opened ?? atGate(folder, open)
}

export function unlessLocked(error: unknown): undefined {
  if (!hasCode(error, 'LEVEL_LOCKED')) throw error
}

/** Checked here, because a recursive `mkdir` reports a read-only file system as a missing folder. */
function writablePath(folder: string): string {
  try {
    accessSync(folder, constants.W_OK)
    return realpathSync.native(folder)
  } catch (error) {
    throw ioError(folder, error)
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

function locked(folder: string): StoreError {
  return new StoreError('LEVEL_LOCKED', `${folder} is locked: another writer has it open`)
}
