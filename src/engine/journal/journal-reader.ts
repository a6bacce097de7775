import { join } from 'node:path'
import { corruption } from '../../errors.js'
import { disk } from '../fs/disk.js'
import { journalsIn, pathOf } from '../fs/file-names.js'
import { likelyStarts, putAt } from './level-log.js'
import { type JournalRecord, KEY_BYTES, openRecord } from './record.js'

/** The least that a disk writes at once. Power loss leaves zeros in those that it had not written yet. */
const SECTOR_BYTES = 512

/** What can be had from one journal. */
export interface JournalContents {
  path: string
  /** The sequence number at which it begins. */
  first: number
  /** Those that follow on without a gap. */
  records: JournalRecord[]
  /** How much of the log `records` take. */
  soundBytes: number
  /** What is wrong with the rest, unless a crash or power loss explains it. */
  damage?: string
}

/** The one log of a journal. In a folder that is being made, or removed, it may not exist. */
export function logOf(journal: string): string {
  return join(journal, disk.list(journal)?.find((name) => /^\d+\.log$/.test(name)) ?? '000003.log')
}

/**
 * Reads a folder's journals, oldest first. It changes nothing, and needs no lock. Beside a writer, read the manifest
 * afterwards: whichever journal has gone by then is in that manifest's tables.
 */
export function readJournals(folder: string): JournalContents[] {
  return journalsIn(folder).map((first) => readJournal(pathOf(folder, first, 'journal'), first))
}

/** The journals that come after a manifest, with only the records that follow on from it. */
export function unflushed(journals: JournalContents[], flushedSequence: number): JournalContents[] {
  let next = flushedSequence + 1
  return journals
    .filter(({ first }) => first > flushedSequence)
    .map((journal) => {
      if (journal.first === next) {
        next += journal.records.length
        return journal
      }
      // Power loss can take the end of one journal and spare the next, but not once a later record was synced.
      const synced = journal.records.some((record) => record.synced)
      const damage = synced ? `the records before it, from number ${next}, are missing` : journal.damage
      return { ...journal, records: [], soundBytes: 0, damage }
    })
}

/** The records of a journal. Throws if it is damaged. */
export function soundRecords({ path, records, damage }: JournalContents): JournalRecord[] {
  if (damage) throw corruption(path, `${damage}; \`learned-level verify --repair\` keeps the writes before that`)
  return records
}

function readJournal(path: string, first: number): JournalContents {
  const log = disk.readFile(logOf(path)) ?? Buffer.alloc(0)
  const journal: JournalContents = { path, first, records: [], soundBytes: 0 }
  for (let sequence = first; ; sequence++) {
    const found = recordAt(log, journal.soundBytes)
    if (found === 'cut short') return journal
    if (found === 'damaged' || found.record.sequence !== sequence) {
      if (isPowerLoss(log, journal.soundBytes, sequence)) return journal
      return { ...journal, damage: `record ${sequence} is unreadable` }
    }
    journal.records.push(found.record)
    journal.soundBytes = found.end
  }
}

function recordAt(log: Buffer, at: number): { record: JournalRecord; end: number } | 'cut short' | 'damaged' {
  const put = putAt(log, at)
  if (typeof put === 'string') return put
  const record = put.key.length === KEY_BYTES && openRecord(put.value, put.key.readUIntBE(0, KEY_BYTES))
  return record ? { record, end: put.end } : 'damaged'
}

/** Whether power loss explains why the record at `start` is unreadable: a sector is blank, and it was never synced. */
function isPowerLoss(log: Buffer, start: number, sequence: number): boolean {
  let damageEnd = log.length
  let firstSynced = Infinity
  for (const at of likelyStarts(log, start)) {
    const found = recordAt(log, at)
    if (typeof found === 'string' || found.record.sequence <= sequence) continue
    damageEnd = Math.min(damageEnd, at)
    // The power may fail during a sync. Only a later record shows that the sync came to an end.
    if (found.record.sequence > firstSynced || found.record.afterSync) return false
    if (found.record.synced) firstSynced = found.record.sequence
  }
  return hasBlankSector(log, start, damageEnd)
}

/** The first sector counts from `start`, since the disk may hold it as it was before the log grew. */
function hasBlankSector(log: Buffer, start: number, end: number): boolean {
  for (let from = start, to = 0; from < end; from = to) {
    to = from - (from % SECTOR_BYTES) + SECTOR_BYTES
    if (log.subarray(from, to).every((byte) => byte === 0)) return true
  }
  return false
}
