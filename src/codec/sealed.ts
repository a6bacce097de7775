import { crc32 } from 'node:zlib'
import { corruption } from '../errors.js'
import { mix } from './hash.js'

/** The version of everything that a store writes. */
export const FORMAT_VERSION = 2

/** The protobuf key of `fixed32 checksum = 15`. */
const CHECKSUM_KEY = 0x7d
const SEAL_BYTES = 5

/** Appends a checksum as field 15, so that the result is still a valid protobuf message. `mask` is a `placeMask`. */
export function seal(message: Uint8Array, mask = 0): Buffer {
  const sealed = Buffer.allocUnsafe(message.length + SEAL_BYTES)
  sealed.set(message)
  sealed[message.length] = CHECKSUM_KEY
  sealed.writeInt32LE(crc32(message) ^ mask, message.length + 1)
  return sealed
}

/** Returns the message inside `sealed`, or throws `LEVEL_CORRUPTION` naming `file`. */
export function unseal(sealed: Buffer, file: string, mask = 0): Buffer {
  const end = sealed.length - SEAL_BYTES
  const message = sealed.subarray(0, end)
  if (end >= 0 && sealed[end] === CHECKSUM_KEY && sealed.readInt32LE(end + 1) === (crc32(message) ^ mask))
    return message
  throw corruption(file, 'a checksum does not match')
}

/** Tells a file from every like one, whatever it is renamed to. Never 0, which the files of format 1 have. */
export function newFileId(): number {
  return 1 + Math.floor(Math.random() * 0xffffffff)
}

/** What a checksum is XORed with, so that it holds only at this offset of this file. Part of the format. */
export function placeMask(fileId: number, offset: number): number {
  return fileId === 0 ? 0 : mix(mix(fileId ^ offset) + Math.floor(offset / 2 ** 32))
}
