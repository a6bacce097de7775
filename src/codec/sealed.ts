import { crc32 } from 'node:zlib'
import { corruption } from '../errors.js'

/** The version of everything that a store writes. */
export const FORMAT_VERSION = 1

/** The protobuf key of `fixed32 checksum = 15`. */
const CHECKSUM_KEY = 0x7d
const SEAL_BYTES = 5

/** Appends a checksum as field 15, so that the result is still a valid protobuf message. */
export function seal(message: Uint8Array): Buffer {
  const sealed = Buffer.allocUnsafe(message.length + SEAL_BYTES)
  sealed.set(message)
  sealed[message.length] = CHECKSUM_KEY
  sealed.writeUInt32LE(crc32(message), message.length + 1)
  return sealed
}

/** Returns the message inside `sealed`, or throws `LEVEL_CORRUPTION` naming `file`. */
export function unseal(sealed: Buffer, file: string): Buffer {
  const end = sealed.length - SEAL_BYTES
  if (end < 0 || sealed[end] !== CHECKSUM_KEY || sealed.readUInt32LE(end + 1) !== crc32(sealed.subarray(0, end))) {
    throw corruption(file, 'a checksum does not match')
  }
  return sealed.subarray(0, end)
}
