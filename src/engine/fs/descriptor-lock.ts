// A lock that belongs to one open descriptor. Unlike a POSIX record lock, it refuses the rest of its own process too,
// and outlasts the closing of other descriptors for the file. The system frees it when the process or thread ends.
import { fstatSync, statSync } from 'node:fs'
import { type FileHandle, open } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { hasCode } from '../../errors.js'
import { ioError } from './disk.js'

interface Addon {
  tryLock(fd: number, offset: number, length: number, exclusive: boolean): void
  unlock(fd: number, offset: number, length: number): void
}

/** Windows lets no one read locked bytes, so there the lock is on one that the file does not have. Zeros mean all. */
const [OFFSET, LENGTH] = process.platform === 'win32' ? [2 ** 30, 1] : [0, 0]

const addon = loadAddon()

/** The garbage collector would close a handle that nothing refers to. */
const held = new Set<FileHandle>()

/** Handles that were refused and are kept for the next try, by path. */
const kept = new Map<string, FileHandle>()

export class DescriptorLock {
  private constructor(private readonly file: FileHandle) {
    held.add(file)
  }

  /**
   * Locks a file, making it if need be. Gives 'removed' if it or its folder went meanwhile. `mayHaveRecordLock` says
   * that this process might hold a record lock on it, which closing a refused descriptor would drop.
   */
  static async take(path: string, mayHaveRecordLock = false): Promise<DescriptorLock | Refusal> {
    if (!addon) return 'unsupported'
    let file = kept.get(path)
    kept.delete(path)
    try {
      file ??= await open(path, 'a+')
    } catch (error) {
      if (hasCode(error, 'ENOENT')) return 'removed'
      // On Windows, LevelDB locks a file by opening it for itself alone.
      if (hasCode(error, 'EBUSY')) return 'busy'
      throw ioError(path, error)
    }
    let refusal = tryLock(addon, file)
    if (!isNamed(file, path)) refusal = 'removed'
    if (refusal === undefined) return new DescriptorLock(file)
    if (refusal === 'busy' && mayHaveRecordLock) kept.set(path, file)
    else await file.close()
    return refusal
  }

  async release(): Promise<void> {
    if (!held.delete(this.file)) return
    try {
      // Closing alone would leave the lock with any child process that is between its fork and its exec.
      addon!.unlock(this.file.fd, OFFSET, LENGTH)
    } finally {
      await this.file.close()
    }
  }
}

export type Refusal = 'busy' | 'removed' | 'unsupported'

function tryLock(native: Addon, file: FileHandle): Refusal | undefined {
  try {
    native.tryLock(file.fd, OFFSET, LENGTH, true)
    return undefined
  } catch (error) {
    return ['EAGAIN', 'EACCES', 'EBUSY'].some((code) => hasCode(error, code)) ? 'busy' : 'unsupported'
  }
}

function isNamed(file: FileHandle, path: string): boolean {
  try {
    return statSync(path, { bigint: true }).ino === fstatSync(file.fd, { bigint: true }).ino
  } catch (error) {
    return !hasCode(error, 'ENOENT') && !hasCode(error, 'ESTALE')
  }
}

/**
 * The package's own loader refuses Alpine, though the Linux binary of this version needs nothing that musl lacks. So
 * the binary is loaded by its path, and the version is pinned. There is none for 32-bit systems or the BSDs.
 */
function loadAddon(): Addon | undefined {
  const require = createRequire(import.meta.url)
  const prebuilds = join(dirname(require.resolve('fs-native-extensions')), 'prebuilds')
  try {
    return require(join(prebuilds, `${process.platform}-${process.arch}`, 'fs-native-extensions.node')) as Addon
  } catch {
    return undefined
  }
}
