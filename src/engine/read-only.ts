// Opens a store without locking or changing it. Whatever a writer, alive or dead, has not flushed is replayed in memory.
import { ByteBuffer } from '../codec/bytes.js'
import { hasCode } from '../errors.js'
import { existingManifest, filesIn, openView, type Stored } from './manifest.js'
import { Memtable } from './memtable.js'
import type { Cache } from './table/cache.js'
import { Versions } from './versions.js'
import type { View } from './view.js'
import { readJournals, soundRecords, unflushed } from './write/journal-reader.js'
import type { JournalRecord } from './write/record.js'

/** The result has every write that had resolved before the call. */
export function openReadOnly(folder: string, cache: Cache): Versions {
  for (;;) {
    const journals = readJournals(folder)
    const stored = existingManifest(folder)
    const replayed = unflushed(journals, stored.flushedSequence).map(soundRecords)
    const view = openUnlessReplaced(folder, stored, cache)
    if (!view) continue
    const versions = new Versions(view)
    const classes = view.classes.plus(replayed.flat().flatMap((record) => record.classes))
    versions.install({ classes, memtables: replayed.filter((records) => records.length > 0).map(memtableOf) })
    return versions
  }
}

/** Undefined if a writer has removed one of the files meanwhile, so that there is a newer manifest. */
function openUnlessReplaced(folder: string, stored: Stored, cache: Cache): View | undefined {
  const wasReplaced = (error: unknown): boolean =>
    hasCode(error, 'ENOENT') && filesIn(existingManifest(folder)).join() !== filesIn(stored).join()
  let view: View
  try {
    view = openView(folder, stored, cache)
  } catch (error) {
    if (wasReplaced(error)) return undefined
    throw error
  }
  for (const attachment of view.attachments) {
    try {
      attachment.keepOpen()
    } catch (error) {
      const replaced = wasReplaced(error)
      // One that is lost for good fails only the reads that need it.
      if (!replaced && hasCode(error, 'LEVEL_CORRUPTION')) continue
      view.release()
      if (replaced) return undefined
      throw error
    }
  }
  return view
}

function memtableOf(records: JournalRecord[]): Memtable {
  const log = new ByteBuffer(records.reduce((sum, { rows }) => sum + rows.length, 0))
  for (const { rows } of records) log.appendArray(rows)
  return new Memtable(log)
}
