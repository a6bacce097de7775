import { basename, join } from 'node:path'
import { corruption } from '../../errors.js'
import { disk } from '../fs/disk.js'
import { journalsIn, pathOf } from '../fs/file-names.js'
import { intakeOf, parseIntake, readIntakes } from './intake.js'
import { likelyStarts, putAt } from './level-log.js'
import { type JournalRecord, KEY_BYTES, openRecord } from './record.js'
import { hasBlankSector } from './sectors.js'

/** What can be had from one journal. */
export interface JournalContents {
  path: string
  /** The sequence number at which it begins. */
  first: number
  /** Those that follow on without a gap. The intake's entries come last, under the number of the record before them. */
  records: JournalRecord[]
  /** What is wrong with the rest, unless a crash or power loss explains it. */
  damage?: JournalDamage
}

export interface JournalDamage {
  problem: string
  /** The log or the intake, and how much of it comes before the damage. */
  file: string
  soundBytes: number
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
        next = (journal.records.at(-1)?.sequence ?? next - 1) + 1
        return journal
      }
      // Power loss can take the end of one journal and spare the next, but not once a later record was synced.
      const synced = journal.records.some((record) => record.synced)
      const problem = synced ? `the records before it, from number ${next}, are missing` : journal.damage?.problem
      const damage = problem ? { problem, file: logOf(journal.path), soundBytes: 0 } : undefined
      return { ...journal, records: [], damage }
    })
}

/** The records of a journal. Throws if it is damaged. */
export function soundRecords({ path, records, damage }: JournalContents): JournalRecord[] {
  if (!damage) return records
  throw corruption(path, `${damage.problem}; \`learned-level verify --repair\` keeps the writes before that`)
}

function readJournal(path: string, first: number): JournalContents {
  // Beside a writer, an intake that has gone by now is in the log that is read next.
  const intakes = readIntakes(path)
  const journal = readLog(path, first)
  const next = first + journal.records.length
  const file = intakeOf(path, next)
  const intake = intakes.get(file)
  if (!intake || journal.damage) return journal
  // Power loss may have taken the intake's end, so it does not count as record `next`, and no journal follows on from it.
  const { entries, soundBytes, damaged } = parseIntake(intake, next)
  for (const rows of entries)
    journal.records.push({ sequence: next - 1, synced: false, afterSync: false, rows, classes: [] })
  if (damaged) journal.damage = { problem: `a write in ${basename(file)} is unreadable`, file, soundBytes }
  return journal
}

function readLog(path: string, first: number): JournalContents {
  const file = logOf(path)
  const log = disk.readFile(file) ?? Buffer.alloc(0)
  const journal: JournalContents = { path, first, records: [] }
  for (let sequence = first, soundBytes = 0; ; sequence++) {
    const found = recordAt(log, soundBytes)
    if (found === 'cut short') return journal
    if (found === 'damaged' || found.record.sequence !== sequence) {
      if (isPowerLoss(log, soundBytes, sequence)) return journal
      return { ...journal, damage: { problem: `record ${sequence} is unreadable`, file, soundBytes } }
    }
    journal.records.push(found.record)
    soundBytes = found.end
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
