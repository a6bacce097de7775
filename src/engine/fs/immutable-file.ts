import { corruption, hasCode } from '../../errors.js'
import { disk, type OpenFile } from './disk.js'

export interface MemoryFile {
  path: string
  contents: Uint8Array
}

/** A file that never changes. It stays readable even if another process removes it. */
export type ImmutableFile = OpenFile | MemoryFile

/** Opens a file that the manifest names. Its absence is damage, not a passing I/O error. */
export function openListed(path: string): OpenFile {
  try {
    return disk.open(path)
  } catch (error) {
    throw hasCode(error, 'ENOENT') ? corruption(path, 'it is missing', error) : error
  }
}

/** Reads exactly `length` bytes into `bytes` at `at`. */
export function readFrom(file: ImmutableFile, bytes: Uint8Array, at: number, length: number, position: number): void {
  if ('fd' in file) return disk.read(file, bytes, at, length, position)
  if (position + length > file.contents.length) throw corruption(file.path, 'it ends too soon')
  bytes.set(file.contents.subarray(position, position + length), at)
}

export function closeFile(file: ImmutableFile): void {
  if ('fd' in file) disk.close(file)
}
