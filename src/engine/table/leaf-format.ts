// The layout of a leaf, shared by its writer and its reader. docs/format.md draws it.
import { crc32 } from 'node:zlib'
import type { ByteBuffer } from '../../codec/bytes.js'
import { placeMask } from '../../codec/sealed.js'

export const MAX_LEAF_ROWS = 128
/** A leaf takes no row that would carry it past this size, so a row's start always fits 16 bits. */
export const LEAF_BYTES = 2048
export const MAX_BUCKETS = 32
export const MAX_PREFIX = 0xffff

// Header fields, by offset. All are little-endian.
export const ROWS = 0
export const FLAGS = 1
export const BUCKET_SHIFT = 2
export const BUCKETS = 3
export const BASE_FEATURE = 4
export const PREFIX_LENGTH = 8
export const KEY_EXTENTS = 10
export const VALUE_EXTENTS = 17
export const HEADER_BYTES = 24

/** In `FLAGS`: the bytes in each row's tag, or 0 where one four-byte tag stands for all. */
export const TAG_WIDTH_MASK = 7
/** In `FLAGS`: some key has several rows. */
export const REPEATS = 8

// The fields that say where the items of a column lie, by offset from `KEY_EXTENTS` or `VALUE_EXTENTS`.
export const TOTAL_BYTES = 0
export const USUAL_WIDTH = 4
export const RESTARTS = 6

/** A restart is a row number and that row's start. One follows each row that is not of the usual width. */
export const RESTART_BYTES = 3
export const MAX_RESTARTS = 24
/** In `RESTARTS`: too many rows are unusual, so every row's start is listed instead. */
export const LISTED = 0xff

export const CHECKSUM_BYTES = 4

// A *pack* is some leaves compressed together: a zero where a leaf has `ROWS`, the pack's length, the compressed bytes
// and a checksum. The leaves' own checksums are left blank.
export const PACK_LENGTH = 1
export const PACK_HEADER = 5

const maskBytes = Buffer.alloc(CHECKSUM_BYTES)

/**
 * The checksum of the leaves and packs from `start` to `end` of the buffer, which lie at `position` of their table. It belongs in
 * their last four bytes.
 *
 * A leaf's checksum is masked by the place at which the leaf ends. CRC-32 over any bytes and their masked checksum
 * comes to the CRC-32 of the mask alone, and the next leaf starts from that. So one pass checks any number of leaves.
 */
export function checksumOf(buffer: ByteBuffer, start: number, end: number, tableId: number, position: number): number {
  const covered = new Uint8Array(buffer.view.buffer, start, end - start - CHECKSUM_BYTES)
  maskBytes.writeInt32LE(placeMask(tableId, position))
  return crc32(covered, crc32(maskBytes)) ^ placeMask(tableId, position + end - start)
}
