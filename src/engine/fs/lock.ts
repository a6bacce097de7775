import { accessSync, constants, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { hasCode, StoreError } from '../../errors.js'
import { ioError } from './disk.js'
import { journalsIn, LOCK_FOLDER } from './file-names.js'
import { type HeldLock, takeFolderLock } from './folder-lock.js'

const RECOVERY_LOCK_FOLDER = join(LOCK_FOLDER, 'recovery')
const MAX_RETRY_MILLISECONDS = 30

/** A `close()` that has been called first waits for its iterators, and only then reaches the lock. */
const CLOSE_NOTICE_MILLISECONDS = 50

/** What a lock tells other openers in its thread. Every installed version reads this, so its shape must not change. */
interface Holder {
  closing: boolean
  released: Promise<void>
}

const HOLDERS = Symbol.for('learned-level.lock-holders')
const holders = ((globalThis as { [HOLDERS]?: Map<string, Holder> })[HOLDERS] ??= new Map<string, Holder>())

/** The writer's lock on a store. */
export class Lock {
  private readonly holder: Holder
  private announceRelease!: () => void

  private constructor(
    private readonly path: string,
    private readonly held: HeldLock,
  ) {
    this.holder = { closing: false, released: new Promise((resolve) => (this.announceRelease = resolve)) }
    holders.set(path, this.holder)
  }

  /** Takes the lock, or throws `LEVEL_LOCKED`. It waits for a holder in this thread that is closing. */
  static async acquire(folder: string): Promise<Lock> {
    for (;;) {
      const path = join(writablePath(folder), LOCK_FOLDER)
      // A holder can also come, or go, while we try.
      const earlier = holders.get(path)
      const held = await takeFolderLock(path)
      if (held) return new Lock(path, held)
      const holder = holders.get(path) ?? earlier
      if (holder?.closing === false) await setTimeout(CLOSE_NOTICE_MILLISECONDS)
      if (!holder?.closing) throw new StoreError('LEVEL_LOCKED', `${folder} is locked: another writer has it open`)
      await holder.released
    }
  }

  /** Says that `release` is on its way, so that openers in this thread wait for it. */
  beginClosing(): void {
    this.holder.closing = true
  }

  release(): Promise<void> {
    return this.end(this.held.release())
  }

  /** Releases the lock and removes its files. A later `release` does nothing. */
  remove(): Promise<void> {
    return this.end(this.held.remove())
  }

  private end(ending: Promise<void>): Promise<void> {
    this.beginClosing()
    return ending.finally(() => {
      if (holders.get(this.path) === this.holder) holders.delete(this.path)
      this.announceRelease()
    })
  }
}

/** Runs `work` under the writer's lock. */
export async function withLock<T>(folder: string, work: (lock: Lock) => Promise<T>): Promise<T> {
  const lock = await Lock.acquire(folder)
  return work(lock).finally(() => lock.release())
}

/**
 * Runs `work` under a second lock, for which everyone waits. Recovery happens only under it, so whoever is
 * refused the writer's lock there knows that its holder is a live writer, and that the journals are that writer's own.
 */
export async function withRecoveryLock<T>(folder: string, work: () => Promise<T>): Promise<T> {
  for (;;) {
    const lock = await takeFolderLock(join(writablePath(folder), RECOVERY_LOCK_FOLDER))
    if (lock) return work().finally(() => lock.release())
    // Waiters that retried in step could refuse each other for ever.
    await setTimeout(Math.random() * MAX_RETRY_MILLISECONDS)
  }
}

/** Runs `open`, which takes the writer's lock: at once if it can, and under the recovery lock if recovery may be involved. */
export async function afterRecovery<T extends object>(folder: string, open: () => Promise<T>): Promise<T> {
  const opened = journalsIn(folder).length === 0 ? await open().catch(unlessLocked) : undefined
  return opened ?? withRecoveryLock(folder, open)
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
