// Opens a store without locking or changing it. Whatever a writer, alive or dead, has not flushed is replayed in memory.
import { ByteBuffer } from '../../codec/bytes.js'
import { hasCode } from '../../errors.js'
import { readJournals, soundRecords, unflushed } from '../journal/journal-reader.js'
import type { JournalRecord } from '../journal/record.js'
import { Memtable } from '../memtable/memtable.js'
import type { Cache } from '../table/cache.js'
import { existingManifest, filesIn, openVersion, type Stored } from '../version/manifest.js'
import type { Version } from '../version/version.js'
import { VersionSet } from '../version/version-set.js'

/** The result has every write that had resolved before the call. */
export function openReadOnly(folder: string, cache?: Cache): VersionSet {
  for (;;) {
    const journals = readJournals(folder)
    const stored = existingManifest(folder)
    const replayed = unflushed(journals, stored.flushedSequence).map(soundRecords)
    const version = openUnlessReplaced(folder, stored, cache)
    if (!version) continue
    const versions = new VersionSet(version)
    const classes = version.classes.plus(replayed.flat().flatMap((record) => record.classes))
    versions.install({ classes, memtables: replayed.filter((records) => records.length > 0).map(memtableOf) })
    return versions
  }
}

/** Undefined if a writer has removed one of the files meanwhile, so that there is a newer manifest. */
function openUnlessReplaced(folder: string, stored: Stored, cache?: Cache): Version | undefined {
  const wasReplaced = (error: unknown): boolean =>
    hasCode(error, 'ENOENT') && filesIn(existingManifest(folder)).join() !== filesIn(stored).join()
  let version: Version
  try {
    version = openVersion(folder, stored, cache)
  } catch (error) {
    if (wasReplaced(error)) return undefined
    throw error
  }
  for (const attachment of version.attachments) {
    try {
      attachment.keepOpen()
    } catch (error) {
      const replaced = wasReplaced(error)
      // One that is lost for good fails only the reads that need it.
      if (!replaced && hasCode(error, 'LEVEL_CORRUPTION')) continue
      version.release()
      if (replaced) return undefined
      throw error
    }
  }
  return version
}

function memtableOf(records: JournalRecord[]): Memtable {
  const log = new ByteBuffer(records.reduce((sum, { rows }) => sum + rows.length, 0))
  for (const { rows } of records) log.appendArray(rows)
  return new Memtable(log)
}
