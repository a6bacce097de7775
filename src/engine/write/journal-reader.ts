import { join } from 'node:path'
import { disk } from '../disk.js'
import { journalsIn, pathOf } from '../layout.js'
import { putsIn } from './level-log.js'
import { type JournalRecord, KEY_BYTES, openRecord } from './record.js'

/** What can be had from one journal. */
export interface JournalContents {
  path: string
  /** Those that follow on, without a gap, from the manifest and the journals before. */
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

/** Reads the journals that are not flushed yet, oldest first. It changes nothing, and needs no lock. */
export function* readJournals(folder: string, flushedSequence: number): Generator<JournalContents> {
  let next = flushedSequence + 1
  for (const first of journalsIn(folder).filter((number) => number > flushedSequence)) {
    const journal = readJournal(pathOf(folder, first, 'journal'), first)
    if (first === next) {
      next += journal.records.length
      yield journal
    } else {
      // Power loss can take the end of one journal and spare the next, but not once a later record was synced.
      const synced = journal.records.some((record) => record.synced)
      const damage = synced ? `the records before it, from number ${next}, are missing` : journal.damage
      yield { path: journal.path, records: [], soundBytes: 0, damage }
    }
  }
}

function readJournal(path: string, first: number): JournalContents {
  const journal: JournalContents = { path, records: [], soundBytes: 0 }
  for (const put of putsIn(disk.readFile(logOf(path)) ?? Buffer.alloc(0))) {
    const sequence = first + journal.records.length
    const inPlace = put !== 'damaged' && put.key.length === KEY_BYTES && put.key.readUIntBE(0, KEY_BYTES) === sequence
    const record = inPlace && openRecord(put.value, sequence)
    if (!record) return { ...journal, damage: `record ${sequence} is unreadable` }
    journal.records.push(record)
    journal.soundBytes = put.end
  }
  return journal
}
