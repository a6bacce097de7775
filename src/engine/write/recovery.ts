import { join } from 'node:path'
import { corruption } from '../../errors.js'
import { disk, removeGarbage } from '../disk.js'
import { isDraft, parseName, pathOf } from '../layout.js'
import type { Stored } from '../manifest.js'
import type { Flusher } from './flusher.js'
import { Journal } from './journal.js'
import type { Publisher } from './publisher.js'
import type { JournalRecord } from './record.js'

/** The first sequence numbers of the journals that hold unflushed records, in order. */
export function unflushedJournals(folder: string, flushedSequence: number): number[] {
  return (disk.list(folder) ?? [])
    .map(parseName)
    .flatMap((file) => (file?.kind === 'journal' && file.number > flushedSequence ? [file.number] : []))
    .sort((a, b) => a - b)
}

/** Removes what interrupted work left behind, and returns a file number that has never been used. */
export function removeLeftovers(folder: string, stored: Stored): number {
  const live = new Set([...stored.runs.flat(), ...stored.attachments].map(({ file }) => file))
  let { nextFile } = stored
  for (const name of disk.list(folder) ?? []) {
    const file = parseName(name)
    if (file && file.kind !== 'journal') nextFile = Math.max(nextFile, file.number + 1)
    const needed = file && (file.kind === 'journal' ? file.number > stored.flushedSequence : live.has(file.number))
    if (!needed && (file || isDraft(name))) removeGarbage(join(folder, name))
  }
  return nextFile
}

/** Flushes what a crash left in the journals, one journal at a time. */
export async function replayJournals(publisher: Publisher, flusher: Flusher): Promise<void> {
  const { versions, classes } = publisher
  const { folder } = publisher.space
  const journals = unflushedJournals(folder, versions.current.flushedSequence)
  for (const first of journals) {
    const path = pathOf(folder, first, 'journal')
    const records = await readRecords(path, first)
    if (first !== versions.current.flushedSequence + 1) {
      // Power loss can take the end of one journal and spare the next, but not once a later record was synced.
      if (records.some(({ synced }) => synced)) throw corruption(path, 'the records before it are missing')
    } else if (records.length > 0) {
      const newClasses = records.flatMap((record) => record.classes)
      classes.restore(newClasses)
      versions.install({ classes: versions.current.classes.plus(newClasses) })
      const memtable = flusher.addMemtable(records.reduce((sum, { rows }) => sum + rows.length, 0))
      for (const { rows } of records) memtable.log.appendArray(rows)
      await flusher.flush(memtable, first + records.length - 1)
    }
  }
  for (const first of journals) {
    // Renamed first, so that a journal is never found half removed.
    const path = pathOf(folder, first, 'journal')
    disk.rename(path, `${path}.draft`)
    removeGarbage(`${path}.draft`)
  }
  if (journals.length > 0) await disk.syncFolder(folder)
}

async function readRecords(path: string, first: number): Promise<JournalRecord[]> {
  const records: JournalRecord[] = []
  for await (const record of Journal.read(path)) {
    if (record.sequence !== first + records.length)
      throw corruption(path, `record ${first + records.length} is missing`)
    records.push(record)
  }
  return records
}
