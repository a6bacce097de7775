// The layout of a leaf, shared by its writer and its reader. docs/format.md draws it.
import { crc32 } from 'node:zlib'
import type { ByteBuffer } from '../../codec/bytes.js'

export const MAX_LEAF_ROWS = 128
/** A leaf takes no row that would carry it past this size, so a row's start always fits 16 bits. */
export const LEAF_BYTES = 4096
export const MAX_BUCKETS = 32
export const MAX_PREFIX = 0xffff

// Header fields, by offset. All are little-endian.
export const ROWS = 4
export const FLAGS = 5
export const BUCKET_SHIFT = 6
export const BUCKETS = 7
export const BASE_FEATURE = 8
export const PREFIX_LENGTH = 12
export const KEY_EXTENTS = 14
export const VALUE_EXTENTS = 21
export const HEADER_BYTES = 28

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

/** The leaf's number seeds its checksum, so a sound leaf in the wrong place fails too. */
export function leafChecksum(buffer: ByteBuffer, start: number, end: number, leaf: number): number {
  return crc32(new Uint8Array(buffer.view.buffer, start + 4, end - start - 4), leaf) | 0
}
