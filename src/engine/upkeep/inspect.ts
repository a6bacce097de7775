import { join } from 'node:path'
import { corruption } from '../../errors.js'
import { mapStage } from '../../runtime/concurrency.js'
import type { Job } from '../../runtime/job.js'
import type { Pool } from '../../runtime/pool.js'
import { holding } from '../../runtime/ref-counted.js'
import { turnIfDue } from '../../runtime/turns.js'
import { disk } from '../fs/disk.js'
import { MANIFEST, MANIFEST_COPY, pathOf } from '../fs/file-names.js'
import { type JournalDamage, readJournals, unflushed } from '../journal/journal-reader.js'
import type { TableEntry } from '../table/table-file.js'
import { Attachment, type AttachmentEntry } from '../version/attachment.js'
import { decodeManifest, existingManifest, filesIn, type Stored, tablesIn } from '../version/manifest.js'
import { type Damage, problemIn, problemWith, type VerifyReport } from './report.js'
import { areFewBytes, checkTask } from './table-tasks.js'

/** Damage, and what the manifest says of the file that has it. */
export type Finding = { damage: Damage } & (
  | { kind: 'manifest' | 'copy' }
  | { kind: 'journal'; cut: JournalDamage }
  | { kind: 'table' | 'model'; entry: TableEntry }
  | { kind: 'pages'; entry: AttachmentEntry }
)

export interface Inspection {
  /** From the manifest's copy, if the manifest is damaged. */
  stored: Stored
  findings: Finding[]
  report: VerifyReport
}

/** Reads every byte that a store depends on. It changes nothing and takes no lock, so a writer may be at work. */
export async function inspect(folder: string, pool: Pool, job: Job): Promise<Inspection> {
  const byFile = new Map<number, Finding | undefined>()
  for (;;) {
    const journals = readJournals(folder)
    const { stored, findings } = readManifests(folder)
    let journalRecords = 0
    for (const { path, records, damage: cut } of unflushed(journals, stored.flushedSequence)) {
      journalRecords += records.filter(({ rows }) => rows.length > 0).length
      if (cut) findings.push({ kind: 'journal', cut, damage: at(path, corruption(path, cut.problem).message) })
    }

    const tables = tablesIn(stored)
    const unchecked = ({ file }: { file: number }): boolean => !byFile.has(file)
    for (const entry of stored.attachments.filter(unchecked))
      byFile.set(entry.file, await checkAttachment(folder, entry))
    await checkTables(folder, tables.filter(unchecked), pool, job, byFile)

    // A file that a writer has replaced meanwhile is rightly gone, and its successor wants checking instead.
    const faulty = filesIn(stored).filter((file) => byFile.get(file))
    const stillNamed = new Set(filesIn(readManifests(folder).stored))
    if (!faulty.every((file) => stillNamed.has(file))) continue
    findings.push(...faulty.map((file) => byFile.get(file)!))
    const rows = tables.reduce((sum, entry) => sum + entry.rows, 0)
    const damage = findings.map((finding) => finding.damage)
    return { stored, findings, report: { tables: tables.length, rows, journalRecords, damage } }
  }
}

/** Throws if neither the manifest nor its copy is sound: nothing else says which tables are the newer. */
export function readManifests(folder: string): Pick<Inspection, 'stored' | 'findings'> {
  const [path, copyPath] = [MANIFEST, MANIFEST_COPY].map((name) => join(folder, name))
  let stored: Stored | undefined
  const problem = problemWith(() => (stored = existingManifest(folder)))
  const copyProblem = problemWith(() => {
    const bytes = disk.readFile(copyPath)
    // A store that is still being made has no copy yet.
    if (!bytes && stored?.runs.length !== 0) throw corruption(copyPath, 'it is missing')
    const copy = bytes && decodeManifest(bytes, copyPath)
    stored ??= copy
  })
  if (!stored) throw corruption(path, 'it is unreadable, and so is its copy, so restore a backup')
  if (problem) return { stored, findings: [{ kind: 'manifest', damage: at(path, problem) }] }
  return { stored, findings: copyProblem ? [{ kind: 'copy', damage: at(copyPath, copyProblem) }] : [] }
}

function checkAttachment(folder: string, entry: AttachmentEntry): Promise<Finding | undefined> {
  return holding(new Attachment(folder, entry), async (attachment) => {
    try {
      attachment.keepOpen()
      for (const _ of attachment.pages()) await turnIfDue()
      return undefined
    } catch (error) {
      return { kind: 'pages', entry, damage: at(attachment.path, problemIn(error)) }
    }
  })
}

async function checkTables(
  folder: string,
  entries: TableEntry[],
  pool: Pool,
  job: Job,
  byFile: Map<number, Finding | undefined>,
): Promise<void> {
  const isInline = areFewBytes(entries)
  await mapStage(job, 'verifying', entries, pool.width, async (entry) => {
    const problems = await pool.run(checkTask, { folder, entry, stop: job.stop }, isInline)
    const kind = problems.table ? 'table' : 'model'
    const problem = problems[kind]
    byFile.set(entry.file, problem ? { kind, entry, damage: at(pathOf(folder, entry.file, kind), problem) } : undefined)
  })
}

function at(file: string, problem: string): Damage {
  return { file, problem }
}
