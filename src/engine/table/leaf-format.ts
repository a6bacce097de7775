// The layout of a leaf, shared by its writer and its reader. docs/format.md draws it.
import { crc32 } from 'node:zlib'
import type { ByteBuffer } from '../../codec/bytes.js'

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

/**
 * CRC-32 comes to this over any bytes followed by their own checksum. Each leaf's checksum starts from it and ends the
 * leaf, so one pass checks any number of consecutive leaves.
 */
const RESIDUE = 0x2144df1c

export function leafChecksum(buffer: ByteBuffer, start: number, end: number): number {
  return crc32(new Uint8Array(buffer.view.buffer, start, end - start), RESIDUE) | 0
}

export function leavesAreSound(buffer: ByteBuffer, start: number, end: number): boolean {
  return leafChecksum(buffer, start, end) === RESIDUE
}
