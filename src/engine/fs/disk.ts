import fs from 'node:fs'
import { dirname } from 'node:path'
import { promisify } from 'node:util'
import { corruption, hasCode, StoreError } from '../../errors.js'

/** Plain data, so that worker threads can share the descriptor. */
export interface OpenFile {
  path: string
  fd: number
}

/** The most that one system call is asked to move. */
const MAX_TRANSFER = 1 << 30

/** What Windows reports, also through a shared drive, while a virus scanner or an indexer has a file open. */
const PASSING_REFUSALS = ['EPERM', 'EBUSY', 'EACCES', 'ENOTEMPTY']

/** The pauses between tries double up to this. They block the thread, so they are short where scanners are rare. */
const LONGEST_PAUSE_MILLISECONDS = process.platform === 'win32' ? 1024 : 32

/** All of a store's file access goes through this object, so that tests can fail any step or forget unsynced bytes. */
export const disk = {
  /** Creates a file for writing and reading, or empties it. */
  create: (path: string): OpenFile => guarded(path, () => ({ path, fd: fs.openSync(path, 'w+') })),

  open: (path: string, flags: 'r' | 'r+' = 'r'): OpenFile =>
    guarded(path, () => ({ path, fd: fs.openSync(path, flags) })),

  close: (file: OpenFile): void => guarded(file.path, () => fs.closeSync(file.fd)),

  /** The last close of a removed file frees its blocks, which for a large one takes tens of milliseconds. */
  closeInBackground: (file: OpenFile): void => fs.close(file.fd, () => {}),

  /** Writes the first `length` of `bytes`. */
  write(file: OpenFile, bytes: Uint8Array, position: number, length = bytes.length): void {
    try {
      for (let done = 0; done < length;) {
        done += fs.writeSync(file.fd, bytes, done, Math.min(length - done, MAX_TRANSFER), position + done)
      }
    } catch (error) {
      throw ioError(file.path, error)
    }
  },

  /** Reads exactly `length` bytes into `bytes` at `at`. */
  read(file: OpenFile, bytes: Uint8Array, at: number, length: number, position: number): void {
    for (let done = 0, count = 0; done < length; done += count) {
      try {
        count = fs.readSync(file.fd, bytes, at + done, Math.min(length - done, MAX_TRANSFER), position + done)
      } catch (error) {
        throw ioError(file.path, error)
      }
      if (count === 0) throw corruption(file.path, 'it ends too soon')
    }
  },

  async sync(file: OpenFile): Promise<void> {
    await promisify(fs.fdatasync)(file.fd).catch((error) => Promise.reject(ioError(file.path, error)))
  },

  /** Makes the folder's entries durable. Windows cannot open a folder, and needs no such step. */
  async syncFolder(path: string): Promise<void> {
    if (process.platform === 'win32') return
    const folder = disk.open(path)
    await promisify(fs.fsync)(folder.fd)
      .catch((error) => Promise.reject(ioError(path, error)))
      .finally(() => disk.close(folder))
  },

  /** Undefined if there is no such file. */
  readFile: (path: string): Buffer | undefined => unlessMissing(path, () => fs.readFileSync(path)),

  /** Undefined if there is no such folder. */
  list: (path: string): string[] | undefined => unlessMissing(path, () => fs.readdirSync(path)),

  /** Undefined if there is no such file. */
  size: (path: string): number | undefined => unlessMissing(path, () => fs.statSync(path).size),

  /** Returns the outermost folder that it had to make. */
  makeFolder: (path: string): string | undefined => guarded(path, () => fs.mkdirSync(path, { recursive: true })),

  rename: (from: string, to: string): void => patiently(to, () => fs.renameSync(from, to)),

  /** Gives a file a second name. Returns false where that cannot be, or would leave a file that we could not sync. */
  link(from: string, to: string): boolean {
    try {
      fs.accessSync(from, fs.constants.W_OK)
      fs.linkSync(from, to)
      return true
    } catch {
      return false
    }
  },

  /** Removes a file or a folder, if it is there. */
  remove: (path: string): void => patiently(path, () => fs.rmSync(path, { force: true, recursive: true })),
}

/** Writes a whole file, without syncing it. */
export function writeFile(path: string, bytes: Uint8Array): void {
  const file = disk.create(path)
  try {
    disk.write(file, bytes, 0)
  } finally {
    disk.close(file)
  }
}

export async function syncFile(path: string): Promise<void> {
  const file = disk.open(path, 'r+')
  await disk.sync(file).finally(() => disk.close(file))
}

/** Makes a folder, and any parents that it lacks, so that power loss cannot take them. `path` is absolute. */
export async function makeDurableFolder(path: string): Promise<void> {
  const outermost = disk.makeFolder(path) ?? path
  for (let made = path; made.length >= outermost.length && made !== dirname(made); made = dirname(made)) {
    await disk.syncFolder(dirname(made)).catch((error: unknown) => {
      // Only those who may list a folder can sync it. A journalling file system commits the entry with its child.
      if (!hasCode(error, 'EACCES') && !hasCode(error, 'EPERM')) throw error
    })
  }
}

/** Where a file's new contents wait until they replace it. */
export function draftOf(path: string): string {
  return `${path}.draft`
}

/** Replaces a file entirely or not at all. The caller syncs the folder if the change must last. */
export async function replaceFile(path: string, bytes: Uint8Array): Promise<void> {
  const draft = draftOf(path)
  writeFile(draft, bytes)
  await syncFile(draft)
  disk.rename(draft, path)
}

/** Removes something that nothing refers to. A failure is harmless, because the next writable open tries again. */
export function removeGarbage(path: string): void {
  try {
    disk.remove(path)
  } catch {}
}

export function ioError(path: string, cause: unknown): StoreError {
  const { message } = cause as Error
  return new StoreError('LEVEL_IO_ERROR', message.includes(path) ? message : `${path}: ${message}`, cause)
}

function guarded<T>(path: string, call: () => T): T {
  try {
    return call()
  } catch (error) {
    throw ioError(path, error)
  }
}

function patiently(path: string, call: () => void): void {
  for (let pause = 1; ; pause *= 2) {
    try {
      return call()
    } catch (error) {
      const mayPass = PASSING_REFUSALS.some((code) => hasCode(error, code))
      if (!mayPass || pause > LONGEST_PAUSE_MILLISECONDS) throw ioError(path, error)
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause)
    }
  }
}

function unlessMissing<T>(path: string, call: () => T): T | undefined {
  try {
    return call()
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined
    throw ioError(path, error)
  }
}
