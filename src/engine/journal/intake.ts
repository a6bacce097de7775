// Where small writes wait for LevelDB. Reaching LevelDB takes a trip to another thread, some forty times the cost of
// appending to a file on this one. An intake is named for the record that will hold its writes, and is removed once
// that is in the log. It is never synced: a write with `sync` takes the waiting ones to LevelDB with it.
//
// Each entry is a checksum, the entry's length and that length inverted, each a little-endian 32-bit word; then rows.
import { join } from 'node:path'
import { crc32 } from 'node:zlib'
import type { ByteBuffer } from '../../codec/bytes.js'
import { placeMask } from '../../codec/sealed.js'
import { disk, type OpenFile, removeGarbage } from '../fs/disk.js'
import { RECORD_HEADER } from './record.js'
import { hasBlankSector } from './sectors.js'

/** The same as a record's, so that a group of writes can become either where it lies. */
const ENTRY_HEADER = RECORD_HEADER
const LENGTH = 4
const INVERTED_LENGTH = 8

export class Intake {
  private readonly file: OpenFile
  private bytes = 0

  constructor(
    journal: string,
    private readonly sequence: number,
  ) {
    this.file = disk.create(intakeOf(journal, sequence))
  }

  /** Takes rows that follow a blank header. They survive a kill once this returns. */
  add(entry: ByteBuffer): void {
    const { bytes, view, length } = entry
    view.setUint32(
      0,
      checksum(new Uint8Array(view.buffer, ENTRY_HEADER, length - ENTRY_HEADER), this.sequence, this.bytes),
      true,
    )
    view.setInt32(LENGTH, length, true)
    view.setInt32(INVERTED_LENGTH, ~length, true)
    disk.write(this.file, bytes, this.bytes, length)
    this.bytes += length
  }

  close(): void {
    disk.close(this.file)
  }

  /** For when LevelDB has its writes. */
  discard(): void {
    this.close()
    removeGarbage(this.file.path)
  }
}

export interface IntakeContents {
  /** The rows of each entry, up to the first that is unreadable. */
  entries: Buffer[]
  soundBytes: number
  /** Whether more is wrong with the rest than a crash or power loss explains. */
  damaged: boolean
}

export function intakeOf(journal: string, sequence: number): string {
  return join(journal, `${sequence}.intake`)
}

/** The bytes of a journal's intakes, by path. There are several only where a removal failed, or power loss undid it. */
export function readIntakes(journal: string): Map<string, Buffer | undefined> {
  const paths = (disk.list(journal) ?? []).filter((name) => name.endsWith('.intake')).map((name) => join(journal, name))
  return new Map(paths.map((path) => [path, disk.readFile(path)]))
}

export function parseIntake(file: Buffer, sequence: number): IntakeContents {
  const entries: Buffer[] = []
  let at = 0
  const endingAt = (damaged: boolean): IntakeContents => ({ entries, soundBytes: at, damaged })
  while (at + ENTRY_HEADER <= file.length) {
    const length = file.readInt32LE(at + LENGTH)
    if (length < ENTRY_HEADER || length !== ~file.readInt32LE(at + INVERTED_LENGTH))
      return endingAt(!hasBlankSector(file, at, at + ENTRY_HEADER))
    if (at + length > file.length) break
    const rows = file.subarray(at + ENTRY_HEADER, at + length)
    if (file.readUInt32LE(at) !== checksum(rows, sequence, at)) return endingAt(!hasBlankSector(file, at, at + length))
    entries.push(rows)
    at += length
  }
  return endingAt(false)
}

function checksum(rows: Uint8Array, sequence: number, offset: number): number {
  return (crc32(rows) ^ placeMask(sequence, offset)) >>> 0
}
